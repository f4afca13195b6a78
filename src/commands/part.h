/* Saves and loads what a --part run passes to merge. It is the "part" key of the JSON report, and
 * also a file in the part's shard folder. */
#ifndef SRC_COMMANDS_PART_H
#define SRC_COMMANDS_PART_H

#include "src/pipeline/run.h"

/* Call this after the verdict and before outputs_finish. Without --part it does nothing. */
bool part_finish(struct run *run, struct error *err);

/* All members but the last two are the same in every part. */
struct part_state {
    enum {
        PART_CHECKS,
        PART_CLEANS,
        PART_CONVERTS,
    } command;
    enum purpose purpose;
    struct buffer arguments;
    uint64_t all_inputs, left_out;
    struct description description;
    struct buffer notices;     /* The notes that discovery made. */
    struct buffer class_names; /* Empty if the prescan found them. */
    bool classes_are_named_by_option;
    void *prescan[FAMILY_COUNT];

    uint64_t first_input;
    void *checked[FAMILY_COUNT]; /* The summed statistics of the entries that store none. */
};

/* Start with a zeroed struct. */
struct part {
    json_t *document; /* It owns the next four. */
    json_t *fingerprint, *options, *policies, *entries;
    json_t *sum;
    uint64_t index, count;
    struct part_state state;
    bool is_folder;
};

/* Reads a report or a shard folder. Free the part even if this fails. */
bool part_read(const char *path, struct part *part, struct error *err);
void part_free(struct part *part);

/* partition.c works out which bytes of the inputs belong to the part that --part names. This
 * function fails if the job is a part, and has an option that needs the whole dataset. */
bool part_suits_options(const struct job *job, struct error *err);

/* Reduces the run's inputs to this part's. Call it after all steps that need the whole dataset.
 * Without --part it does nothing. */
bool take_partition(struct run *run, struct error *err);

#endif
