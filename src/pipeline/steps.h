/* What is done to each batch and each input. The pipeline decides when, and on which thread. */
#ifndef SRC_PIPELINE_STEPS_H
#define SRC_PIPELINE_STEPS_H

#include "src/pipeline/run.h"

/* Stays in a core's own cache from reading to checking. */
#define CPU_BATCH_SIZE (512 * KIB)

/* All that one worker keeps from batch to batch. */
struct station {
    struct examiner examiner;
    struct encoder encoder;
    struct device_seat seat;
    uint8_t *bytes;
    struct buffer scratch;
    struct workspace workspace;
};

/* Returns false without memory. Close it either way. */
bool station_open(struct station *station, const struct run *run);
void station_close(struct station *station);

static inline bool run_has_marks(const struct run *run)
{
    return run->curator && run->curator->stage == CURATOR_HAS_DECIDED;
}

/* NULL when nothing of the input is written. */
const struct format *target_of(const struct run *run, const struct input *input);
bool open_account(struct run *run, struct account *account, struct error *err);
struct batch empty_batch(struct run *run, struct station *station);
/* `ordinal` counts the input's batches that come before it and stand. */
bool fetch_batch(const struct run *run, const struct account *account, uint64_t ordinal,
                 struct batch *batch, struct harvest *harvest, struct error *err);
/* The batch has been fetched. `records_before` counts only with marks. */
bool work_on_batch(struct run *run, struct station *station, const struct account *account,
                   const struct batch *batch, uint64_t records_before, struct harvest *harvest,
                   struct error *err);

/* Whether it must wait for all earlier inputs. */
bool harvest_needs_order(const struct harvest *harvest);
bool commit_batch(struct run *run, struct account *account, const struct harvest *harvest,
                  struct error *err);
/* `whole_records` counts only with marks. */
bool commit_input(struct run *run, struct account *account, uint64_t whole_records,
                  struct error *err);

#endif
