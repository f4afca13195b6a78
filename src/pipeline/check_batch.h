/* Checks one batch, and sorts its records into kept and dropped. */
#ifndef SRC_PIPELINE_CHECK_BATCH_H
#define SRC_PIPELINE_CHECK_BATCH_H

#include "src/dataset/selector.h"
#include "src/results/run_result.h"

/* What a batch yields. Starts as zeros, and is reused from batch to batch. */
struct batch_result {
    struct results results;
    const struct family *family; /* Of the statistics; NULL without any. */
    struct buffer stats;
    struct buffer lines;                /* For --findings. */
    struct buffer rejects;              /* For --rejects: whole records, */
    struct buffer torn;                 /* and part of one. */
    struct buffer output;               /* The kept records, encoded. */
    struct buffer side_stats;           /* For the manifests of a split: one after another. */
    struct record_hashes record_hashes; /* Of a pass for identities. */
    size_t kept;
    uint64_t wasted_bytes; /* The batch's swollen bytes, if none of its records decodes. */
    bool is_discarded;     /* The batch was a guess, and does not stand. */
    /* For --resume. The first is 0 if the batch is not to be kept in the trail. */
    uint64_t key;
    bool is_restored;
};

/* One worker's. Starts as zeros, but for `compute`. */
struct batch_checker {
    struct compute compute;
    struct buffer faults, message;
    bool wants_hashes, wants_findings, wants_rejects;
    /* Of the batch at hand, if there is a curator that has decided. */
    const struct selector *selector;
    struct buffer decisions, presets;
};

/* Leaves the records' faults in the examiner.
 * `earlier` holds findings that come before the account's. Returns false without memory. */
bool check_batch(struct batch_checker *batch_checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct results *earlier,
                 const struct batch *batch, struct batch_result *batch_result);

/* Counts only the record at `index`, or past the batch's records its damage. */
bool check_one_record(struct batch_checker *batch_checker, const struct sv_options *options,
                      const struct input_result *input_result, const struct batch *batch,
                      size_t index, struct batch_result *batch_result);

/* Checks the batch again for each side of a split, to count what that keeps. It comes last, as it
 * may spoil what a conversion needs. Returns false without memory. */
bool count_sides(struct batch_checker *batch_checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct batch *batch,
                 struct batch_result *batch_result);

void batch_checker_free(struct batch_checker *batch_checker);
/* Empties it, but for the key. */
void batch_result_reset(struct batch_result *batch_result);
void batch_result_free(struct batch_result *batch_result);

#endif
