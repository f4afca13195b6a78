/* Refuses outputs that would overwrite an input or each other. */
#ifndef SRC_OUTPUT_GUARD_H
#define SRC_OUTPUT_GUARD_H

#include "src/discover/input.h"
#include "src/output/staging.h"

/* Returns the input that has this file's device and inode, or NULL. */
const struct input *find_input_by_inode(const struct input_list *inputs, const struct stat *file);

/* Fails if `file`, which messages call `name`, is an input. */
bool guard_file(const char *name, const struct stat *file, const struct input_list *inputs,
                struct error *err);
/* Fails if the target lies in a folder that the job reads, where a later run would read it too. */
bool guard_input_folders(const struct staging *staging, const struct job *job, struct error *err);
/* Fails if replacing the target, or clearing its staging folder, would delete an input. */
bool guard_inputs(const struct staging *staging, const struct input_list *inputs,
                  struct error *err);
/* Fails if the target is one of the job's arguments, or would replace what an option names. */
bool guard_named_paths(const struct staging *staging, const struct job *job, struct error *err);
/* Fails if `inner` lies within the target or the staging folder of `outer`. */
bool guard_apart(const struct staging *inner, const struct staging *outer, struct error *err);

#endif
