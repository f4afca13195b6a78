/* The statistics of the families of games, as they are stored. */
#include "formats/saved_stats.h"

#include "formats/chess/common.h"
#include "formats/lc0/check.h"
#include "formats/state.h"
#include "kernels/shogi/stats.h"

static const struct coding as_score_distance = UP_TO(UINT16_MAX);

static const struct state_member sums_members[] = {
    MEMBER("second_to_move", struct outcome_sums, second_to_move, &as_count),
    MEMBER("first_lead", struct outcome_sums, first_lead, &as_sum),
    MEMBER("score", struct outcome_sums, score, &as_sum),
    MEMBER("score_squared", struct outcome_sums, score_squared, &as_bits),
    MEMBER("below_highest", struct outcome_sums, below_highest, &as_score_distance),
    MEMBER("above_lowest", struct outcome_sums, above_lowest, &as_score_distance),
    MEMBER("ply_bits", struct outcome_sums, ply_bits, &as_bits),
    MEMBER("ending_bits", struct outcome_sums, ending_bits, &as_bits),
};
static const struct coding as_sums = STRUCT_OF(sums_members);

static const struct state_member outcomes_members[] = {
    MEMBER("sums", struct outcomes, sums, &as_sums),
    MEMBER("counts_by_side", struct outcomes, counts, &as_counts),
};

/* Version 1 has "counts" for both sides together, and the whole of the first side's lead. */
static bool load_outcomes(const struct state_member *member, void *zeros, const json_t *saved)
{
    static const struct state_member members[] = {
        MEMBER("sums", struct outcomes, sums, &as_sums),
        MEMBER("counts", struct outcomes, counts[0], &as_counts),
    };
    static const struct coding version_1 = STRUCT_OF(members);
    struct outcomes *outcomes = zeros;
    if (!json_object_get(saved, "counts"))
        return load_struct(member, zeros, saved);
    if (!state_load(&version_1, zeros, saved))
        return false;
    const uint64_t lead = (uint64_t)outcomes->sums.first_lead;
    outcomes->sums.first_lead = 0;
    outcomes->sums.first_lead = (int64_t)(lead - (uint64_t)outcomes_first_lead(outcomes));
    return true;
}

static const struct coding as_outcomes = {save_struct, load_outcomes, .members = outcomes_members,
                                          .count = COUNT_OF(outcomes_members)};

static const struct state_member shogi_members[] = {
    MEMBER("outcomes", struct shogi_stats, outcomes, &as_outcomes),
    MEMBER("candidates", struct shogi_stats, candidates, &as_count),
    MEMBER("no_samples", struct shogi_stats, no_samples, &as_count),
    MEMBER("omitted", struct shogi_stats, omitted, &as_counts),
    MEMBER("in_games", struct shogi_stats, in_games, &as_count),
    MEMBER("late_starts", struct shogi_stats, late_starts, &as_count),
    MEMBER("wrong_moves", struct shogi_stats, wrong_moves, &as_count),
    MEMBER("right_in_dialect", struct shogi_stats, right_in_dialect, &as_counts),
    MEMBER("by_label", struct shogi_stats, by_label, &as_counts),
};
static const struct coding as_shogi = STRUCT_OF(shogi_members);

static const struct state_member chess_members[] = {
    MEMBER("outcomes", struct chess_stats, outcomes, &as_outcomes),
    MEMBER("moves", struct chess_stats, moves, &as_count),
    MEMBER("unforeseen_moves", struct chess_stats, unforeseen_moves, &as_count),
    MEMBER("skips_left_out", struct chess_stats, skips_left_out, &as_count),
    MEMBER("distrusted", struct chess_stats, distrusted, &as_count),
    MEMBER("has_long_clocks", struct chess_stats, has_long_clocks, &as_flag),
};
static const struct coding as_chess = STRUCT_OF(chess_members);

static const struct state_member lc0_members[] = {
    MEMBER("outcomes", struct lc0_stats, outcomes, &as_outcomes),
    MEMBER("by_version", struct lc0_stats, by_version, &as_counts),
    MEMBER("by_input_format", struct lc0_stats, by_input_format, &as_counts),
};
static const struct coding as_lc0 = STRUCT_OF(lc0_members);

json_t *shogi_stats_save(const void *stats)
{
    return state_save(&as_shogi, stats);
}

bool shogi_stats_load(void *zeros, const json_t *saved)
{
    return state_load(&as_shogi, zeros, saved);
}

json_t *chess_stats_save(const void *stats)
{
    return state_save(&as_chess, stats);
}

bool chess_stats_load(void *zeros, const json_t *saved)
{
    return state_load(&as_chess, zeros, saved);
}

json_t *lc0_stats_save(const void *stats)
{
    return state_save(&as_lc0, stats);
}

bool lc0_stats_load(void *zeros, const json_t *saved)
{
    return state_load(&as_lc0, zeros, saved);
}
