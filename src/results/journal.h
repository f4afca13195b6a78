/* A part's accounts as they are stored, one entry an input, and their replay into merge's ledger.
 */
#ifndef SRC_RESULTS_JOURNAL_H
#define SRC_RESULTS_JOURNAL_H

#include "formats/common/saved_state.h"
#include "src/results/run_result.h"

/* Of a buffer of remarks, and of the families' statistics, each of which may be NULL. */
extern const struct coding as_scoped_findings, as_totals;

/* Whether only merge can judge the input as a whole. Its entry then has its statistics. */
bool journal_defers(const struct input_result *input_result);
/* Comes before the ledger takes the account's tally and remarks. `loss` is the note that the input
 * has added to its losses, or NULL. Returns false without memory. */
bool journal_add(struct run_result *run_result, const struct input_result *input_result,
                 const struct job *job, const char *loss);

/* Starts as zeros, but for the first three. */
struct replay {
    struct run_result *run_result;
    struct input_list *inputs; /* With room for all, as findings point into it. */
    const struct job *job;
    struct input_result input_result; /* Of an input whose end has not come, */
    uint64_t offset;                  /* and where it goes on; or 0. */
    uint64_t good_records;            /* Of all entries so far. */
};

/* Returns false if the entry makes no sense here, or without memory. */
bool journal_replay(struct replay *replay, const json_t *saved, const json_t *policies);

#endif
