/* With --split or --shuffle, a batch's output is cut up by the workers before it is written. */
#ifndef SRC_OUTPUT_SPLIT_BATCH_H
#define SRC_OUTPUT_SPLIT_BATCH_H

#include "src/dataset/decisions.h"
#include "src/options/dataset_settings.h"
#include "src/output/encoder.h"

/* Its bytes follow it. */
struct cut {
    enum {
        CUT_WHOLE,   /* To be written now. For a writer it may hold no record, and only show the
                        input. */
        CUT_RECORDS, /* Of the target's fixed size, to be shuffled one by one. */
        CUT_UNIT,    /* A record or a game, to be shuffled as one. */
        CUT_REST,    /* More of the unit before. */
    } kind;
    unsigned side;
    size_t records, size;
};

static inline bool output_is_split_up(const struct whole_options *options)
{
    return options->shuffles || options->side_count > 0;
}

/* As encode_records, but `out` gets cuts. */
bool split_batch(struct encoder *encoder, const struct conversion *conversion,
                 const struct codec *codec, const struct whole_options *options,
                 const decision *decisions, struct buffer *out);

#endif
