/* Checks one batch, counts its findings, and decides which of its records are dropped. */
#ifndef SRC_PIPELINE_CHECK_BATCH_H
#define SRC_PIPELINE_CHECK_BATCH_H

#include "src/dataset/selector.h"
#include "src/output/gzip_copy.h"
#include "src/results/run_result.h"

/* The result of one batch. Start with a zeroed struct, and reuse it for later batches. */
struct batch_result {
    struct results results;
    const struct family *family; /* The family of `stats`, or NULL if there are none. */
    struct buffer stats;
    struct buffer lines;                /* For --findings. */
    struct buffer rejects;              /* Whole records for --rejects. */
    struct buffer torn;                 /* An incomplete record for --rejects. */
    struct buffer output;               /* The kept records, encoded. */
    struct buffer side_stats;           /* The statistics of each side of --split, in turn. */
    struct record_hashes record_hashes; /* Filled only in a pass with NEED_HASHES. */
    struct buffer targets; /* What a pass with NEED_SCORES or NEED_COPIES has listed. */
    struct unchanged_batch unchanged;
    size_t kept;
    uint64_t wasted_bytes; /* The batch's excess bytes, if none of its records decodes. */
    bool is_discarded;     /* The batch was speculative and turned out wrong. */
    /* For --resume. The key is 0 if the batch gets no checkpoint. */
    uint64_t key;
    struct buffer checkpoint;
    bool is_restored;
};

/* Each worker has its own. Set `compute`, and zero the rest. */
struct batch_checker {
    struct compute compute;
    struct buffer faults, message;
    bool will_decode, wants_findings, wants_rejects;
    /* NULL until a selector has decided. The two buffers then describe the current batch. */
    const struct selector *selector;
    struct buffer decisions, presets;
};

/* Leaves each record's faults in the checker. `earlier` holds the findings of earlier inputs.
 * Returns false if out of memory. */
bool check_batch(struct batch_checker *checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct results *earlier,
                 const struct batch *batch, struct batch_result *result);

/* Counts only the record at `index`, or the batch's damage if `index` is past its records. */
bool check_one_record(struct batch_checker *checker, const struct sv_options *options,
                      const struct input_result *input_result, const struct batch *batch,
                      size_t index, struct batch_result *result);

/* Checks the batch again for each side of --split, to get that side's statistics. Call it last, as
 * it may overwrite what a conversion needs. Returns false if out of memory. */
bool count_sides(struct batch_checker *checker, const struct sv_options *options,
                 const struct input_result *input_result, const struct batch *batch,
                 struct batch_result *result);

void batch_checker_free(struct batch_checker *checker);
/* Clears everything but the key. */
void batch_result_reset(struct batch_result *result);
void batch_result_free(struct batch_result *result);

#endif
