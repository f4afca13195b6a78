/* Turns good records into the bytes that a destination takes. Runs on the workers. */
#ifndef SRC_OUTPUT_ENCODER_H
#define SRC_OUTPUT_ENCODER_H

#include "formats/io/codec.h"
#include "formats/shards/layout.h"

struct encoding {
    const struct format *target;
    const struct codec *codec;         /* With which the workers compress, or NULL. */
    const struct shard_schema *schema; /* For shards whose tensors are fixed. */
};

/* One worker's. Starts as zeros. */
struct encoder {
    struct buffer scratch[CONVERSION_BUFFERS], plain;
    struct buffer side_faults, cut; /* For dealing. */
};

/* Gives the conversion its scratch buffers. `out` is empty. Returns false without memory. */
bool encode_records(struct encoder *encoder, struct conversion *conversion,
                    const struct codec *codec, struct buffer *out);
void encoder_free(struct encoder *encoder);

#endif
