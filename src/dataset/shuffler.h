/* Shuffles more items than fit in memory. The order depends only on the seed and on the order in
 * which they were added. */
#ifndef SRC_DATASET_SHUFFLER_H
#define SRC_DATASET_SHUFFLER_H

#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

struct item {
    const uint8_t *bytes;
    size_t size;
    unsigned lane;   /* Each lane is shuffled separately. */
    uint32_t source; /* Passed through for the caller. */
};

/* Set the job, and zero the rest. */
struct shuffler {
    const struct job *job;
    struct spill_buckets *buckets;
    uint64_t counts[MAX_SPLITS];  /* The units in each lane. */
    bool begins_unit[MAX_SPLITS]; /* The lane's next non-empty item starts a unit. */
};

/* An item that `follows` stays right after the previous one of its lane. Empty items are
 * dropped. */
bool shuffler_add(struct shuffler *shuffler, struct item item, bool follows, struct error *err);

typedef bool item_taker(void *context, struct item item, struct error *err);

/* Passes all items to `take` in shuffled order, and empties the shuffler. */
bool shuffler_drain(struct shuffler *shuffler, item_taker *take, void *context, struct error *err);
void shuffler_free(struct shuffler *shuffler);

#endif
