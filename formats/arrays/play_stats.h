/* What is counted of self-play data, and what nearly all of it keeps to. A policy may as well be
 * logits, and a value a score, so a rule applies only if most of the data shows that it is meant.
 */
#ifndef FORMATS_ARRAYS_PLAY_STATS_H
#define FORMATS_ARRAYS_PLAY_STATS_H

#include "formats/common/policies.h"

/* These count the positions of all records, good or bad. */
enum play_count {
    PLAY_POLICIES,
    PLAY_DISTRIBUTIONS, /* These add up to 1 within 0.05, which allows for rounding. */
    PLAY_INEXACT_SUMS,  /* Of those, these miss 1 by over 0.001, */
    PLAY_ROUGH_SUMS,    /* and these by over 0.01. */
    PLAY_NEGATIVE_POLICIES,
    PLAY_EMPTY_POLICIES,
    PLAY_WHOLE_SUMS, /* These policies add up to a whole number above 1, as visits do. */
    PLAY_ILLEGAL_POLICIES,
    PLAY_MASKS,
    PLAY_OTHER_MASKS, /* These have other values than 0 and 1. */
    PLAY_EMPTY_MASKS,
    PLAY_ACTIONS,
    PLAY_ACTIONS_OUTSIDE,
    PLAY_ILLEGAL_ACTIONS,
    PLAY_VALUES,
    PLAY_EXACT_ENDS, /* These values are 1 or -1. */
    PLAY_EXACT_HALVES,
    PLAY_NEGATIVE_VALUES,
    PLAY_LARGE_VALUES, /* These values are from 0.5 to 1, with either sign. */
    PLAY_VALUES_JUST_BEYOND,
    PLAY_VALUES_BEYOND, /* These lie beyond 1 or -1. The count before has those up to 2. */
    PLAY_NEIGHBOURS,    /* These are pairs of neighbouring records that have game numbers. */
    PLAY_GAME_CHANGES,
    PLAY_JUDGED_BATCHES, /* The norms were known when these were checked. */
    PLAY_COUNTS,
};

struct play_stats {
    uint64_t counts[PLAY_COUNTS];
    struct policy_stats policies;
};

/* The bits of a dataset's `play_norms`. */
enum play_norm {
    NORMS_ARE_KNOWN = 1,
    NORM_WEIGHTS = 2, /* A policy has weight, and none that is negative. */
    NORM_DISTRIBUTIONS = 4,
    NORM_MASKS = 8,
    NORM_ACTIONS = 16,
    NORM_SIGNED_VALUES = 32,   /* Values are from -1 to 1. */
    NORM_UNSIGNED_VALUES = 64, /* Values are from 0 to 1. */
    NORM_EXACT_SUMS = 128,
};

extern const struct coding as_play_stats;

void play_stats_merge(struct play_stats *into, const struct play_stats *from);
unsigned find_play_norms(const struct play_stats *stats);
/* Returns about how many positions break their norms. */
uint64_t count_play_misfits(const struct play_stats *stats);
void put_play_stats(json_t **object, const struct play_stats *stats);

#endif
