/* The verified blocks that some batches are drawn from. */
#ifndef SRC_LOADER_WINDOW_H
#define SRC_LOADER_WINDOW_H

#include "formats/shards/tensor_batch.h"
#include "src/loader/course.h"

/* Some neighbouring rows of one of a window's blocks. */
struct pick {
    uint32_t block;
    uint16_t row, count;
};

/* Starts as zeros, and is reused. */
struct shuffle_window {
    const struct course *course;
    uint64_t start, records; /* The start is in the line. */
    const struct shard_block *blocks;
    size_t block_count;
    struct buffer contents; /* A buffer for each block. */
    struct buffer starts;   /* Where each tensor lies in each of those. */
    struct buffer order;    /* When shuffled: a pick for each record. */
};

/* Reads nothing. Returns false without memory. */
bool window_begin(struct shuffle_window *window, const struct course *course, uint64_t number);
/* Its tasks are the reading of each block and the shuffle. They may run at the same time. */
static inline size_t window_tasks(const struct shuffle_window *window)
{
    return window->block_count + window->course->shuffles;
}
bool window_do(struct shuffle_window *window, size_t task, const char *folder, struct error *err);

/* Once all tasks are done. Lists the picks of one of the epoch's batches, and lays out its tensors.
 * Returns false without memory. */
bool window_pick(const struct shuffle_window *window, uint64_t batch, struct buffer *picks,
                 struct tensor_batch *tensor_batch);
void window_gather(const struct shuffle_window *window, const struct buffer *picks,
                   const struct tensor_batch *tensor_batch, uint8_t *bytes);
/* Gives the shard and the record in it that a batch's row comes from. */
const struct shard_entry *window_locate(const struct shuffle_window *window,
                                        const struct buffer *picks, size_t row, uint64_t *record);
void window_free(struct shuffle_window *window);

#endif
