/* With --split or --shuffle, the workers divide each batch's output into segments. */
#ifndef SRC_OUTPUT_SPLIT_BATCH_H
#define SRC_OUTPUT_SPLIT_BATCH_H

#include "src/dataset/decisions.h"
#include "src/options/dataset_settings.h"
#include "src/output/encoder.h"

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
