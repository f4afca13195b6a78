/* Cuts one input into batches of whole records. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include <stdlib.h>

#include "base/error.h"
#include "formats/format.h"
#include "formats/io/grouping.h"
#include "formats/io/stream.h"

/* The size of every batch's buffer. */
#define BATCH_CAPACITY GPU_QUEUE_INPUT_BYTES

enum {
    MAX_RAGGED = 4,
};

/* What one worker keeps from batch to batch for formats that decode while they read. Starts as
 * zeros. */
struct workspace {
    void *state;
    void (*free)(void *state);
};

struct batch {
    /* The caller's. A reader may point `bytes` into the workspace instead. */
    uint8_t *bytes;
    size_t wanted_size;
    struct buffer *scratch;
    struct workspace *workspace;
    bool forbids_speculation;

    size_t count;
    uint64_t games;
    bool is_unread; /* Left to `fetch`. */
    /* It stands only if all of its records decode and it is not in doubt; else see `rewind_to`. */
    bool is_speculative, is_in_doubt;
    bool is_decoded;        /* Into the workspace. */
    size_t record_size;     /* Where the input has one, and its format none. */
    const uint32_t *starts; /* As in struct records; they may lie in `scratch`. */
    const uint8_t *ragged[MAX_RAGGED];
    uint64_t first_record;
    uint64_t offset;  /* Of the first record in the decompressed stream, or NO_OFFSET. */
    const char *part; /* Which file, in an input of several. */
    size_t place;     /* The reader's own. */
    uint64_t stored_bytes;
    uint64_t excess_bytes; /* As in struct bomb_guard. The engine sets it. */
    bool last;
    const char *split; /* Where records are numbered within each split. */

    struct damage damage; /* Follows the records. */
    const uint8_t *torn;  /* Its bytes, as far as they are known. */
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
    return (struct records){batch->bytes,
                            batch->count,
                            format->record_size ? format->record_size : batch->record_size,
                            batch->starts,
                            batch->is_decoded ? batch->workspace->state : NULL,
                            batch->ragged[0] ? batch->ragged : NULL};
}

/* Its offset is in the decompressed stream, or NO_OFFSET. `fault` may be 0. */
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

/* All of this outlasts the reader, but for the struct itself and `split`. */
struct opening {
    const struct format *format;
    const struct dataset *dataset;
    /* Peeked at, and NULL for an input of many files. A reader takes it over; without one it stays
     * the caller's. */
    struct stream *stream;
    struct place place;
    const char *name;                /* Relative to its folder, or else the path's last part. */
    const char *split;               /* What the name says, or NULL. */
    const struct catalog *archive;   /* That holds it, or NULL; */
    const char *member;              /* and its name there. */
    const struct buffer *companions; /* Of struct companion. */
    const struct bundle *bundle;     /* Of an input of many files. */
};

/* Faults in the data come back as damage; false means that the job cannot go on. */
struct reader {
    const struct format *format;
    field_set fields;
    const json_t *stored_options; /* What the input was written under, or NULL. */
    bool is_numbered_late;        /* Only `fetch` may know a batch's count, so the engine sets
                                     `first_record`. */
    bool has_known_schema;        /* Its arrays are a game's. */
    bool prescan_is_brief;        /* The first batch shows all that a census can learn. */
    bool is_voted; /* Its first records decide what all must be, and it is whole by itself. */
    /* The caller frees these two. Only opening and `claim` add to them. */
    struct buffer scoped_findings;
    struct buffer preamble; /* What a file has before its records. */

    /* Settles which records come next. Calls follow one another. */
    bool (*claim)(struct reader *reader, struct batch *batch, struct error *err);
    /* Does what is left of the reading. Calls may overlap each other and `claim`. Optional. */
    bool (*fetch)(struct reader *reader, struct batch *batch, struct error *err);
    /* Forgets a guess and all batches after it, none of which is under way. The next is no guess.
     */
    void (*rewind_to)(struct reader *reader, uint64_t record, uint64_t offset);
    void (*close)(struct reader *reader);
};

static inline bool reader_has_positions(const struct reader *reader)
{
    return reader->format->family->positions || reader->format->traits.has_known_schema ||
           reader->has_known_schema;
}

/* Does nothing with NULL. */
static inline void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    scoped_findings_free(&reader->scoped_findings);
    buffer_free(&reader->preamble);
    reader->close(reader);
}

static inline void workspace_free(struct workspace *workspace)
{
    if (workspace->state)
        workspace->free(workspace->state);
}

/* Gives the batch to be decoded into the state that `release` frees, which starts as zeros. NULL
 * without memory. */
static inline void *workspace_state(struct batch *batch, size_t size, void (*release)(void *))
{
    struct workspace *workspace = batch->workspace;
    if (!workspace->state || workspace->free != release) {
        workspace_free(workspace);
        *workspace = (struct workspace){calloc(1, size), release};
    }
    batch->is_decoded = workspace->state != NULL;
    return workspace->state;
}

#endif
