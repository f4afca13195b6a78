/* Statistics of shogi samples. All are integers, so the totals do not depend on how the records
 * were divided into batches. */
#ifndef KERNELS_SHOGI_STATS_H
#define KERNELS_SHOGI_STATS_H

#include "kernels/filters.h"
#include "kernels/outcomes.h"
#include "kernels/policies.h"
#include "kernels/shogi/record.h"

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
    struct policy_stats policies;
    uint64_t candidates, no_samples, omitted[SHOGI_OMISSIONS];
    uint64_t in_games;    /* The number of records that were read as plies of whole games. */
    uint64_t late_starts; /* The number of games whose first move is numbered above 1. */
    uint64_t wrong_moves, right_in_dialect[SHOGI_DIALECTS];
    uint64_t by_label[SHOGI_LABELS + 1]; /* The last entry counts samples with no label. */
};

static inline HOST_DEVICE bool position_is_filtered(const struct game_filters *filters,
                                                    const struct shogi_targets *targets)
{
    return filters_drop(filters, targets->ply, targets->score,
                        targets->known & SHOGI_KNOWS_RESULT && targets->result == 0);
}

/* The .cu files, which are C++, have no `labels` and compute each label. */
static ALWAYS_INLINE HOST_DEVICE void shogi_count_sample(struct shogi_stats *stats,
                                                         struct outcome_sums *sums,
                                                         const shogi_label_table *labels,
                                                         unsigned turn,
                                                         const struct shogi_targets *targets)
{
    count_outcome(&stats->outcomes, sums, turn, targets->known & SHOGI_KNOWS_RESULT,
                  targets->result, targets->known & SHOGI_KNOWS_SCORE, targets->score);
#ifdef __cplusplus
    (void)labels;
    counter_add(&stats->by_label[shogi_label_entry((int)turn, targets->move)], 1);
#else
    counter_add(&stats->by_label[labels[turn][targets->move]], 1);
#endif
    sums->ply_bits |= targets->ply;
    sums->ending_bits |= targets->ending;
}

/* Counts a psv record's wrong move, and whether it would be legal in another program's encoding. */
static inline HOST_DEVICE void shogi_try_dialects(struct shogi_stats *stats,
                                                  const struct shogi_decoder *decoder,
                                                  const uint8_t *record)
{
    struct shogi_position position;
    struct shogi_unpack_notes notes;
    shogi_unpack(decoder, record, &position, &notes);
    const unsigned move = load_le16(record + SHOGI_MOVE_OFFSET);
    const unsigned old_move = shogi_move_is_drop(move) ? move - (1 << 7) : move;
    counter_add(&stats->wrong_moves, 1);
    counter_add(&stats->right_in_dialect[SHOGI_APERY_DIALECT], !shogi_move_faults(&position, move));
    counter_add(&stats->right_in_dialect[SHOGI_OLD_RSHOGI_DIALECT],
                !shogi_move_faults(&position, old_move));
}

/* Completes the faults of packed records, and counts the good ones. */
struct shogi_counter {
    struct shogi_stats *stats;
    const struct shogi_decoder *decoder;
    const shogi_label_table *labels;
    const struct game_filters *filters; /* NULL if there are none. */
    uint64_t uncounted;                 /* A record with one of these faults is not counted. */
};

/* `faults` are those of shogi_record_faults. Returns all of the record's faults. */
static ALWAYS_INLINE HOST_DEVICE uint64_t shogi_count_record(const struct shogi_counter *counter,
                                                             struct outcome_sums *sums,
                                                             const struct shogi_layout *layout,
                                                             const uint8_t *record, uint64_t faults,
                                                             uint64_t preset)
{
    const struct shogi_targets targets = shogi_record_targets(layout, record);
    if (layout->move == SHOGI_NO_MOVE)
        faults |= SHOGI_FIELD_MISSING;
    else if (!(faults & SHOGI_UNDECODABLE))
        faults |= shogi_targets_faults(&targets) | (record[layout->size - 1] ? SHOGI_PADDING : 0);
    if (layout->move == SHOGI_YANEURA_MOVE && (faults & (SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL)))
        shogi_try_dialects(counter->stats, counter->decoder, record);
    faults |= preset;
    if (counter->filters && !(faults & counter->uncounted) &&
        position_is_filtered(counter->filters, &targets))
        faults |= SHOGI_FILTERED;
    if (!(faults & counter->uncounted))
        shogi_count_sample(counter->stats, sums, counter->labels, record[0] & 1, &targets);
    return faults;
}

#endif
