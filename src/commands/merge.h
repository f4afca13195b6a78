/* The merge command. It replays the parts' journals, to reach the result of a single run. */
#ifndef SRC_COMMANDS_MERGE_H
#define SRC_COMMANDS_MERGE_H

#include "src/commands/part.h"
#include "src/pipeline/run.h"

/* Set the run's job, and zero the rest. Merging turns it into the job that the parts shared. */
struct merge {
    struct run run;
    struct part first;
    struct buffer parts; /* A struct joined_part for each part, in order. */
    sv_options *parts_options;
    struct sv_options options; /* The parts' and the caller's options. It owns only `given`. */
};

/* With SV_ERROR the reason is in the job. */
sv_status merge_run(struct merge *merge);
void merge_free(struct merge *merge);

/* shard_join.c joins the parts' shard folders into one folder, or one for each split. */
struct joined_part {
    const char *path;
    json_t *sum;      /* The checksum of its state, which its manifests repeat. */
    uint64_t records; /* How many records it wrote. */
};

/* Call this after destination_start and verdict_decide. It fills the staged destination. */
bool shards_join(struct run *run, const struct buffer *parts, struct error *err);

#endif
