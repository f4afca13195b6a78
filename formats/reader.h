/* Cuts one input into batches of whole records. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include "base/error.h"
#include "base/memory_budget.h"
#include "formats/format.h"
#include "formats/io/grouping.h"
#include "formats/io/stream.h"

/* The size of every batch's buffer. */
#define BATCH_CAPACITY GPU_QUEUE_INPUT_BYTES

enum {
    MAX_RAGGED = 4,
};

/* Memory that a worker keeps between batches, for readers that decode. It starts as zeros. */
struct workspace {
    void *state;
    void (*free)(void *state);
    struct memory_hold hold; /* What the state holds of the job's budget for pictures. */
};

struct batch {
    /* The caller sets these. A reader may point `bytes` into the workspace instead. */
    uint8_t *bytes;
    size_t wanted_size;
    struct buffer *scratch;
    struct workspace *workspace;
    bool forbids_speculation;

    size_t count;
    uint64_t games;
    uint64_t lines; /* How many lines of text a range has; see formats/common/ranges.h. */
    bool is_unread; /* `claim` has left the reading to `fetch`. */
    /* A speculative batch is used only if all of its records decode and it is not in doubt.
     * Otherwise the engine calls `rewind_to`. */
    bool is_speculative, is_in_doubt;
    bool is_decoded;        /* The workspace holds the decoded records. */
    size_t record_size;     /* Set if the input fixes the size but its format does not. */
    const uint32_t *starts; /* As in struct records; they may lie in `scratch`. */
    const uint8_t *ragged[MAX_RAGGED];
    const struct buffer *block; /* This field is the same as in struct records. */
    uint64_t first_record;
    uint64_t offset;  /* Where the first record is in the decompressed stream, or NO_OFFSET. */
    const char *part; /* Names the file, in an input of several files. */
    size_t place;     /* The reader may use this as it likes. */
    uint64_t stored_bytes;
    uint64_t excess_bytes; /* As in struct bomb_guard. The engine sets it. */
    bool last;
    const char *split; /* Set if records are numbered within each split. */

    struct damage damage; /* Any damage comes after the batch's records. */
    const uint8_t *torn;  /* The damaged bytes, as far as they are known. */
    size_t torn_size;
};

static inline void batch_keep_torn(struct batch *batch, const uint8_t *bytes, size_t size)
{
    batch->scratch->size = 0;
    buffer_append(batch->scratch, bytes, size);
    batch->torn = batch->scratch->data;
    batch->torn_size = batch->scratch->size;
}

static inline struct records batch_records(const struct batch *batch, const struct format *format)
{
    return (struct records){.bytes = batch->bytes,
                            .count = batch->count,
                            .size = format->record_size ? format->record_size : batch->record_size,
                            .starts = batch->starts,
                            .decoded = batch->is_decoded ? batch->workspace->state : NULL,
                            .ragged = batch->ragged[0] ? batch->ragged : NULL,
                            .block = batch->block};
}

/* Locates a record's `fault`, or the record itself if that is 0. The offset may be NO_OFFSET. */
static inline struct location batch_locate(const struct batch *batch, const struct format *format,
                                           size_t index, fault_set fault)
{
    const struct records records = batch_records(batch, format);
    struct location place = {.offset = batch->offset == NO_OFFSET
                                           ? NO_OFFSET
                                           : batch->offset + record_start(&records, index)};
    if (format->records->locate)
        format->records->locate(&records, index, fault, &place);
    return place;
}

/* The arguments of a format's `open`. What they point to outlasts the reader, except `split`. */
struct opening {
    const struct format *format;
    const struct dataset *dataset;
    /* Its start has been read ahead. A reader that opens takes it over, and otherwise it stays the
     * caller's. It is NULL for an input of many files. */
    struct stream *stream;
    struct place place;
    const char *name;                /* The path within its folder, or else the path's last part. */
    const char *split;               /* The split that the name implies, or NULL. */
    const struct catalog *archive;   /* The archive that holds the file, or NULL. */
    const char *member;              /* The file's name in that archive. */
    const struct buffer *companions; /* An array of struct companion. */
    const struct listed_files *listed; /* The files that discovery found for a table, or NULL. */
    /* If it is set, the reader of a table only adds the names of its image files to these. */
    struct buffer *file_names;
    const struct memory_input *memory; /* Set for arrays in memory. */
    const struct bundle *bundle;       /* Set for an input of many files. */
};

/* Faults in the data come back as a batch's damage. A result of false stops the job. */
struct reader {
    const struct format *format;
    struct stream *stream; /* Optional. reader_close closes it. */
    struct ranges *ranges; /* Optional. If it is set, ranges_cut reads an unread batch. */
    field_set fields;
    const json_t *stored_options; /* The options that the input was written with, or NULL. */
    bool is_numbered_late;        /* The engine numbers records, as only `fetch` counts them. */
    bool has_known_schema;        /* Its arrays hold the positions of a game. */
    bool prescan_is_brief;        /* A prescan needs only the first batch. */
    bool has_inferred_schema;     /* Its records decide its schema, and name no other file. */
    /* reader_close frees these two. Only `open` and `claim` add to them. */
    struct buffer notices;
    struct buffer preamble; /* The bytes that the file has before its records. */

    /* Decides which records come next. Only one call runs at a time. */
    bool (*claim)(struct reader *reader, struct batch *batch, struct error *err);
    /* Optional. Reads a claimed batch. Calls may overlap each other and `claim`. */
    bool (*fetch)(struct reader *reader, struct batch *batch, struct error *err);
    /* Optional. Sees each batch after its `fetch`, one at a time and in order, and may add damage.
     * It must be quick. */
    void (*add_up)(struct reader *reader, struct batch *batch);
    /* Discards a speculative batch and all later ones, none of which is still being read. The next
     * batch is not speculative. */
    void (*rewind_to)(struct reader *reader, uint64_t record, uint64_t offset);
    void (*close)(struct reader *reader); /* Frees the reader. NULL if `free` is enough. */
};

static inline bool reader_has_positions(const struct reader *reader)
{
    return reader->format->family->positions || reader->format->traits.has_known_schema ||
           reader->has_known_schema;
}

/* Accepts NULL. */
static inline void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    notices_free(&reader->notices);
    buffer_free(&reader->preamble);
    stream_close(reader->stream);
    if (reader->close)
        reader->close(reader);
    else
        free(reader);
}

static inline void workspace_free(struct workspace *workspace)
{
    if (workspace->state)
        workspace->free(workspace->state);
    workspace->state = NULL;
    memory_hold_release(&workspace->hold);
}

/* Call this after each batch, so that a worker holds nothing that others wait for while it is idle.
 */
static inline void workspace_end_batch(struct workspace *workspace)
{
    if (memory_hold_uses_pool(&workspace->hold))
        workspace_free(workspace);
}

/* Returns the worker's state to decode the batch into, or NULL without memory. A new state starts
 * as zeros. `release` frees it, and also tells one reader's kind of state from another's. */
static inline void *workspace_state(struct batch *batch, size_t size, void (*release)(void *))
{
    struct workspace *workspace = batch->workspace;
    if (!workspace->state || workspace->free != release) {
        workspace_free(workspace);
        *workspace = (struct workspace){.state = calloc(1, size), .free = release};
    }
    batch->is_decoded = workspace->state != NULL;
    return workspace->state;
}

#endif
