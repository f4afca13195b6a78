/* Implements --fit-scores. For each input it finds the scale `a` for which the win rate
 * 1 / (1 + exp(-score / a)) is closest to the results, by least squares. */
#ifndef SRC_DATASET_SCORE_FIT_H
#define SRC_DATASET_SCORE_FIT_H

#include "src/discover/input.h"

/* Holds the counts of the current input. Start with a zeroed struct. */
struct score_fit {
    struct buffer counts; /* It is indexed by score. */
    struct buffer scores; /* The scores that have occurred, as uint16_t indices. */
};

/* `listed` holds struct scored_result. Returns false if out of memory. */
bool score_fit_add(struct score_fit *fit, const struct buffer *listed);
/* Returns the scale, or 0 if the counts do not determine one. It starts the next input. */
double score_fit_finish(struct score_fit *fit);
void score_fit_free(struct score_fit *fit);

/* Adds a note with the scales that the inputs have got. */
void score_fit_describe(const struct input_list *inputs, struct buffer *notices);

#endif
