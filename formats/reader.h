/* Cuts one input into batches of whole records. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include "base/error.h"
#include "formats/format.h"
#include "formats/stream/damage.h"

/* The size of every batch's buffer. */
#define BATCH_CAPACITY GPU_LANE_BYTES

struct batch {
    /* The caller's. */
    uint8_t *bytes;
    size_t wanted_size;
    struct buffer *scratch;

    size_t count;
    const uint32_t *starts; /* As in struct records; they may lie in `scratch`. */
    uint64_t first_record;
    uint64_t offset;  /* Of the first record in the decompressed stream, or NO_OFFSET. */
    const char *part; /* Which file, in an input of several. */
    size_t place;     /* The reader's own. */
    uint64_t stored_bytes;
    bool last;

    /* Follows the records, as do `torn_size` bytes of it in the buffer. */
    struct damage damage;
    size_t torn_size;
};

static inline struct records batch_records(const struct batch *batch, const struct format *format)
{
    return (struct records){batch->bytes, batch->count, format->record_size, batch->starts};
}

/* In the decompressed stream, or NO_OFFSET. */
static inline uint64_t batch_record_offset(const struct batch *batch, const struct records *records,
                                           size_t index)
{
    return batch->offset == NO_OFFSET ? NO_OFFSET : batch->offset + record_start(records, index);
}

/* Faults in the data come back as damage; false means that the job cannot go on. */
struct reader {
    const struct format *format;
    field_set fields;
    const json_t *stored_options; /* What the input was written under, or NULL. */
    bool reopenable;

    /* Settles which records come next. Calls follow one another. */
    bool (*claim)(struct reader *reader, struct batch *batch, struct error *err);
    /* Does what is left of the reading. Calls may overlap each other and `claim`. */
    bool (*fetch)(struct reader *reader, struct batch *batch, struct error *err);
    void (*close)(struct reader *reader);
};

#endif
