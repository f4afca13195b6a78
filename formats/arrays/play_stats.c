#include "formats/arrays/play_stats.h"

enum {
    FEWEST_VALUES = 20,
    VALUES_PER_OUTLIER = 50,
};

static const struct state_member members[] = {
    MEMBER("counts", struct play_stats, counts, &as_counts),
    MEMBER("policies", struct play_stats, policies, &as_policies),
};
const struct coding as_play_stats = STRUCT_OF(members);

void play_stats_merge(struct play_stats *into, const struct play_stats *from)
{
    merge_struct(ITEM(struct play_stats, &as_play_stats), into, from);
}

/* Scores that merely happen to be small have no values at the ends, and thin out beyond them. */
static unsigned norms_of_values(const uint64_t *counts)
{
    const uint64_t values = counts[PLAY_VALUES];
    const uint64_t rare = max_u64(values / VALUES_PER_OUTLIER, 1);
    const bool has_ends = 20 * counts[PLAY_EXACT_ENDS] >= values;
    const bool has_gap = !counts[PLAY_VALUES_JUST_BEYOND] &&
                         10 * counts[PLAY_LARGE_VALUES] >= values &&
                         values >= 5 * (uint64_t)FEWEST_VALUES;
    /* A winner may be 0, 1 or 2, and draws may be rare. */
    const bool may_be_codes = !counts[PLAY_NEGATIVE_VALUES] && !counts[PLAY_EXACT_HALVES] &&
                              counts[PLAY_VALUES_BEYOND] == counts[PLAY_VALUES_JUST_BEYOND];
    if (values < FEWEST_VALUES || may_be_codes || counts[PLAY_VALUES_BEYOND] > rare ||
        !(has_ends || has_gap))
        return 0;
    return counts[PLAY_EXACT_HALVES] > rare && counts[PLAY_NEGATIVE_VALUES] <= rare
               ? NORM_UNSIGNED_VALUES
               : NORM_SIGNED_VALUES;
}

unsigned find_play_norms(const struct play_stats *stats)
{
    const uint64_t *counts = stats->counts;
    const uint64_t filled = counts[PLAY_POLICIES] - counts[PLAY_EMPTY_POLICIES];
    const bool has_distributions =
        counts[PLAY_POLICIES] && 4 * counts[PLAY_DISTRIBUTIONS] >= filled;
    const bool has_weights = counts[PLAY_POLICIES] && 10 * counts[PLAY_NEGATIVE_POLICIES] <= filled;
    const bool is_exact = has_distributions && VALUES_PER_OUTLIER * counts[PLAY_INEXACT_SUMS] <=
                                                   counts[PLAY_DISTRIBUTIONS];
    return NORMS_ARE_KNOWN | (is_exact ? NORM_EXACT_SUMS : 0) |
           (has_distributions ? NORM_DISTRIBUTIONS | NORM_WEIGHTS : 0) |
           (has_weights ? NORM_WEIGHTS : 0) |
           (counts[PLAY_MASKS] && 2 * counts[PLAY_OTHER_MASKS] < counts[PLAY_MASKS] ? NORM_MASKS
                                                                                    : 0) |
           /* A policy may list only the legal moves, and an action is then no index into it. */
           (counts[PLAY_ACTIONS] && 2 * counts[PLAY_ACTIONS_OUTSIDE] <= counts[PLAY_ACTIONS]
                ? NORM_ACTIONS
                : 0) |
           norms_of_values(counts);
}

uint64_t count_play_misfits(const struct play_stats *stats)
{
    const uint64_t *counts = stats->counts;
    const unsigned norms = find_play_norms(stats);
    uint64_t misfits = norms & NORM_EXACT_SUMS ? counts[PLAY_ROUGH_SUMS] : 0;
    if (norms & NORM_WEIGHTS)
        misfits += norms & NORM_DISTRIBUTIONS
                       ? counts[PLAY_POLICIES] - counts[PLAY_DISTRIBUTIONS]
                       : counts[PLAY_NEGATIVE_POLICIES] + counts[PLAY_EMPTY_POLICIES];
    if (norms & NORM_MASKS)
        misfits += counts[PLAY_OTHER_MASKS] + counts[PLAY_EMPTY_MASKS] +
                   (norms & NORM_WEIGHTS ? counts[PLAY_ILLEGAL_POLICIES] : 0) +
                   (norms & NORM_ACTIONS ? counts[PLAY_ILLEGAL_ACTIONS] : 0);
    if (norms & (NORM_SIGNED_VALUES | NORM_UNSIGNED_VALUES))
        misfits += counts[PLAY_VALUES_BEYOND] +
                   (norms & NORM_UNSIGNED_VALUES ? counts[PLAY_NEGATIVE_VALUES] : 0);
    return misfits + (norms & NORM_ACTIONS ? counts[PLAY_ACTIONS_OUTSIDE] : 0);
}

void put_play_stats(json_t **object, const struct play_stats *stats)
{
    const uint64_t *counts = stats->counts;
    if (!counts[PLAY_POLICIES] || find_play_norms(stats) & NORM_WEIGHTS)
        put_policies(object, &stats->policies);
    if (counts[PLAY_GAME_CHANGES])
        json_put(object, "game_length",
                 json_real((double)counts[PLAY_NEIGHBOURS] / (double)counts[PLAY_GAME_CHANGES]));
}
