/* The reader that formats of samples share. It reads ahead to learn the fields, and keeps those
 * records for its first batches, as a pipe cannot be rewound. */
#ifndef FORMATS_ARRAYS_SAMPLES_SAMPLE_READER_H
#define FORMATS_ARRAYS_SAMPLES_SAMPLE_READER_H

#include "formats/arrays/samples/inferred_schema.h"

/* The records of one batch, and the damage that follows them. */
struct stretch {
    struct buffer stored;
    struct buffer notes; /* What framing has found out about each record, for parsing. */
    struct buffer starts, note_starts;
    size_t count;
    uint64_t offset;
    uint64_t extra_weight; /* For records that grow in memory. */
    uint64_t stored_bytes;
    struct damage damage;
    bool is_closed; /* The next record does not follow straight on in the stream. */
    bool is_last;
};

/* Makes a record of what has been added to `stored` and `notes` since the one before. */
void stretch_end_record(struct stretch *stretch, uint64_t offset);

struct framed {
    const uint8_t *bytes, *notes;
    size_t size, notes_size;
};

/* Of a table that a sample reader has filled. */
struct framed framed_in_table(const struct table *table, size_t index);

struct sample_reader;

struct sample_methods {
    size_t reader_size; /* Of the format's own struct, which starts with a sample_reader. */
    bool is_lenient;    /* As in an election. */
    bool has_keys;

    /* Adds a record, or ends the stretch. Bytes left over in `stored` are the damage's. */
    bool (*frame)(struct sample_reader *reader, struct stretch *stretch, struct error *err);
    /* Sees the first records, and may change how all are parsed. */
    void (*study)(struct sample_reader *reader, const struct sample *samples, size_t count);
    /* Calls may overlap each other and `frame`. */
    void (*parse)(const struct sample_reader *reader, struct framed record, struct sample *sample);
    void (*free)(struct sample_reader *reader); /* May be NULL. */
};

struct sample_reader {
    struct reader base;
    const struct sample_methods *methods;
    const struct dataset *dataset;
    struct stream *stream;
    struct split_name split;
    struct inferred_schema inferred_schema;
    size_t capacity;

    struct buffer queue; /* Of the stretches read ahead. */
    size_t queue_used;
    struct stretch spare;
    uint64_t next_record, stored_claimed;
};

bool sample_reader_open(const struct sample_methods *methods, const struct opening *opening,
                        struct reader **opened, struct error *err);

#endif
