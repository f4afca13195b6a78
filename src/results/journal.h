/* A --part run stores each input's result as an entry of a journal, and merge replays those. */
#ifndef SRC_RESULTS_JOURNAL_H
#define SRC_RESULTS_JOURNAL_H

#include "formats/common/saved_state.h"
#include "src/results/run_result.h"

/* The codings of a buffer of notices, and of an array of statistics by family. */
extern const struct coding as_notices, as_totals;

/* True if the whole-input checks must wait for merge. The entry then stores the statistics. */
bool journal_defers(const struct input_result *result);
/* Call this before the run's result takes over the input's results and notices. `loss` is the note
 * on what converting the input loses, or NULL. Returns false if out of memory. */
bool journal_add(struct run_result *total, const struct input_result *result, const struct job *job,
                 const char *loss);

/* Set the first three members, and zero the rest. */
struct replay {
    struct run_result *total;
    struct input_list *inputs; /* It must have room for all inputs, as findings point into it. */
    const struct job *job;
    struct input_result result; /* The input that continues in the next part. */
    uint64_t offset;            /* The byte at which it continues, or 0. */
    uint64_t good_records;      /* The sum over all entries so far. */
};

/* Returns false if the entry is invalid or out of sequence, or if memory runs out. */
bool journal_replay(struct replay *replay, const json_t *saved, const json_t *policies);

#endif
