/* What a part hands to merge: the "part" of its report, and the same in its shard folder. */
#ifndef SRC_COMMANDS_PART_H
#define SRC_COMMANDS_PART_H

#include "src/pipeline/run.h"

/* Comes after the ledger's conclusion, and before the outputs are finished. Does nothing in a run
 * that is no part. */
bool part_finish(struct run *run, struct error *err);

/* What holds for the whole run, but for the last two. */
struct part_state {
    enum {
        PART_CHECKS,
        PART_CLEANS,
        PART_CONVERTS,
    } command;
    enum purpose purpose;
    struct buffer arguments;
    uint64_t all_inputs, left_out;
    struct buffer scoped_findings; /* The survey's. */
    struct buffer class_names;     /* Unless the census found them. */
    bool classes_are_named_by_option;
    void *prescan[FAMILY_COUNT];

    uint64_t first_input;
    void *checked[FAMILY_COUNT]; /* Of the inputs whose entries have no statistics. */
};

/* Starts as zeros. */
struct part {
    json_t *document; /* It holds the next four. */
    json_t *fingerprint, *options, *policies, *entries;
    json_t *sum;
    uint64_t index, count;
    struct part_state state;
    bool is_folder;
};

/* From a report or a shard folder. Free it either way. */
bool part_read(const char *path, struct part *part, struct error *err);
void part_free(struct part *part);

#endif
