/* What is done to each batch and each input. The pipeline decides when, and on which thread. */
#ifndef SRC_PIPELINE_STEPS_H
#define SRC_PIPELINE_STEPS_H

#include "src/pipeline/run.h"

/* Stays in a core's own cache from reading to checking. */
#define CPU_BATCH_SIZE (512 * KIB)

/* All that one worker keeps from batch to batch. */
struct worker_state {
    struct batch_checker batch_checker;
    struct encoder encoder;
    struct device_seat seat;
    uint8_t *bytes;
    struct buffer scratch;
    struct workspace workspace;
};

/* Returns false without memory. Close it either way. */
bool worker_state_open(struct worker_state *worker_state, const struct run *run);
void worker_state_close(struct worker_state *worker_state);

static inline bool run_has_decisions(const struct run *run)
{
    return run->selector && run->selector->stage == SELECTOR_HAS_DECIDED;
}

/* NULL when nothing of the input is written. */
const struct format *target_of(const struct run *run, const struct input *input);
bool open_input_result(struct run *run, struct input_result *input_result, struct error *err);
struct batch empty_batch(struct run *run, struct worker_state *worker_state);
/* `ordinal` counts the input's batches that come before it and stand. */
bool fetch_batch(const struct run *run, const struct input_result *input_result, uint64_t ordinal,
                 struct batch *batch, struct batch_result *batch_result, struct error *err);
/* The batch has been fetched. `records_before` counts only with marks. */
bool work_on_batch(struct run *run, struct worker_state *worker_state,
                   const struct input_result *input_result, const struct batch *batch,
                   uint64_t records_before, struct batch_result *batch_result, struct error *err);

/* Whether it must wait for all earlier inputs. */
bool batch_result_needs_order(const struct batch_result *batch_result);
bool commit_batch(struct run *run, struct input_result *input_result,
                  const struct batch_result *batch_result, struct error *err);
/* `whole_records` counts only with marks. */
bool commit_input(struct run *run, struct input_result *input_result, uint64_t whole_records,
                  struct error *err);

#endif
