#include "src/dataset/record_index.h"

#include <inttypes.h>

/* Consecutive records of one input and split. */
struct run_of_records {
    uint64_t ordinal, record;
    const struct input *input;
    struct split_name split;
    uint64_t names_start, names_size; /* A range of the index's `names`. */
};

static size_t run_count(const struct record_index *index)
{
    return BUFFER_COUNT(&index->runs, struct run_of_records);
}

static const struct run_of_records *run_at(const struct record_index *index, size_t position)
{
    return &BUFFER_ITEMS(&index->runs, struct run_of_records)[position];
}

bool record_index_add(struct record_index *index, const struct input *input, const char *split,
                      uint64_t first_record, size_t count, const struct buffer *names,
                      struct error *err)
{
    const struct run_of_records run = {.ordinal = index->count,
                                       .record = first_record,
                                       .input = input,
                                       .split = split_named(split),
                                       .names_start = index->names.size,
                                       .names_size = names->size};
    const struct run_of_records *last =
        run_count(index) ? run_at(index, run_count(index) - 1) : NULL;
    if (!last || last->input != input || last->names_size || run.names_size ||
        last->record + (index->count - last->ordinal) != first_record ||
        strcmp(last->split.text, run.split.text) != 0)
        buffer_append(&index->runs, &run, sizeof run);
    index->count += count;
    return (!index->runs.failed || fail_memory(err)) &&
           (names->size == 0 || spool_append(&index->names, names->data, names->size, err));
}

/* Counts the runs before the input. If that is NULL, counts those that start by `ordinal`. */
static size_t runs_before(const struct record_index *index, const struct input *input,
                          uint64_t ordinal)
{
    size_t low = 0;
    for (size_t high = run_count(index); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (input ? run_at(index, middle)->input < input
                  : run_at(index, middle)->ordinal <= ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t record_index_start_of(const struct record_index *index, const struct input *input)
{
    const size_t position = runs_before(index, input, 0);
    return position < run_count(index) ? run_at(index, position)->ordinal : index->count;
}

struct record_place record_index_find(const struct record_index *index, uint64_t ordinal)
{
    const struct run_of_records *run = run_at(index, runs_before(index, NULL, ordinal) - 1);
    return (struct record_place){run->input, run->split, run->record + ordinal - run->ordinal};
}

/* Returns the file name of a run's record, which it stores in `room`, or "" if there is none. */
static const char *name_of(const struct record_index *index, const struct run_of_records *run,
                           uint64_t position, struct buffer *room)
{
    const char *name = run->names_size ? buffer_reuse(room, run->names_size) : NULL;
    if (!name ||
        !spool_read(&index->names, run->names_start, room->data, room->size, &(struct error){""}))
        return "";
    for (; position > 0; position--)
        name += strlen(name) + 1;
    return name;
}

void record_index_print(const struct record_index *index, uint64_t ordinal, const struct input *own,
                        struct buffer *out)
{
    const struct run_of_records *run = run_at(index, runs_before(index, NULL, ordinal) - 1);
    struct buffer room = {0};
    const char *name = name_of(index, run, ordinal - run->ordinal, &room);
    buffer_printf(out, "%s%srecord %" PRIu64, run->split.text, run->split.text[0] ? " " : "",
                  run->record + ordinal - run->ordinal);
    if (run->input != own)
        buffer_printf(out, " of %s", input_title(run->input).text);
    if (*name)
        buffer_printf(out, " (%s)", name);
    buffer_free(&room);
}

void record_index_free(struct record_index *index)
{
    buffer_free(&index->runs);
    spool_close(&index->names);
}
