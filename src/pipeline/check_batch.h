/* Checks one batch, and sorts its records into kept and dropped. */
#ifndef SRC_PIPELINE_CHECK_BATCH_H
#define SRC_PIPELINE_CHECK_BATCH_H

#include "src/dataset/selector.h"
#include "src/results/run_result.h"

/* What a batch yields. Starts as zeros, and is reused from batch to batch. */
struct harvest {
    struct tally tally;
    const struct family *family; /* Of the statistics; NULL without any. */
    struct buffer stats;
    struct buffer lines;        /* For --findings. */
    struct buffer rejects;      /* For --rejects: whole records, */
    struct buffer torn;         /* and part of one. */
    struct buffer output;       /* The kept records, encoded. */
    struct buffer side_stats;   /* For the manifests of a split: one after another. */
    struct sightings sightings; /* Of a pass for identities. */
    size_t kept;
    uint64_t waste; /* The batch's swollen bytes, if none of its records decodes. */
    bool is_void;   /* The batch was a guess, and does not stand. */
    /* For --resume. The first is 0 if the batch is not to be kept in the trail. */
    uint64_t key;
    bool is_recalled;
};

/* One worker's. Starts as zeros, but for `compute`. */
struct examiner {
    struct compute compute;
    struct buffer faults, message;
    bool wants_identities, wants_findings, wants_rejects;
    /* Of the batch at hand, if there is a curator that has decided. */
    const struct curator *curator;
    struct buffer marks, presets;
};

/* Leaves the records' faults in the examiner.
 * `earlier` holds findings that come before the account's. Returns false without memory. */
bool examine_batch(struct examiner *examiner, const struct sv_options *options,
                   const struct account *account, const struct tally *earlier,
                   const struct batch *batch, struct harvest *harvest);

/* Counts only the record at `index`, or past the batch's records its damage. */
bool examine_one(struct examiner *examiner, const struct sv_options *options,
                 const struct account *account, const struct batch *batch, size_t index,
                 struct harvest *harvest);

/* Checks the batch again for each side of a split, to count what that keeps. It comes last, as it
 * may spoil what a conversion needs. Returns false without memory. */
bool examine_sides(struct examiner *examiner, const struct sv_options *options,
                   const struct account *account, const struct batch *batch,
                   struct harvest *harvest);

void examiner_free(struct examiner *examiner);
/* Empties it, but for the key. */
void harvest_reset(struct harvest *harvest);
void harvest_free(struct harvest *harvest);

#endif
