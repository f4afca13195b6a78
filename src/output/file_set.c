#include "src/output/file_set.h"

#include <stdlib.h>

#include "src/output/carry.h"
#include "src/output/numbering.h"

#define COMPRESSED_AT_ONCE (512 * KIB)

enum {
    MAX_MEMBERS = 32,
};

/* The task that compresses records which no worker has compressed. */
struct member {
    struct side_files *side;
    const struct codec *codec;
    struct buffer plain, packed;
};

bool file_set_open(struct file_set *set, const struct job *job, const struct plan *plan,
                   const struct input_list *inputs, struct error *err)
{
    const size_t count = max_u64(job->options->whole.side_count, 1);
    *set = (struct file_set){.job = job,
                             .plan = plan,
                             .inputs = inputs,
                             .sides = calloc(count, sizeof *set->sides),
                             .shuffler.job = job};
    set->side_count = set->sides ? count : 0;
    return set->sides || fail_memory(err);
}

static void close_writer(struct side_files *side)
{
    if (side->writer)
        side->writer->close(side->writer);
    side->writer = NULL;
}

static bool end_writer(struct side_files *side, struct error *err)
{
    const bool finished =
        !side->writer || !side->writer->finish || side->writer->finish(side->writer, err);
    close_writer(side);
    return finished;
}

static bool switch_to_input(const struct file_set *set, struct side_files *side,
                            struct input *input, struct error *err)
{
    struct sink *sink = &side->sink.base;
    if (plan_mirrors_inputs(set->plan) ? input == side->current : side->current != NULL)
        return true;
    side->current = input;
    if (!end_writer(side, err))
        return false;
    const struct format *target = plan_encoding(set->plan, input).target;
    side->current_listing = side->sink.listing.size;
    if (target->write->open_writer) {
        /* A shuffle needs this reader at the end. A reopened one may not know the file's layout. */
        input->stays_open = set->job->options->whole.shuffles;
        side->writer = target->write->open_writer(sink);
        return side->writer || fail_memory(err);
    }
    /* Without a writer, the workers have already compressed the records. */
    char *name = plan_mirror_name(set->plan, input);
    const bool begun = (name || fail_memory(err)) && sink->begin(sink, name, false, err);
    free(name);
    return begun;
}

/* The bytes must last until the tasks that this adds have ended. */
static bool write_now(const struct file_set *set, struct side_files *side,
                      const struct input *input, const struct reader *reader,
                      const struct buffer *bytes, struct error *err)
{
    char *name = side->writer ? plan_mirror_name(set->plan, input) : NULL;
    side->sink.lent = span_of(bytes->data, bytes->size);
    const bool written =
        side->writer ? (name || fail_memory(err)) &&
                           side->writer->add(side->writer, reader, name, bytes, err)
                     : side->sink.base.write(&side->sink.base, bytes->data, bytes->size, err);
    side->sink.lent = (struct span){0};
    free(name);
    return written;
}

bool file_set_add(struct file_set *set, struct input *input, struct segment segment,
                  const uint8_t *bytes, struct error *err)
{
    struct side_files *side = &set->sides[segment.side];
    struct item item = {.bytes = bytes,
                        .size = segment.size,
                        .lane = segment.side,
                        .source = (uint32_t)(input - input_at(set->inputs, 0))};
    if (!task_queue_drain(&set->members, err))
        return false;
    if ((segment.size > 0 || segment.kind == SEGMENT_WHOLE) &&
        !switch_to_input(set, side, input, err))
        return false;
    if (segment.kind == SEGMENT_WHOLE)
        return write_now(set, side, input, input->reader,
                         &(struct buffer){.data = (uint8_t *)bytes, .size = segment.size}, err);
    item.records = segment.kind == SEGMENT_RECORDS
                       ? segment.size / plan_encoding(set->plan, input).target->record_size
                       : 0;
    return shuffler_add(&set->shuffler, item, segment.kind == SEGMENT_REST, err);
}

void file_set_check(const struct file_set *set, struct input *input)
{
    if (!set->sides || !plan_mirrors_inputs(set->plan) || !input->bundle || !input->format ||
        !input->format->layout.check_copy)
        return;
    for (const struct side_files *side = set->sides; side < set->sides + set->side_count; side++)
        input->format->layout.check_copy(input->bundle,
                                         side->current == input ? side->writer : NULL,
                                         side->sink.subfolder, &input->notices);
}

bool file_set_discard(struct file_set *set, const struct input *input, struct error *err)
{
    if (!set->sides || input != set->sides->current)
        return true;
    close_writer(set->sides);
    return file_sink_retract(&set->sides->sink, set->sides->current_listing, err);
}

static bool compress_member(const void *owner, void *task, struct error *err)
{
    (void)owner;
    struct member *member = task;
    member->packed.size = 0;
    member->codec->compress(member->plain.data, member->plain.size, &member->packed);
    return !member->packed.failed || fail_memory(err);
}

static bool write_member(void *owner, void *task, struct error *err)
{
    const struct member *member = task;
    return write_now(owner, member->side, NULL, NULL, &member->packed, err);
}

static void free_member(void *task)
{
    struct member *member = task;
    buffer_free(&member->plain);
    buffer_free(&member->packed);
}

static bool submit_member(struct file_set *set, struct side_files *side, struct error *err)
{
    static const struct task_ops ops = {sizeof(struct member), compress_member, write_member,
                                        free_member};
    if (!set->members.ops)
        set->members = task_queue_of(set->job->tasks, &ops, set, MAX_MEMBERS);
    struct member *member = task_queue_next(&set->members, err);
    if (!member || !(!side->uncompressed.failed || fail_memory(err)))
        return false;
    member->side = side;
    member->codec = plan_encoding(set->plan, side->current).codec;
    buffer_hand_over(&side->uncompressed, &member->plain);
    return task_queue_submit(&set->members, err);
}

bool file_set_compress(struct file_set *set, struct input *input, struct span bytes,
                       bool ends_member, struct error *err)
{
    if (!switch_to_input(set, set->sides, input, err))
        return false;
    buffer_append(&set->sides->uncompressed, bytes.at, span_size(bytes));
    return !ends_member || submit_member(set, set->sides, err);
}

/* The writer has already seen every input, so the first input's reader serves for all. */
static bool take_item(void *context, struct item item, struct error *err)
{
    struct file_set *set = context;
    struct side_files *side = &set->sides[item.lane];
    if (side->writer || !plan_encoding(set->plan, side->current).codec)
        return write_now(set, side, input_at(set->inputs, item.source), side->current->reader,
                         &(struct buffer){.data = (uint8_t *)item.bytes, .size = item.size}, err);
    /* A member ends with the first record or unit that makes it large enough. */
    const size_t unit = item.size / max_u64(item.records, 1);
    for (size_t done = 0, step; done < item.size; done += step) {
        const size_t missing = COMPRESSED_AT_ONCE - side->uncompressed.size;
        step = min_u64(item.size - done, (missing + unit - 1) / unit * unit);
        buffer_append(&side->uncompressed, item.bytes + done, step);
        if ((step >= missing || side->uncompressed.failed) && !submit_member(set, side, err))
            return false;
    }
    return true;
}

/* The description lies at the top of the output, also if the records are in subfolders. */
static bool describe_folder(const struct file_set *set, struct file_sink *sink, struct error *err)
{
    const struct format *target = set->plan->format;
    if (!target || !target->write->describe_folder)
        return true;
    struct buffer sides = {0};
    for (size_t i = 0; i < set->job->options->whole.side_count; i++)
        strings_add(&sides, set->sides[i].sink.subfolder);
    const struct folder_summary summary = {&set->job->dataset, set->inputs->annotated_sets, &sides};
    const char *subfolder = sink->subfolder;
    sink->subfolder = "";
    const bool is_written = (!sides.failed || fail_memory(err)) &&
                            target->write->describe_folder(&sink->base, &summary, err);
    sink->subfolder = subfolder;
    strings_free(&sides);
    return is_written;
}

bool file_set_finish(struct file_set *set, struct buffer *listing, struct error *err)
{
    bool going = shuffler_drain(&set->shuffler, take_item, set, err);
    for (struct side_files *side = set->sides; going && side < set->sides + set->side_count;
         side++) {
        going = (side->uncompressed.size == 0 || submit_member(set, side, err)) &&
                task_queue_drain(&set->members, err) && end_writer(side, err) &&
                (!writes_whole_dataset(set->plan, set->job) ||
                 carry_files(&side->sink, set->inputs, set->job, err)) &&
                (!plan_exports(set->plan) || side->sink.is_one_file ||
                 (file_sink_end(&side->sink, err) && close_numbering_gaps(&side->sink, err))) &&
                (side > set->sides || describe_folder(set, &side->sink, err)) &&
                file_sink_end(&side->sink, err);
        buffer_append(listing, side->sink.listing.data, side->sink.listing.size);
    }
    return going;
}

void file_set_close(struct file_set *set)
{
    task_queue_close(&set->members);
    for (struct side_files *side = set->sides; side && side < set->sides + set->side_count;
         side++) {
        close_writer(side);
        file_sink_close(&side->sink);
        buffer_free(&side->uncompressed);
    }
    shuffler_free(&set->shuffler);
    free(set->sides);
}
