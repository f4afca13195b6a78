/* Converts good records to the bytes that the destination writes. It runs on the worker threads. */
#ifndef SRC_OUTPUT_ENCODER_H
#define SRC_OUTPUT_ENCODER_H

#include "formats/io/codec.h"
#include "formats/shards/layout.h"
#include "src/dataset/decisions.h"

struct encoding {
    const struct format *target;
    const struct codec *codec;         /* The workers compress with it. May be NULL. */
    const struct shard_schema *schema; /* NULL except for shards with fixed tensors. */
};

/* Each worker has its own. Start with a zeroed struct. */
struct encoder {
    struct buffer scratch[CONVERSION_BUFFERS], plain;
    struct buffer side_faults, segment; /* Scratch space for split_batch. */
};

/* Sets the conversion's scratch buffers. `out` must be empty. Returns false if out of memory. */
bool encode_records(struct encoder *encoder, struct conversion *conversion,
                    const struct codec *codec, struct buffer *out);
void encoder_free(struct encoder *encoder);

/* With --split or --shuffle, split_batch.c divides each batch's output into segments. */

/* This header is followed by `size` bytes. */
struct segment {
    enum {
        SEGMENT_WHOLE,   /* Written at once. An empty one just shows a writer the input. */
        SEGMENT_RECORDS, /* Fixed-size records, which are shuffled one by one. */
        SEGMENT_UNIT,    /* A record or a game, which is shuffled as a whole. */
        SEGMENT_REST,    /* The continuation of the previous unit. */
    } kind;
    unsigned side;
    size_t records, size;
};

static inline bool output_is_split_up(const struct dataset_options *options)
{
    return options->shuffles || options->side_count > 0;
}

/* Works like encode_records, but `out` gets a sequence of segments. */
bool split_batch(struct encoder *encoder, const struct conversion *conversion,
                 const struct codec *codec, const struct dataset_options *options,
                 const decision *decisions, struct buffer *out);

#endif
