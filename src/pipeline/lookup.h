/* Finds one record and checks it, for `show`. */
#ifndef SRC_PIPELINE_LOOKUP_H
#define SRC_PIPELINE_LOOKUP_H

#include "src/pipeline/check_batch.h"

/* Set `job` and `record`, and zero the rest. */
struct lookup {
    struct job job;
    uint64_t record;

    struct input_list inputs;
    struct input_result input_result;
    struct batch_result batch_result;
    const char *split; /* The split that numbers the record, or NULL. */
    uint64_t offset;
    json_t *values; /* Empty for a record that is lost to damage. */
};

/* On failure the reason is in the job. */
bool lookup_run(struct lookup *lookup);
void lookup_free(struct lookup *lookup);

#endif
