/* What --dedupe=average and --fit-scores collect about the training targets of positions. */
#ifndef FORMATS_COMMON_TARGETS_H
#define FORMATS_COMMON_TARGETS_H

#include "base/buffer.h"

struct conversion;

enum {
    SUM_SLOT_BITS = 16,
};

#define NO_ORIGINAL UINT64_MAX

/* An amount to add to one of a record's sums. The amounts are integers, so that the order in which
 * they are added does not matter. The family decides what each slot means. */
struct record_sum {
    uint64_t key; /* The record's ordinal, above SUM_SLOT_BITS bits that hold the slot. */
    uint64_t amount;
};

static inline unsigned sum_slot(const struct record_sum *sum)
{
    return sum->key & ((1U << SUM_SLOT_BITS) - 1);
}

/* What later copies add to the records of one batch. Start with a zeroed struct. */
struct batch_sums {
    struct buffer sums;   /* Each struct record_sum, in the order of the keys. */
    struct buffer starts; /* A uint32_t index for each record, and one for the end. */
};

struct scored_result {
    int16_t score;
    int16_t result; /* 1, 0 or -1. */
};

struct target_ops {
    unsigned value_fields, policy_fields; /* Shards hold the results in these fields. */
    /* Appends a struct scored_result for each kept record that has both a score and a result. */
    void (*list_scores)(const struct conversion *conversion, struct buffer *out);
    /* Appends the struct record_sum that each record adds to its original. `originals` has an
     * ordinal or NO_ORIGINAL for each record. */
    void (*list_copies)(const struct conversion *conversion, const uint64_t *originals,
                        struct buffer *out);
};

#endif
