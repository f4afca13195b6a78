/* Checks the rules that concern a single Lc0 record. */
#ifndef KERNELS_LC0_CHECK_H
#define KERNELS_LC0_CHECK_H

#include "kernels/lc0/faults.h"
#include "kernels/lc0/policy.h"

/* A record's faults, with details of the first occurrence of each. */
struct lc0_findings {
    uint64_t faults;
    struct chess_position position; /* In the mover's frame. */
    struct lc0_moves legal, listed;

    const struct lc0_target *non_finite_target, *outlying_target; /* NULL if there is none. */
    unsigned non_finite_entry, outlying_entry; /* LC0_NO_MOVE if there is none. */
    unsigned surplus_entry, missing_entry;
    unsigned surplus_count, missing_count;
    double policy_sum;
    unsigned bad_right, bad_slot;
};

/* `policy` has all 1858 entries, and the sample's version and mark must be known ones. `known_good`
 * is NULL or a record without faults. It only saves time, and saves most if it is the previous
 * record. */
void lc0_check_record(enum simd_level simd, const struct lc0_sample *sample, const uint8_t *policy,
                      const struct lc0_sample *known_good, struct lc0_findings *findings);
/* Tells whether a move may be legal. `index` must be below LC0_MOVES, and the record's position
 * must have been decoded. */
bool lc0_is_playable(const struct lc0_sample *sample, const struct lc0_findings *findings,
                     unsigned index);

#endif
