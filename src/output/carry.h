/* Copies the files that belong to a dataset, and that no writer writes, into the mirror of `clean`:
 * the images of a table, sidecars, lists of names, and documents such as licences. */
#ifndef SRC_OUTPUT_CARRY_H
#define SRC_OUTPUT_CARRY_H

#include "src/discover/input.h"
#include "src/output/file_sink.h"
#include "src/output/plan.h"

static inline bool writes_whole_dataset(const struct plan *plan, const struct job *job)
{
    return plan->kind == TO_MIRROR && job->command == COMMAND_CLEAN;
}

/* Call it when all records have been written to the sink. */
bool carry_files(struct file_sink *sink, const struct input_list *inputs, const struct job *job,
                 struct error *err);

/* Prints a sentence that names the files which the mirror will lack, if there are any. */
void print_left_behind(struct buffer *out, const struct input_list *inputs);

#endif
