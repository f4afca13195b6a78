/* Turns good records into the bytes that a destination takes. Runs on the workers. */
#ifndef SRC_OUTPUT_ENCODER_H
#define SRC_OUTPUT_ENCODER_H

#include "formats/shards/layout.h"
#include "formats/stream/codec.h"

struct encoding {
    const struct format *source, *target;
    const struct codec *codec;         /* Or NULL. */
    const struct shard_schema *schema; /* For shards whose tensors are fixed. */
};

/* One worker's. Starts as zeros. */
struct encoder {
    struct buffer samples, records;
};

/* `out` is empty. Returns false without memory. */
bool encode_records(struct encoder *encoder, const struct compute *compute,
                    const struct encoding *encoding, const struct selection *selection,
                    struct buffer *out);
void encoder_free(struct encoder *encoder);

#endif
