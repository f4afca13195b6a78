/* What api.c shares with batch_guard.c, which implements the sv_guard functions. */
#ifndef SRC_COMMANDS_BATCH_GUARD_H
#define SRC_COMMANDS_BATCH_GUARD_H

#include "formats/arrays/npy/gpu_memory.h"
#include "src/commands/run.h"

/* If `guard` is not NULL, the arrays are one of its batches. */
sv_report *check_memory(const struct memory_input *memory, const sv_options *options,
                        struct sv_guard *guard);
/* Learns from a batch that has passed. On failure the job is stopped. */
bool guard_learn(struct sv_guard *guard, struct run *run);

#endif
