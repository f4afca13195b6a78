/* Finds the records whose digest an earlier one has, or a test set. */
#ifndef SRC_DATASET_REPEATS_H
#define SRC_DATASET_REPEATS_H

#include "base/digest.h"
#include "src/dataset/decisions.h"
#include "src/job/job.h"

enum {
    ORDINAL_SHIFT = 8,
    SPLIT_RANK_SHIFT = 3, /* It takes two bits. */
    IN_TEST_SET = 128,
};

struct hashed_record {
    struct digest digest;
    /* Its ordinal, and below ORDINAL_SHIFT the marks that it can get and its split's rank, or
     * IN_TEST_SET. */
    uint64_t ordinal;
    uint64_t label;
};

/* Those of a test set come first, and then the others by their ordinals. */
static inline bool repeats_add(struct spill_buckets *spill_buckets, struct digest digest,
                               uint64_t ordinal, unsigned questions, uint64_t label,
                               struct error *err)
{
    const struct hashed_record hashed_record = {digest, ordinal << ORDINAL_SHIFT | questions,
                                                label};
    return spill_buckets_add(spill_buckets, bucket_of(digest.high, 0), &hashed_record,
                             sizeof hashed_record, err);
}

/* Empties the piles, and notes its verdicts among the marks. `ranks` has a bit for each rank of a
 * split that occurs. */
bool repeats_find(struct spill_buckets *spill_buckets, unsigned ranks, const struct job *job,
                  struct decisions *decisions, struct error *err);

#endif
