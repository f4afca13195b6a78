/* The reader for formats of samples, such as TFRecord. It reads ahead to guess the schema, and
 * keeps those records for its first batches, because a pipe cannot be rewound. */
#ifndef FORMATS_ARRAYS_SAMPLES_SAMPLE_READER_H
#define FORMATS_ARRAYS_SAMPLES_SAMPLE_READER_H

#include "formats/arrays/samples/inferred_schema.h"
#include "formats/common/ranges.h"

/* The records of one batch, and the damage that follows them. */
struct record_chunk {
    struct buffer stored;
    struct buffer notes; /* What `frame` has found out about each record, for `parse`. */
    struct buffer starts, note_starts;
    size_t count;
    uint64_t offset;
    uint64_t extra_weight; /* Extra bytes to count for records that grow when parsed. */
    struct damage damage;
    bool is_closed; /* It must end here, because the next record is not adjacent in the stream. */
    bool is_last;
};

/* Makes a record of what has been added to `stored` and `notes` since the one before. */
void chunk_end_record(struct record_chunk *chunk, uint64_t offset);

struct framed {
    const uint8_t *bytes, *notes;
    size_t size, notes_size;
};

/* Returns a record of a table that a sample reader has filled. */
struct framed framed_in_table(const struct table *table, size_t index);

struct sample_reader;

struct sample_methods {
    size_t reader_size; /* The size of the format's struct, which starts with a sample_reader. */
    struct inference_rules inference;
    bool has_keys;

    void (*begin)(struct sample_reader *reader, const struct opening *opening); /* May be NULL. */
    /* Adds a record, or ends the chunk. Any bytes left over in `stored` belong to the damage. */
    bool (*frame)(struct sample_reader *reader, struct record_chunk *chunk, struct error *err);
    /* Calls may overlap each other and `frame`. */
    void (*parse)(const struct sample_reader *reader, struct framed record, struct sample *sample);
    /* Checks what the table will not hold of a parsed sample. A prescan skips it. May be NULL. */
    void (*check)(struct sample *sample);
    void (*free)(struct sample_reader *reader); /* May be NULL. */
    /* Lets all workers frame a plain file, whose records are stored as they lie in it. May be NULL.
     */
    const struct range_ops *ranges;
};

struct sample_reader {
    struct reader base;
    const struct sample_methods *methods;
    const struct dataset *dataset;
    struct stream *stream;
    struct split_name split;
    struct pool_key pool_key;
    struct inferred_schema inferred;
    size_t capacity;

    struct buffer queue; /* The chunks that were read ahead. */
    size_t queue_used;
    struct record_chunk spare;
    struct ranges ranges;
};

bool sample_reader_open(const struct sample_methods *methods, const struct opening *opening,
                        struct reader **opened, struct error *err);

/* Implements a format's `cut`. `own` is a zeroed reader of that format with the range's stream,
 * which `frame` gets instead of `base`. The range is in doubt if `frame` adds a notice. */
uint64_t cut_samples(const struct reader *base, struct sample_reader *own, uint64_t limit,
                     struct batch *batch);

#endif
