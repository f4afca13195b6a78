/* Implements --near. The first pass stores each image's look in a temporary file, and its keys in
 * buckets. Only images that share a key are then compared, so the time is close to linear. */
#ifndef SRC_DATASET_NEAR_COPIES_H
#define SRC_DATASET_NEAR_COPIES_H

#include "formats/common/record_hash.h"
#include "formats/common/splits.h"
#include "src/dataset/decisions.h"

/* Start with a zeroed struct. */
struct near_copies {
    struct spool looks[2]; /* The data's come first, and the test set's second. */
    struct spill_buckets *keys;
};

/* Makes room for `count` more records, and stores their looks. `looks` is NULL if they have none.
 */
bool near_copies_store(struct near_copies *near, bool is_test_set, const struct record_look *looks,
                       size_t count, struct error *err);

struct near_candidate {
    uint64_t ordinal;
    enum split_rank rank;
    bool is_test_set;
    bool may_leak; /* It is compared with the test set. */
};

bool near_copies_add(struct spill_part *keys, const struct look *look,
                     struct near_candidate candidate, struct error *err);
/* Queues an update for each near copy. */
bool near_copies_find(struct near_copies *near, const struct job *job,
                      const struct decisions *decisions, struct error *err);
void near_copies_free(struct near_copies *near);

#endif
