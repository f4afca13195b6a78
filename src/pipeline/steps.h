/* What is done to each batch and each input. The pipeline decides when, and on which thread. */
#ifndef SRC_PIPELINE_STEPS_H
#define SRC_PIPELINE_STEPS_H

#include "src/pipeline/run.h"

/* A batch of this size stays in a core's own cache from reading to checking. */
#define CPU_BATCH_SIZE (512 * KIB)

/* The buffers that one worker reuses from batch to batch. */
struct worker_state {
    struct batch_checker checker;
    struct encoder encoder;
    struct worker_gpu gpu_state;
    uint8_t *bytes;
    struct buffer scratch, originals;
    struct batch_sums sums;
    struct workspace workspace;
};

/* Returns false if out of memory. Close the state even then. */
bool worker_state_open(struct worker_state *worker, const struct run *run);
void worker_state_close(struct worker_state *worker);

static inline bool run_has_decisions(const struct run *run)
{
    return run->selector && run->selector->stage == SELECTOR_HAS_DECIDED;
}

/* Returns the format in which the input is written, or NULL if it is not written. */
const struct format *target_of(const struct run *run, const struct input *input);
/* Claims the input's next batch. The first call for an input also opens it. */
bool claim_batch(struct run *run, struct input_result *input_result, struct batch *batch,
                 struct error *err);
void close_input_result(struct input_result *input_result);
struct batch empty_batch(struct run *run, struct worker_state *worker);
/* `ordinal` counts the input's earlier batches that were not discarded. */
bool fetch_batch(const struct run *run, const struct input_result *input_result, uint64_t ordinal,
                 struct batch *batch, struct batch_result *result, struct error *err);
/* Checks, hashes and encodes a fetched batch. `records_before` is used only with a selector. */
bool work_on_batch(struct run *run, struct worker_state *worker,
                   const struct input_result *input_result, const struct batch *batch,
                   uint64_t records_before, struct batch_result *result, struct error *err);

/* True if the batch can be committed only after all earlier inputs. */
bool batch_result_needs_order(const struct batch_result *result);
bool commit_batch(struct run *run, struct input_result *input_result,
                  const struct batch_result *result, struct error *err);
/* `whole_records` is used only with a selector. */
bool commit_input(struct run *run, struct input_result *input_result, uint64_t whole_records,
                  struct error *err);

#endif
