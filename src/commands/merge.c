/* Each part is read twice, to validate it and to replay it, so only one need be in memory. */
#include "src/commands/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/common/file_names.h"
#include "src/baseline/gate.h"
#include "src/commands/fingerprint.h"
#include "src/commands/run.h"
#include "src/report/files.h"
#include "src/results/journal.h"

enum {
    MAX_LISTED_PARTS = 20,
};

static size_t part_count(const struct merge *merge)
{
    return BUFFER_COUNT(&merge->parts, struct joined_part);
}

static struct joined_part *part_at(const struct merge *merge, size_t index)
{
    return &BUFFER_ITEMS(&merge->parts, struct joined_part)[index];
}

static bool add_part(struct merge *merge, const char *path, const struct part *part,
                     struct error *err)
{
    const struct job *job = &merge->run.job;
    const struct part *model = merge->first.document ? &merge->first : part;
    const char *difference = fingerprint_difference(model->fingerprint, part->fingerprint);
    const char *other = path;
    for (size_t i = 0; i < part_count(merge) && other == path; i++)
        other = part_at(merge, i)->path ? part_at(merge, i)->path : path;
    if (job->output && !part->is_folder)
        return fail(err, "%s is a report, and -o joins shard folders; give those, or leave -o out",
                    path);
    if (part->count != model->count)
        return fail(err, "%s is one of %" PRIu64 " parts, and %s one of %" PRIu64, path,
                    part->count, other, model->count);
    if (difference)
        return fail(err, "%s does not belong with %s: it %s", path, other, difference);
    while (part_count(merge) < part->count && !merge->parts.failed)
        buffer_append(&merge->parts, &(struct joined_part){0}, sizeof(struct joined_part));
    if (merge->parts.failed)
        return fail_memory(err);
    struct joined_part *place = part_at(merge, part->index);
    if (place->path)
        return fail(err, "part %" PRIu64 " is repeated: %s and %s", part->index, place->path, path);
    *place = (struct joined_part){path, json_incref(part->sum), 0};
    return true;
}

/* `unusable` is the error of the first argument that could not be read as a part, or empty. */
static bool none_is_missing(const struct merge *merge, const char *unusable, struct error *err)
{
    struct buffer list = {0};
    size_t missing = 0;
    for (size_t i = 0; i < part_count(merge); i++) {
        if (!part_at(merge, i)->path && missing++ < MAX_LISTED_PARTS)
            buffer_printf(&list, "%s%zu", missing > 1 ? "," : "", i);
    }
    if (missing > 0)
        error_set(err, "%zu of %zu parts %s missing: %s%s%s%s", missing, part_count(merge),
                  missing == 1 ? "is" : "are", buffer_text(&list),
                  missing > MAX_LISTED_PARTS ? " and more" : "", *unusable ? "; " : "", unusable);
    else if (*unusable)
        error_set(err, "%s", unusable);
    buffer_free(&list);
    return missing == 0 && !*unusable;
}

static bool gather(struct merge *merge, struct error *err)
{
    struct job *job = &merge->run.job;
    size_t entries = 0;
    struct error unusable = {""}, later;
    for (size_t i = 0; i < job->argument_count; i++) {
        struct part part = {0};
        /* Continue past an unreadable part, because the others show which parts are missing. */
        const bool is_read =
            part_read(job->arguments[i], &part, unusable.message[0] ? &later : &unusable);
        const bool going = job_report_progress(job, false) &&
                           (!is_read || add_part(merge, job->arguments[i], &part, err));
        entries += json_array_size(part.entries);
        /* Prefer part 0, so that the report's paths do not depend on the order of the arguments. */
        if (going && is_read && (!merge->first.document || part.index == 0)) {
            part_free(&merge->first);
            merge->first = part;
        } else {
            part_free(&part);
        }
        if (!going)
            return false;
    }
    return none_is_missing(merge, unusable.message, err) &&
           (buffer_reserve(&merge->run.inputs.items, (entries + 1) * sizeof(struct input)) ||
            fail_memory(err));
}

static bool restore_options(sv_options *options, json_t *saved, struct error *err)
{
    const char *name;
    json_t *given;
    json_object_foreach (saved, name, given) {
        for (size_t i = 0; i < (json_is_array(given) ? json_array_size(given) : 1); i++)
            sv_options_set(
                options, name,
                json_string_value(json_is_array(given) ? json_array_get(given, i) : given));
    }
    return !sv_options_error(options) ||
           fail(err, "the parts had an option that this shardvet refuses: %s",
                sv_options_error(options));
}

static bool join_options(struct merge *merge, struct error *err)
{
    const struct sv_options *own = merge->run.job.options;
    const struct sv_options *theirs = merge->parts_options = sv_options_new();
    struct sv_options *joined = &merge->options;
    if (!theirs)
        return fail_memory(err);
    if (!restore_options(merge->parts_options, merge->first.options, err))
        return false;
    *joined = *own;
    joined->arrays = theirs->arrays;
    joined->filters = theirs->filters;
    joined->rules = theirs->rules;
    joined->gate = own->gate.kind == GATE_DEFAULT ? theirs->gate : own->gate;
    joined->to = all_families[0]->shards->format;
    joined->findings = joined->rejects = NULL;
    joined->skips_existing = false;
    joined->whole = (struct dataset_options){0};
    joined->part_count = 0;
    joined->given = json_copy(theirs->given);
    const char *name;
    json_t *given;
    json_object_foreach (own->given, name, given) {
        if (library_option_named(name)->commands & COMMAND_MERGE)
            json_put(&joined->given, name, json_deep_copy(given));
    }
    merge->run.job.dataset.options = &joined->arrays;
    merge->run.job.options = joined;
    return joined->given || fail_memory(err);
}

/* The parts count as inputs here, so that no output can overwrite them. */
static bool open_outputs(struct merge *merge, struct error *err)
{
    struct job *job = &merge->run.job;
    struct outputs *outputs = &merge->run.outputs;
    struct input_list guarded = {0};
    struct stat status;
    if (job->output && format_of_file_name(job->output) && !text_ends_with(job->output, "/"))
        return fail(err, "%s: merge writes a shard folder; convert makes other formats of that",
                    job->output);
    for (size_t i = 0; i < job->argument_count && stat(job->arguments[i], &status) == 0; i++) {
        const struct input input = {
            .path = (char *)job->arguments[i], .device = status.st_dev, .inode = status.st_ino};
        buffer_append(&guarded.items, &input, sizeof input);
    }
    job->command = job->output ? COMMAND_CONVERT : COMMAND_CHECK;
    const bool is_open = (!guarded.items.failed || fail_memory(err)) &&
                         report_files_open(&merge->run, &guarded, err) &&
                         outputs_open(outputs, job, &guarded, err) &&
                         (!job->output || destination_start(&outputs->destination, &guarded, err));
    buffer_free(&guarded.items);
    return is_open;
}

/* Restores the job to its state in each part after discovery and the prescan. */
static bool restore_job(struct merge *merge, struct error *err)
{
    static const enum command commands[] = {COMMAND_CHECK, COMMAND_CLEAN, COMMAND_CONVERT};
    struct part_state *state = &merge->first.state;
    struct job *job = &merge->run.job;
    struct dataset *dataset = &job->dataset;
    job->command = commands[state->command];
    job->arguments = BUFFER_ITEMS(&state->arguments, const char *);
    job->argument_count = strings_count(&state->arguments);
    merge->run.inputs.left_out = state->left_out;
    merge->run.inputs.description = state->description;
    merge->run.inputs.description.is_complete = true;
    state->description = (struct description){0};
    notices_copy(&merge->run.inputs.notices, &state->notices);

    dataset->purpose = state->purpose;
    dataset->classes_are_named_by_option = state->classes_are_named_by_option;
    bool going = state->class_names.size == 0 ||
                 dataset_name_classes(dataset, &state->class_names) || fail_memory(err);
    for (size_t i = 0; going && i < FAMILY_COUNT; i++)
        going =
            !state->prescan[i] || !all_families[i]->prescan ||
            all_families[i]->prescan->apply(dataset, state->prescan[i], true, &(bool){false}, err);
    return going;
}

static bool replay_part(struct replay *replay, struct joined_part *joined, struct error *err)
{
    struct part part = {0};
    const uint64_t earlier = replay->good_records;
    if (!part_read(joined->path, &part, err)) {
        part_free(&part);
        return false;
    }
    bool fits = json_equal(part.sum, joined->sum) &&
                part.state.first_input == input_count(replay->inputs) - (replay->offset > 0);
    for (size_t i = 0; fits && i < json_array_size(part.entries); i++)
        fits = journal_replay(replay, json_array_get(part.entries, i), part.policies);
    for (size_t i = 0; fits && i < FAMILY_COUNT; i++)
        fits = !part.state.checked[i] ||
               totals_add(replay->total->stats, all_families[i], part.state.checked[i]);
    joined->records = replay->good_records - earlier;
    part_free(&part);
    return fits || fail(err,
                        "%s does not start where the part before it ends, or holds what this "
                        "shardvet does not know; did an input change while the parts ran?",
                        joined->path);
}

static bool replay_all(struct merge *merge, struct error *err)
{
    struct run *run = &merge->run;
    struct replay replay = {.total = &run->run_result, .inputs = &run->inputs, .job = &run->job};
    bool going = true;
    for (size_t i = 0; going && i < part_count(merge); i++)
        going =
            job_report_progress(&run->job, false) && replay_part(&replay, part_at(merge, i), err);
    input_result_free(&replay.result);
    return going &&
           ((!replay.offset && input_count(&run->inputs) == merge->first.state.all_inputs &&
             input_count(&run->inputs) > 0) ||
            fail(err, "the parts do not cover the inputs"));
}

static bool conclude(struct merge *merge, struct error *err)
{
    struct run *run = &merge->run;
    struct job *job = &run->job;
    if (!verdict_decide(run, NULL))
        return fail_memory(err);
    if (job->command & WRITING_COMMANDS && run->run_result.failure[0])
        strings_add(&run->run_result.notes,
                    "What the parts wrote is still there, and has not passed.");
    if (!((!job->output || run->run_result.failure[0] || shards_join(run, &merge->parts, err)) &&
          outputs_finish(&run->outputs, &run->inputs, &run->run_result, err) &&
          job_report_progress(job, true) && outputs_publish(&run->outputs, &run->run_result, err)))
        return false;
    /* This makes the report describe what the parts wrote. */
    if (job->command & WRITING_COMMANDS && !job->output) {
        run->outputs.has_destination = true;
        job->output = "the parts' outputs";
    }
    return true;
}

sv_status merge_run(struct merge *merge)
{
    struct error err = {""};
    if (gate_prepare(&merge->run.job, &err) && gather(merge, &err) && join_options(merge, &err) &&
        open_outputs(merge, &err) && restore_job(merge, &err) && replay_all(merge, &err) &&
        conclude(merge, &err))
        return merge->run.run_result.failure[0] ? SV_FAIL : SV_PASS;
    job_stop(&merge->run.job, &err);
    return SV_ERROR;
}

void merge_free(struct merge *merge)
{
    run_free(&merge->run);
    for (size_t i = 0; i < part_count(merge); i++)
        json_decref(part_at(merge, i)->sum);
    buffer_free(&merge->parts);
    part_free(&merge->first);
    sv_options_free(merge->parts_options);
    json_decref(merge->options.given);
}
