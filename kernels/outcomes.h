/* Counts the game results and scores of positions. All sums are integers, so the totals do not
 * depend on how the records were divided into batches. */
#ifndef KERNELS_OUTCOMES_H
#define KERNELS_OUTCOMES_H

#include "kernels/counters.h"

enum {
    SCORE_BIN_WIDTH = 256,
    SCORE_BINS = 256,
    NO_SCORE_BIN = SCORE_BINS,
    SIDES = 2,
    BOTH_SIDES = SIDES,
};

/* The result of a game, as the side to move sees it. */
enum outcome {
    OUTCOME_LOSS,
    OUTCOME_DRAW,
    OUTCOME_WIN,
    OUTCOME_UNKNOWN,
    OUTCOMES,
};

/* The extreme scores are stored as distances, so that a zeroed struct means "no samples". */
struct outcome_sums {
    /* Version 1 of the saved statistics did not count by side, so all its samples are loaded under
     * the first side. These two members correct outcomes_second_to_move and outcomes_first_lead for
     * that. */
    uint64_t second_to_move;
    int64_t first_lead;
    int64_t score;
    wide_sum score_squared;
    int below_highest;              /* INT16_MAX minus the lowest score. */
    int above_lowest;               /* The highest score minus INT16_MIN. */
    unsigned ply_bits, ending_bits; /* The bitwise OR of all plies, and of all endings. */
};

struct outcomes {
    struct outcome_sums sums;
    uint64_t counts[SIDES][OUTCOMES][SCORE_BINS + 1]; /* Side 0 moves first in a game. */
};

/* Counts one sample. `sums` is passed separately so that a loop can keep it in registers. */
static ALWAYS_INLINE HOST_DEVICE void count_outcome(struct outcomes *outcomes,
                                                    struct outcome_sums *sums, unsigned turn,
                                                    bool has_result, int result, bool has_score,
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
    counter_add(&outcomes->counts[turn][outcome][bin], 1);
}

/* Adds the sums that a loop has kept for itself, starting from zeros. */
static ALWAYS_INLINE HOST_DEVICE void outcomes_add_sums(struct outcomes *outcomes,
                                                        const struct outcome_sums *sums)
{
    counter_add((uint64_t *)&outcomes->sums.score, (uint64_t)sums->score);
    counter_add_wide(&outcomes->sums.score_squared, sums->score_squared);
    counter_raise(&outcomes->sums.below_highest, sums->below_highest);
    counter_raise(&outcomes->sums.above_lowest, sums->above_lowest);
    counter_set_bits(&outcomes->sums.ply_bits, sums->ply_bits);
    counter_set_bits(&outcomes->sums.ending_bits, sums->ending_bits);
}

/* Returns the number of samples with that outcome and score bin. `side` is the side to move, or
 * BOTH_SIDES. */
uint64_t outcomes_at(const struct outcomes *outcomes, unsigned side, enum outcome outcome, int bin);
uint64_t outcomes_with_result(const struct outcomes *outcomes, enum outcome outcome);
uint64_t outcomes_in_bin(const struct outcomes *outcomes, int bin);
uint64_t outcomes_total(const struct outcomes *outcomes);
/* Returns the number of samples in which the second player is to move. */
uint64_t outcomes_second_to_move(const struct outcomes *outcomes);
/* Returns the number of samples that the first player won, minus the number that they lost. */
int64_t outcomes_first_lead(const struct outcomes *outcomes);

/* Returns Pearson's correlation of binned scores with results, or 0 if either is constant. Only
 * samples with a score and a winner count, and `decisive` receives their number. */
double score_correlation(const struct outcomes *outcomes, unsigned side, uint64_t *decisive);

#endif
