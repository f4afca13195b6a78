/* Statistics of shogi samples. They are integers, so batches of any size add up to the same. */
#ifndef KERNELS_SHOGI_STATS_H
#define KERNELS_SHOGI_STATS_H

#include "kernels/shogi/move.h"
#include "kernels/shogi/sample.h"

enum {
    SHOGI_SCORE_BIN_WIDTH = 256,
    SHOGI_SCORE_BINS = 256,
    SHOGI_NO_SCORE_BIN = SHOGI_SCORE_BINS,
};

enum shogi_outcome {
    SHOGI_LOST,
    SHOGI_DREW,
    SHOGI_WON,
    SHOGI_NO_OUTCOME,
    SHOGI_OUTCOMES,
};

__extension__ typedef unsigned __int128 shogi_wide_sum;

/* All zero is the state of no samples, which is why the extremes are distances. */
struct shogi_sums {
    uint64_t white_to_move;
    int64_t black_lead; /* Black's wins less its losses. */
    int64_t score;
    shogi_wide_sum score_squared;
    int below_highest;              /* INT16_MAX minus the lowest score. */
    int above_lowest;               /* The highest score minus INT16_MIN. */
    unsigned ply_bits, ending_bits; /* All values ORed together. */
};

/* How other writers have encoded the moves of psv. */
enum shogi_dialect {
    SHOGI_APERY_DIALECT,
    SHOGI_OLD_RSHOGI_DIALECT, /* Apery's, but for drops from origin 82 on. */
    SHOGI_DIALECTS,
};

/* Why a good ply is left out. */
enum shogi_omission {
    SHOGI_KEPT,
    SHOGI_BY_OPTION,
    SHOGI_FOR_NO_RESULT,
    SHOGI_FOR_NO_SCORE,
    SHOGI_FOR_NO_CANDIDATES,
    SHOGI_WITH_ITS_GAME,
    SHOGI_OMISSIONS,
};

struct shogi_stats {
    struct shogi_sums sums;
    uint64_t candidates, no_samples, omitted[SHOGI_OMISSIONS];
    uint64_t in_games;    /* Records that were read as plies of whole games. */
    uint64_t late_starts; /* Games whose first move is numbered above 1. */
    uint64_t wrong_moves, right_in_dialect[SHOGI_DIALECTS];
    uint64_t by_outcome_and_score[SHOGI_OUTCOMES][SHOGI_SCORE_BINS + 1];
    uint64_t by_label[SHOGI_LABELS + 1]; /* The last counts samples with no label. */
};

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* `sums` is apart from `stats` so that a loop can keep it in registers. */
static ALWAYS_INLINE void shogi_count_sample(struct shogi_stats *stats, struct shogi_sums *sums,
                                             const shogi_label_table *labels, unsigned turn,
                                             const struct shogi_targets *targets)
{
    unsigned outcome = (unsigned)(targets->result + 1);
    if (!(targets->known & SHOGI_KNOWS_RESULT) || outcome > SHOGI_NO_OUTCOME)
        outcome = SHOGI_NO_OUTCOME;
    unsigned bin = SHOGI_NO_SCORE_BIN;
    if (targets->known & SHOGI_KNOWS_SCORE) {
        const int score = targets->score;
        bin = (unsigned)(score - INT16_MIN) / SHOGI_SCORE_BIN_WIDTH;
        sums->score += score;
        sums->score_squared += (unsigned)(score * score);
        sums->below_highest = max_int(sums->below_highest, INT16_MAX - score);
        sums->above_lowest = max_int(sums->above_lowest, score - INT16_MIN);
    }
    stats->by_outcome_and_score[outcome][bin]++;
    stats->by_label[labels[turn][targets->move]]++;
    sums->white_to_move += turn;
    sums->black_lead += turn ? -targets->result : targets->result;
    sums->ply_bits |= targets->ply;
    sums->ending_bits |= targets->ending;
}

void shogi_stats_merge(struct shogi_stats *into, const struct shogi_stats *from);

/* Pearson's correlation of binned scores with results, over the `decisive` samples that have a
 * score and a winner. 0 when either never varies. */
double shogi_score_correlation(const struct shogi_stats *stats, uint64_t *decisive);

#endif
