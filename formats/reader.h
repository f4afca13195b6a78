/* Cuts one input into batches of whole records. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include "base/error.h"
#include "formats/format.h"
#include "formats/grouping.h"
#include "formats/stream/stream.h"

/* The size of every batch's buffer. */
#define BATCH_CAPACITY GPU_LANE_BYTES

struct batch {
    /* The caller's. A reader may point `bytes` into the workspace instead. */
    uint8_t *bytes;
    size_t wanted_size;
    struct buffer *scratch;
    struct workspace *workspace;

    size_t count;
    bool is_decoded;        /* Into the workspace. */
    size_t record_size;     /* Where the input has one, and its format none. */
    const uint32_t *starts; /* As in struct records; they may lie in `scratch`. */
    uint64_t first_record;
    uint64_t offset;  /* Of the first record in the decompressed stream, or NO_OFFSET. */
    const char *part; /* Which file, in an input of several. */
    size_t place;     /* The reader's own. */
    uint64_t stored_bytes;
    bool last;
    const char *split; /* Where records are numbered within each split. */

    /* Follows the records, as do `torn_size` bytes of it in the buffer. */
    struct damage damage;
    size_t torn_size;
};

static inline struct records batch_records(const struct batch *batch, const struct format *format)
{
    return (struct records){batch->bytes, batch->count,
                            format->record_size ? format->record_size : batch->record_size,
                            batch->starts, batch->is_decoded ? batch->workspace->state : NULL};
}

/* In the decompressed stream, or NO_OFFSET. */
static inline uint64_t batch_record_offset(const struct batch *batch, const struct records *records,
                                           size_t index)
{
    return batch->offset == NO_OFFSET ? NO_OFFSET : batch->offset + record_start(records, index);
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
    bool census_is_brief;         /* The first batch shows all that a census can learn. */
    /* The caller frees these two. Only opening and `claim` add to them. */
    struct buffer remarks;
    struct buffer preamble; /* What a file has before its records. */

    /* Settles which records come next. Calls follow one another. */
    bool (*claim)(struct reader *reader, struct batch *batch, struct error *err);
    /* Does what is left of the reading. Calls may overlap each other and `claim`. */
    bool (*fetch)(struct reader *reader, struct batch *batch, struct error *err);
    void (*close)(struct reader *reader);
};

/* Does nothing with NULL. */
static inline void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    remarks_free(&reader->remarks);
    buffer_free(&reader->preamble);
    reader->close(reader);
}

static inline void workspace_free(struct workspace *workspace)
{
    if (workspace->state)
        workspace->free(workspace->state);
}

#endif
