/* Finds the records whose digest equals that of an earlier record, or of one in a test set. */
#ifndef SRC_DATASET_REPEATS_H
#define SRC_DATASET_REPEATS_H

#include "base/digest.h"
#include "src/dataset/decisions.h"
#include "src/job/job.h"

enum {
    ORDINAL_SHIFT = 8,
    SPLIT_RANK_SHIFT = 3, /* The rank takes two bits. */
    IN_TEST_SET = 128,
};

struct hashed_record {
    struct digest digest;
    /* The bits below ORDINAL_SHIFT hold IN_TEST_SET, or else the split's rank and the DECIDED_
     * flags to test for. */
    uint64_t ordinal;
    uint64_t label;
};

static inline bool repeats_add(struct spill_part *part, struct digest digest, uint64_t ordinal,
                               unsigned tests, uint64_t label, struct error *err)
{
    const struct hashed_record record = {digest, ordinal << ORDINAL_SHIFT | tests, label};
    return spill_part_add(part, bucket_of(digest.high, 0), &record, sizeof record, err);
}

/* Empties the buckets, and queues an update for each repeat. */
bool repeats_find(struct spill_buckets *buckets, const struct job *job,
                  const struct decisions *decisions, struct error *err);

#endif
