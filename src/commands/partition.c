/* The inputs' stored bytes are laid end to end and divided evenly. Each border then moves to a
 * place where reading can start. That depends only on the data, so adjacent parts agree on it. */
#include "src/commands/part.h"

#include <stdio.h>

#include "base/numbers.h"
#include "formats/common/fixed_reader.h"
#include "kernels/outcomes.h"
#include "src/commands/fingerprint.h"

struct border {
    size_t input;
    uint64_t offset;
};

bool part_suits_options(const struct job *job, struct error *err)
{
    if (!job_is_part(job))
        return true;
    if (job->options->skips_existing && job->command & WRITING_COMMANDS)
        return fail(err, "--skip-existing cannot be used with --part, as the shares move when "
                         "files are added");
    for (const struct option_info *const *table = option_tables; *table; table++) {
        for (const struct option_info *option = *table; option->name; option++) {
            if (option->traits & OPTION_NEEDS_WHOLE && option->commands & job->command &&
                json_object_get(job->options->given, option->name))
                return fail(err, "--%s needs the whole dataset, and cannot be used with --part; %s",
                            option->name,
                            option->commands & COMMAND_MERGE ? "give it to merge"
                                                             : "apply it to the merged output");
        }
    }
    return true;
}

static bool may_be_cut(const struct run *run, const struct input *input)
{
    if (!input->format || !input->format->bare || input->skipped || input->archive)
        return false;
    /* Positions that are joined into games have to stay together. */
    return !run->outputs.has_destination ||
           !plan_encoding(&run->outputs.destination.plan, input).target->traits.is_of_games;
}

/* Moves a border inside an input to where reading can start, or else to the nearer end. */
static bool align_border(struct run *run, struct border *border, struct error *err)
{
    struct input *input = input_at(&run->inputs, border->input);
    const uint64_t wanted = border->offset;
    struct error cause;
    border->offset = wanted < input->size - wanted ? 0 : input->size;
    if (may_be_cut(run, input)) {
        if (!input_open(input, &run->job, err))
            return false;
        const bool is_read = !fixed_reader_can_be_cut(input->reader) ||
                             fixed_reader_find_cut(input->reader, wanted, &border->offset, &cause);
        input_close(input);
        if (!is_read)
            return fail(err, "%s: %s", input_title(input).text, cause.message);
    }
    if (border->offset >= input->size)
        *border = (struct border){border->input + 1, 0};
    return true;
}

static bool find_border(struct run *run, uint64_t index, struct border *border, struct error *err)
{
    const struct input_list *list = &run->inputs;
    const uint64_t count = run->job.options->part_count;
    *border = (struct border){index == count ? input_count(list) : 0, 0};
    if (index == count)
        return true;
    border->offset = (uint64_t)((wide_sum)run->job.total_bytes * index / count);
    while (border->offset > 0 && border->offset >= input_at(list, border->input)->size)
        border->offset -= input_at(list, border->input++)->size;
    return border->offset == 0 || align_border(run, border, err);
}

static bool keep_between(struct run *run, struct border start, struct border end, struct error *err)
{
    struct input_list *list = &run->inputs;
    const bool is_empty = start.input == end.input && start.offset == end.offset;
    const size_t past = is_empty ? start.input : end.input + (end.offset > 0);
    struct buffer own = {0};
    struct buffer others = {0};
    run->job.total_bytes = 0;
    for (size_t i = 0; i < input_count(list); i++) {
        struct input *input = input_at(list, i);
        const bool is_own = i >= start.input && i < past;
        input->start = i == start.input ? start.offset : 0;
        input->end = i == end.input ? end.offset : 0;
        buffer_append(is_own ? &own : &others, input, sizeof *input);
        run->job.total_bytes += is_own ? (input->end ? input->end : input->size) - input->start : 0;
    }
    if (own.failed || others.failed) {
        buffer_free(&own);
        buffer_free(&others);
        return fail_memory(err);
    }
    list->partition.is_taken = true;
    list->partition.first_input = start.input;
    list->partition.all_inputs = input_count(list);
    list->partition.others = others;
    buffer_free(&list->items);
    list->items = own;
    return true;
}

bool take_partition(struct run *run, struct error *err)
{
    struct job *job = &run->job;
    if (!job_is_part(job))
        return true;
    run->inputs.partition.fingerprint = fingerprint_of(run);
    if (!run->inputs.partition.fingerprint)
        return fail_memory(err);
    run->outputs.destination.shards.expected_records /= job->options->part_count;

    struct border start;
    struct border end;
    if (!find_border(run, job->options->part_index, &start, err) ||
        !find_border(run, job->options->part_index + 1, &end, err))
        return false;
    if (start.input > end.input || (start.input == end.input && start.offset > end.offset))
        return fail(err, "%s changed while it was being read",
                    input_title(input_at(&run->inputs, end.input)).text);
    return keep_between(run, start, end, err);
}
