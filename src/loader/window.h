/* A window holds the blocks that a range of batches takes its records from. The blocks are verified
 * as they are read. */
#ifndef SRC_LOADER_WINDOW_H
#define SRC_LOADER_WINDOW_H

#include "formats/shards/tensor_batch.h"
#include "src/loader/epoch_plan.h"

/* A range of consecutive rows in one of a window's blocks. */
struct pick {
    uint32_t block;
    uint16_t row, count;
};

/* The bytes of one block. Consecutive windows share a block that lies in both. */
struct held_block {
    struct buffer bytes;
    size_t users;
    struct held_block *next_idle;
    size_t starts[]; /* The offset of each tensor in `bytes`. */
};

/* Zero this once, and then reuse it for one window after another. */
struct shuffle_window {
    const struct epoch_plan *plan;
    uint64_t start, records; /* The window's range in the epoch's sequence. */
    const struct shard_block *blocks;
    size_t block_count;
    struct buffer held;      /* A pointer to a held_block for each block. */
    bool shares_first_block; /* An earlier window reads that block. */
    struct buffer order;     /* When shuffling, this has one pick for each record. */
};

/* Prepares window `number` of the epoch, but reads nothing yet. Returns false if memory runs
 * out. `before` is the window before it, or NULL for the first. That window's tasks must be done
 * before this one is used. `idle` lists the blocks that no window holds. */
bool window_begin(struct shuffle_window *window, const struct epoch_plan *plan, uint64_t number,
                  const struct shuffle_window *before, struct held_block **idle);
/* Filling a window takes one task for each block that it reads, and one for the shuffle. window_do
 * runs a task, and different tasks may run at the same time, each with its own `scratch`. */
static inline size_t window_tasks(const struct shuffle_window *window)
{
    return window->block_count - window->shares_first_block + window->plan->shuffles;
}
bool window_do(struct shuffle_window *window, size_t task, struct buffer *scratch,
               struct error *err);

/* Lists the picks of one of the epoch's batches, and lays out its tensors. All tasks must be done.
 * Returns false if memory runs out. */
bool window_pick(const struct shuffle_window *window, uint64_t batch, struct buffer *picks,
                 struct tensor_batch *tensor_batch);
void window_gather(const struct shuffle_window *window, const struct buffer *picks,
                   const struct tensor_batch *tensor_batch, uint8_t *bytes);
/* Returns the block that a batch's row comes from, and writes the row's index in its shard to
 * `record`. */
const struct shard_block *window_locate(const struct shuffle_window *window,
                                        const struct buffer *picks, size_t row, uint64_t *record);
/* Frees the idle blocks too. */
void window_free(struct shuffle_window *window, struct held_block **idle);

#endif
