/* The rules of one Lc0 record. */
#ifndef KERNELS_LC0_VERDICT_H
#define KERNELS_LC0_VERDICT_H

#include "kernels/lc0/faults.h"
#include "kernels/lc0/policy.h"

/* The faults, and for each its first instance. */
struct lc0_verdict {
    uint64_t faults;
    struct chess_position position; /* In the mover's frame. */
    struct lc0_moves legal, listed;

    const struct lc0_target *non_finite_target, *outlying_target; /* Or NULL. */
    unsigned non_finite_entry, outlying_entry;                    /* Or LC0_NO_MOVE. */
    unsigned surplus_entry, missing_entry;
    unsigned surplus_count, missing_count;
    double policy_sum;
    unsigned false_right, false_slot;
};

/* `policy` has all 1858 entries. The sample's version and mark are known ones. `vetted` only
 * saves time: it is NULL, or a record without faults, at best the one before. */
void lc0_check_record(enum simd_level simd, const struct lc0_sample *sample, const uint8_t *policy,
                      const struct lc0_sample *vetted, struct lc0_verdict *verdict);
/* For an index below LC0_MOVES, in a record that has a position. */
bool lc0_is_playable(const struct lc0_sample *sample, const struct lc0_verdict *verdict,
                     unsigned index);

#endif
