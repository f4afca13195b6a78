/* The results and scores of a game's positions. They are integers, so batches of any size add up
 * to the same. */
#ifndef KERNELS_OUTCOMES_H
#define KERNELS_OUTCOMES_H

#include "base/bytes.h"

enum {
    SCORE_BIN_WIDTH = 256,
    SCORE_BINS = 256,
    NO_SCORE_BIN = SCORE_BINS,
    SIDES = 2,
    BOTH_SIDES = SIDES,
};

/* For the side to move. */
enum outcome {
    OUTCOME_LOSS,
    OUTCOME_DRAW,
    OUTCOME_WIN,
    OUTCOME_UNKNOWN,
    OUTCOMES,
};

__extension__ typedef unsigned __int128 wide_sum;

/* All zero is the state of no samples, which is why the extremes are distances. */
struct outcome_sums {
    /* Version 1 of the saved statistics does not count by side, and all its samples are loaded as
     * the first side's. These two correct outcomes_second_to_move and outcomes_first_lead for that.
     */
    uint64_t second_to_move;
    int64_t first_lead;
    int64_t score;
    wide_sum score_squared;
    int below_highest;              /* INT16_MAX minus the lowest score. */
    int above_lowest;               /* The highest score minus INT16_MIN. */
    unsigned ply_bits, ending_bits; /* All values ORed together. */
};

struct outcomes {
    struct outcome_sums sums;
    uint64_t counts[SIDES][OUTCOMES]
                   [SCORE_BINS + 1]; /* The side that moves first in a game is 0. */
};

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* `sums` is apart from `outcomes` so that a loop can keep it in registers. */
static ALWAYS_INLINE void count_outcome(struct outcomes *outcomes, struct outcome_sums *sums,
                                        unsigned turn, bool has_result, int result, bool has_score,
                                        int score)
{
    unsigned outcome = (unsigned)(result + 1);
    if (!has_result || outcome > OUTCOME_UNKNOWN)
        outcome = OUTCOME_UNKNOWN;
    unsigned bin = NO_SCORE_BIN;
    if (has_score) {
        bin = (unsigned)(score - INT16_MIN) / SCORE_BIN_WIDTH;
        sums->score += score;
        sums->score_squared += (unsigned)(score * score);
        sums->below_highest = max_int(sums->below_highest, INT16_MAX - score);
        sums->above_lowest = max_int(sums->above_lowest, score - INT16_MIN);
    }
    outcomes->counts[turn][outcome][bin]++;
}

/* `side` is the side to move, or BOTH_SIDES. */
uint64_t outcomes_at(const struct outcomes *outcomes, unsigned side, enum outcome outcome, int bin);
uint64_t outcomes_with_result(const struct outcomes *outcomes, enum outcome outcome);
uint64_t outcomes_in_bin(const struct outcomes *outcomes, int bin);
uint64_t outcomes_total(const struct outcomes *outcomes);
/* The samples of the side that moves second in a game. */
uint64_t outcomes_second_to_move(const struct outcomes *outcomes);
/* In how many more samples the side that moves first wins than loses. */
int64_t outcomes_first_lead(const struct outcomes *outcomes);

/* Pearson's correlation of binned scores with results, over the `decisive` samples that have a
 * score and a winner. 0 when either never varies. */
double score_correlation(const struct outcomes *outcomes, unsigned side, uint64_t *decisive);

#endif
