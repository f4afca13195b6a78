/* Adds up what duplicates contribute to their originals, for --dedupe=average. The sums may be
 * larger than memory. */
#ifndef SRC_DATASET_COPY_SUMS_H
#define SRC_DATASET_COPY_SUMS_H

#include "base/task_queue.h"
#include "formats/common/targets.h"
#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

/* Start with a zeroed struct. */
struct copy_sums {
    const struct job *job;
    uint64_t range; /* Each bucket has the sums of so many consecutive ordinals. */
    struct spill_buckets *added, *totals;
    struct task_queue spills;
};

/* `records` is the number of ordinals. */
bool copy_sums_begin(struct copy_sums *sums, const struct job *job, uint64_t records,
                     struct error *err);
/* `listed` holds struct record_sum. It must last until the task that this adds has ended. */
bool copy_sums_add(struct copy_sums *sums, const struct buffer *listed, struct error *err);
/* Call this once, after the last copy_sums_add. */
bool copy_sums_finish(struct copy_sums *sums, struct error *err);

/* Reads the totals of `count` records. Any thread may call this after copy_sums_finish. */
bool copy_sums_read(const struct copy_sums *sums, uint64_t first_ordinal, size_t count,
                    struct batch_sums *out, struct error *err);
void copy_sums_free(struct copy_sums *sums);

#endif
