#include "src/dataset/record_index.h"

#include <inttypes.h>

/* Records whose numbers rise by one. */
struct run_of_records {
    uint64_t ordinal, record;
    const struct input *input;
    struct split_name split;
    uint64_t names_start, names_size; /* In the roll's `names`. */
};

static size_t run_count(const struct record_index *record_index)
{
    return BUFFER_COUNT(&record_index->runs, struct run_of_records);
}

static const struct run_of_records *run_at(const struct record_index *record_index, size_t index)
{
    return &BUFFER_ITEMS(&record_index->runs, struct run_of_records)[index];
}

bool record_index_add(struct record_index *record_index, const struct input *input,
                      const char *split, uint64_t first_record, size_t count,
                      const struct buffer *names, struct error *err)
{
    const struct run_of_records run = {
        record_index->count,      first_record, input, split_named(split),
        record_index->names.size, names->size};
    const struct run_of_records *last =
        run_count(record_index) ? run_at(record_index, run_count(record_index) - 1) : NULL;
    if (!last || last->input != input || last->names_size || run.names_size ||
        last->record + (record_index->count - last->ordinal) != first_record ||
        strcmp(last->split.text, run.split.text) != 0)
        buffer_append(&record_index->runs, &run, sizeof run);
    record_index->count += count;
    return (!record_index->runs.failed || fail_memory(err)) &&
           (names->size == 0 || spool_append(&record_index->names, names->data, names->size, err));
}

/* How many runs lie wholly before the input, or without one start no later than the ordinal. */
static size_t runs_before(const struct record_index *record_index, const struct input *input,
                          uint64_t ordinal)
{
    size_t low = 0;
    for (size_t high = run_count(record_index); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (input ? run_at(record_index, middle)->input < input
                  : run_at(record_index, middle)->ordinal <= ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t record_index_start_of(const struct record_index *record_index, const struct input *input)
{
    const size_t index = runs_before(record_index, input, 0);
    return index < run_count(record_index) ? run_at(record_index, index)->ordinal
                                           : record_index->count;
}

/* Returns the name of a run's record, which lies in `room`; or "" if it has none. */
static const char *name_of(const struct record_index *record_index,
                           const struct run_of_records *run, uint64_t index, struct buffer *room)
{
    const char *name = run->names_size ? buffer_reuse(room, run->names_size) : NULL;
    if (!name || !spool_read(&record_index->names, run->names_start, room->data, room->size,
                             &(struct error){""}))
        return "";
    for (; index > 0; index--)
        name += strlen(name) + 1;
    return name;
}

void record_index_print(const struct record_index *record_index, uint64_t ordinal,
                        const struct input *own, struct buffer *out)
{
    const struct run_of_records *run =
        run_at(record_index, runs_before(record_index, NULL, ordinal) - 1);
    struct buffer room = {0};
    const char *name = name_of(record_index, run, ordinal - run->ordinal, &room);
    buffer_printf(out, "%s%srecord %" PRIu64, run->split.text, run->split.text[0] ? " " : "",
                  run->record + ordinal - run->ordinal);
    if (run->input != own)
        buffer_printf(out, " of %s", input_title(run->input).text);
    if (*name)
        buffer_printf(out, " (%s)", name);
    buffer_free(&room);
}

void record_index_free(struct record_index *record_index)
{
    buffer_free(&record_index->runs);
    spool_close(&record_index->names);
}
