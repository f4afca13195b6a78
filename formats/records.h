/* A batch's records as they lie in memory. Formats see them together, as a position may need the
 * game before it. */
#ifndef FORMATS_RECORDS_H
#define FORMATS_RECORDS_H

#include "base/bytes.h"

/* What one worker keeps from batch to batch for formats that decode while they read. Starts as
 * zeros. */
struct workspace {
    void *state;
    void (*free)(void *state);
};

struct records {
    const uint8_t *bytes;
    size_t count;
    size_t size;                  /* Of each, unless there are `starts`. */
    const uint32_t *starts;       /* Or NULL. Where each begins, and then where the last ends. */
    void *decoded;                /* The workspace's state, if the reader has filled it. */
    const uint8_t *const *ragged; /* Of rows from shards: the block's other tensors, in order. */
};

/* `index` may be the count. */
static inline size_t record_start(const struct records *records, size_t index)
{
    return records->starts ? records->starts[index] : index * records->size;
}

static inline const uint8_t *record_at(const struct records *records, size_t index)
{
    return records->bytes + record_start(records, index);
}

static inline size_t records_size(const struct records *records, size_t first, size_t count)
{
    return record_start(records, first + count) - record_start(records, first);
}

#endif
