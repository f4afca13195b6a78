/* Statistics of shogi samples. All are integers, so the totals do not depend on how the records
 * were divided into batches. */
#ifndef KERNELS_SHOGI_STATS_H
#define KERNELS_SHOGI_STATS_H

#include "kernels/outcomes.h"
#include "kernels/shogi/move.h"
#include "kernels/shogi/sample.h"

/* Move encodings that some writers have wrongly used in psv files. */
enum shogi_dialect {
    SHOGI_APERY_DIALECT,
    SHOGI_OLD_RSHOGI_DIALECT, /* Like Apery's, but the drop origins start at 82. */
    SHOGI_DIALECTS,
};

/* The reasons why a valid ply can be left out of the output. */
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
    struct outcomes outcomes;
    uint64_t candidates, no_samples, omitted[SHOGI_OMISSIONS];
    uint64_t in_games;    /* The number of records that were read as plies of whole games. */
    uint64_t late_starts; /* The number of games whose first move is numbered above 1. */
    uint64_t wrong_moves, right_in_dialect[SHOGI_DIALECTS];
    uint64_t by_label[SHOGI_LABELS + 1]; /* The last entry counts samples with no label. */
};

static ALWAYS_INLINE void shogi_count_sample(struct shogi_stats *stats, struct outcome_sums *sums,
                                             const shogi_label_table *labels, unsigned turn,
                                             const struct shogi_targets *targets)
{
    count_outcome(&stats->outcomes, sums, turn, targets->known & SHOGI_KNOWS_RESULT,
                  targets->result, targets->known & SHOGI_KNOWS_SCORE, targets->score);
    stats->by_label[labels[turn][targets->move]]++;
    sums->ply_bits |= targets->ply;
    sums->ending_bits |= targets->ending;
}

#endif
