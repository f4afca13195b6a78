/* Shuffles more items than fit in memory. The order depends only on the seed and on the order in
 * which they were added. The bytes of added items must last until the tasks that are added up to
 * the next shuffler_end_batch have ended. */
#ifndef SRC_DATASET_SHUFFLER_H
#define SRC_DATASET_SHUFFLER_H

#include "base/task_queue.h"
#include "formats/shards/layout.h"
#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

struct item {
    const uint8_t *bytes;
    size_t size;
    unsigned lane;   /* Each lane is shuffled separately. */
    uint32_t source; /* It is passed through for the caller, unless there are `records`. */
    /* If this is not 0, the item is so many records, which are shuffled one by one. They are the
     * columns of a section of `schema`, or else of one size. A lane's items are all alike. */
    size_t records;
    const struct shard_schema *schema;
};

struct numbered_item {
    struct item item;
    uint64_t number; /* The number of its first unit within the lane, from 1. */
};

struct lane {
    uint64_t units;
    bool begins_unit;            /* The next item that is not empty starts a unit. */
    struct numbered_item latest; /* The batch's latest unit, which may go on in the next batch. */
    size_t record_size;          /* This and `schema` are 0 unless the items have `records`. */
    const struct shard_schema *schema;
};

/* Set the job, and zero the rest. */
struct shuffler {
    const struct job *job;
    struct spill_buckets *buckets;
    struct task_queue spills;
    struct buffer batch; /* The numbered items that wait for a task. */
    struct lane lanes[MAX_SPLITS];
    size_t largest_item;
};

/* An item that `follows` stays right after the previous one of its lane, which is from an earlier
 * batch. Empty items are dropped. */
bool shuffler_add(struct shuffler *shuffler, struct item item, bool follows, struct error *err);
bool shuffler_end_batch(struct shuffler *shuffler, struct error *err);

/* The item's bytes last until the tasks that this adds have ended. */
typedef bool item_taker(void *context, struct item item, struct error *err);

/* Passes all items to `take` in shuffled order, and empties the shuffler. Records come joined, as
 * they were added. It is in shuffle_drain.c. */
bool shuffler_drain(struct shuffler *shuffler, item_taker *take, void *context, struct error *err);
void shuffler_free(struct shuffler *shuffler);

/* This comes before each item in a bucket. Within a lane, only the items of one unit share a key,
 * and those are in one part. */
struct __attribute__((packed)) item_head {
    uint64_t key;
    uint32_t size, source;
    uint8_t lane;
};

#endif
