/* Converts good records to the bytes that the destination writes. It runs on the worker threads. */
#ifndef SRC_OUTPUT_ENCODER_H
#define SRC_OUTPUT_ENCODER_H

#include "formats/io/codec.h"
#include "formats/shards/layout.h"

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

#endif
