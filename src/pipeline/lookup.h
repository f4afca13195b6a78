/* Finds one record and checks it, for `show` or for a picture on the HTML page. */
#ifndef SRC_PIPELINE_LOOKUP_H
#define SRC_PIPELINE_LOOKUP_H

#include "src/pipeline/check_batch.h"

struct record_search {
    struct job *job;
    uint64_t record;
    const char *split; /* The split that numbers the record, or NULL. */
    bool is_for_page;

    struct input_result input_result;
    struct batch_result batch_result;
    uint64_t offset;
    json_t *values; /* Empty for a record that is lost to damage. */
};

/* Set `job` and the search's `record`, and zero the rest. */
struct lookup {
    struct job job;
    struct input_list inputs;
    struct record_search search;
};

/* On failure the reason is in the job. */
bool lookup_run(struct lookup *lookup);
void lookup_free(struct lookup *lookup);

/* Reads a record again after a pass. `thumbnail` gets NULL if the record has no picture. */
bool fetch_thumbnail(struct job *job, const struct record_place *place, json_t **thumbnail,
                     struct error *err);

#endif
