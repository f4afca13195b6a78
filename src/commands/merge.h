/* One run of merge: it replays the parts' journals, and so ends as a single run would have. */
#ifndef SRC_COMMANDS_MERGE_H
#define SRC_COMMANDS_MERGE_H

#include "src/commands/part.h"

/* Starts as zeros, but for the run's job. That then becomes the job which the parts shared. */
struct merge {
    struct run run;
    struct part first;
    struct buffer parts; /* Of struct joined_part, in order. */
    sv_options *parts_options;
    struct sv_options options; /* Those and the caller's together; it owns only `given`. */
};

/* With SV_ERROR the reason is in the job. */
sv_status merge_run(struct merge *merge);
void merge_free(struct merge *merge);

#endif
