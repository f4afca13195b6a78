/* Checks one batch, and sorts its records into kept and dropped. */
#ifndef SRC_ENGINE_EXAMINE_H
#define SRC_ENGINE_EXAMINE_H

#include "src/engine/ledger.h"

/* What a batch yields. Starts as zeros, and is reused from batch to batch. */
struct harvest {
    struct tally tally;
    struct buffer stats;
    struct buffer lines;   /* For --findings. */
    struct buffer rejects; /* For --rejects: whole records, */
    struct buffer torn;    /* and part of one. */
    struct buffer output;  /* The kept records, encoded. */
    size_t kept;
};

/* One worker's. Starts as zeros, but for `compute`. */
struct examiner {
    struct compute compute;
    struct buffer faults, message;
};

/* Moves the kept records to the front of the batch if the account has a target.
 * `earlier` holds findings that come before the account's. Returns false without memory. */
bool examine_batch(struct examiner *examiner, const struct sv_options *options,
                   const struct account *account, const struct tally *earlier,
                   const struct batch *batch, struct harvest *harvest);

void examiner_free(struct examiner *examiner);
void harvest_free(struct harvest *harvest);

#endif
