/* Counts the statistics of chess samples, on the host or the device. */
#ifndef KERNELS_CHESS_STATS_H
#define KERNELS_CHESS_STATS_H

#include "kernels/chess/record.h"
#include "kernels/filters.h"
#include "kernels/outcomes.h"

struct chess_stats {
    struct outcomes outcomes;
    uint64_t moves;
    uint64_t unexpected_moves; /* Moves in a file whose first records have none. */
    uint64_t skips_left_out;   /* Entries marked to be skipped, which the output cannot express. */
    uint64_t unreliable;       /* Entries after an illegal move, or just before a chain broke. */
    uint64_t resultless_left_out;
    bool has_gaps; /* A record without a score may still be a training sample. */
    bool has_long_clocks;
    bool loses_rights; /* The output cannot hold the castling rights of Chess960. */
};

/* Adjusts each entry's faults to the input's fields and the filters, and counts the good ones. */
struct chess_counter {
    struct chess_stats *stats;
    struct outcome_sums sums;
    uint64_t moves;
    uint64_t ignored, uncounted, seen;
    const struct game_filters *filters; /* NULL if there are none. */
    const uint64_t *presets;            /* Points to the next record's preset faults, or is NULL. */
    bool drops_skips, drops_resultless;
};

CHESS_INLINE void chess_counter_end(const struct chess_counter *counter)
{
    struct chess_stats *stats = counter->stats;
    outcomes_add_sums(&stats->outcomes, &counter->sums);
    counter_add(&stats->moves, counter->moves);
    counter_add(&stats->unexpected_moves,
                counter->ignored & CHESS_MOVE_MISSING ? counter->moves : 0);
    if (counter->seen & CHESS_CLOCK_RANGE)
        stats->has_long_clocks = true;
}

CHESS_INLINE uint64_t chess_counter_add(struct chess_counter *counter, uint64_t found,
                                        unsigned turn, struct chess_targets targets)
{
    const uint64_t faults =
        (found & ~counter->ignored) | (counter->presets ? *counter->presets++ : 0);
    if (faults & counter->uncounted) {
        if ((faults & counter->uncounted) == CHESS_FILTERED)
            counter_add(&counter->stats->unreliable, 1);
        return faults;
    }
    if (counter->filters &&
        filters_drop(counter->filters, targets.ply + 1U, targets.score, targets.result == 0))
        return faults | CHESS_FILTERED;
    if (counter->drops_resultless && targets.result == CHESS_NO_RESULT &&
        !(found & CHESS_RESULT_RANGE)) {
        counter_add(&counter->stats->resultless_left_out, 1);
        return faults | CHESS_FILTERED;
    }
    if (counter->drops_skips && targets.is_skipped) {
        counter_add(&counter->stats->skips_left_out, 1);
        return faults | CHESS_FILTERED;
    }
    count_outcome(&counter->stats->outcomes, &counter->sums, turn, true, targets.result,
                  !targets.is_skipped, targets.score);
    counter->moves += !(found & (CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL));
    counter->seen |= faults;
    return faults;
}

/* `found` is the result of chess_record_faults. Returns all of the record's faults. */
CHESS_INLINE uint64_t chess_count_record(struct chess_counter *counter, enum chess_packing packing,
                                         const uint8_t *record, uint64_t found)
{
    return chess_counter_add(counter, found, packing == CHESS_BIN ? record[0] & 1 : CHESS_WHITE,
                             chess_record_targets(packing, record));
}

#endif
