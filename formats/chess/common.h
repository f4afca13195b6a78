/* What the formats of the chess family share. */
#ifndef FORMATS_CHESS_COMMON_H
#define FORMATS_CHESS_COMMON_H

#include "formats/chess/chess.h"
#include "formats/common/game_options.h"
#include "kernels/chess/prefilter.h"
#include "kernels/outcomes.h"

/* No other format can say these. */
#define CHESS_UNENCODABLE (CHESS_UNDECODABLE | CHESS_RESULT_RANGE | CHESS_FIELD_MISSING)

struct chess_stats {
    struct outcomes outcomes;
    uint64_t moves;
    uint64_t unforeseen_moves; /* In a file that was taken to have none. */
    uint64_t skips_left_out, distrusted;
    bool has_long_clocks;
};

/* Turns the faults of one batch's entries into the input's, and counts the good entries. */
struct chess_counter {
    struct chess_stats *stats;
    struct outcome_sums sums;
    uint64_t moves;
    fault_set excused, uncounted, seen;
    const struct game_filters *filters; /* NULL without any. */
    const fault_set *presets;           /* Of the next record on, or NULL. */
    bool drops_skips;
};

/* What is no fault in a record that has only these fields. */
static inline fault_set chess_excused(field_set fields)
{
    return (fields & CHESS_FIELD_MOVE ? 0 : CHESS_MOVE_MISSING) |
           (fields & CHESS_FIELD_PLY ? 0 : CHESS_PLY_MISMATCH);
}

static ALWAYS_INLINE struct chess_counter chess_counter_begin(const struct check_request *request)
{
    struct chess_stats *stats = request->stats;
    return (struct chess_counter){
        stats,
        stats->outcomes.sums,
        .excused = chess_excused(request->fields),
        .uncounted = request->uncounted,
        .filters = filters_positions(request->filters) ? request->filters : NULL,
        .presets = request->presets,
        .drops_skips = request->target && !(request->target->fields & CHESS_FIELD_SKIPS),
    };
}

static ALWAYS_INLINE void chess_counter_end(const struct chess_counter *counter)
{
    struct chess_stats *stats = counter->stats;
    stats->outcomes.sums = counter->sums;
    stats->moves += counter->moves;
    stats->unforeseen_moves += counter->excused & CHESS_MOVE_MISSING ? counter->moves : 0;
    stats->has_long_clocks |= (counter->seen & CHESS_CLOCK_RANGE) != 0;
}

static ALWAYS_INLINE fault_set chess_counter_add(struct chess_counter *counter, fault_set found,
                                                 unsigned turn, struct chess_targets targets)
{
    const fault_set faults =
        (found & ~counter->excused) | (counter->presets ? *counter->presets++ : 0);
    if (faults & counter->uncounted) {
        counter->stats->distrusted += (faults & counter->uncounted) == CHESS_FILTERED;
        return faults;
    }
    if (counter->filters &&
        filters_drop(counter->filters, targets.ply + 1U, targets.score, targets.result == 0))
        return faults | CHESS_FILTERED;
    if (counter->drops_skips && targets.is_skipped) {
        counter->stats->skips_left_out++;
        return faults | CHESS_FILTERED;
    }
    count_outcome(&counter->stats->outcomes, &counter->sums, turn, true, targets.result,
                  !targets.is_skipped, targets.score);
    counter->moves += !(found & (CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL));
    counter->seen |= faults;
    return faults;
}

/* A format's `check`, given its records' briefs. */
void chess_check_briefs(const struct check_request *request,
                        const struct chess_entry_result *entry_results);

/* What `decode` does last. It takes any position. */
void chess_tidy(struct chess_sample *sample);
struct chess_sample chess_sample_at(const struct format *format, const struct records *records,
                                    size_t index);

/* A format's `describe` and `show`, by way of its `decode`. */
void chess_describe(const struct format *format, const struct records *records, size_t index,
                    fault_set fault, struct buffer *out);
json_t *chess_show(const struct format *format, const struct records *records, size_t index);

extern const struct severity_override stockfish_severities[], bullet_severities[];

#endif
