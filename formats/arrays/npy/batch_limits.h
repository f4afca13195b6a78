/* A prefilter for batches in memory. From a batch that has passed the whole check, it learns what
 * the rules demand of each array's values. It passes a later batch only if that has the same types
 * and shapes, and values within those limits. The whole check judges every other batch. */
#ifndef FORMATS_ARRAYS_NPY_BATCH_LIMITS_H
#define FORMATS_ARRAYS_NPY_BATCH_LIMITS_H

#include "formats/arrays/npy/gpu_memory.h"

/* `limits` starts as zeros, and is empty after a failure. The reader is one of memory_format. */
bool batch_limits_learn(struct buffer *limits, const struct reader *reader);
bool batch_limits_pass(const struct buffer *limits, const struct memory_input *input,
                       struct gpu_scan *scan);
/* Says how the names, types or shapes differ from the learned ones, and returns false if they do
 * not. An array may change its shape if --expect states one. */
bool batch_limits_find_change(const struct buffer *limits, const struct memory_input *input,
                              struct error *change);

#endif
