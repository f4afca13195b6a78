/* Runs the worker threads of one epoch, which read windows and pack batches ahead of the
 * consumer. */
#ifndef SRC_LOADER_PREFETCH_H
#define SRC_LOADER_PREFETCH_H

#include <pthread.h>

#include "src/loader/packer.h"

enum {
    OPEN_WINDOWS = 3,
    MAX_LOADER_THREADS = 16,
    MAX_BATCHES_AHEAD = 2 * MAX_LOADER_THREADS,
};

struct window_slot {
    struct shuffle_window window;
    size_t tasks_taken, tasks_done;
    uint64_t batches_left; /* 0 when the slot is free. */
};

/* Set the first five members, and zero the rest. */
struct prefetch {
    const struct epoch_plan *plan;
    struct packer packer_template;
    unsigned thread_count;
    size_t depth; /* The number of batches that may be in progress or ready. */
    /* A thread that waits is woken only for this many batches, because waking it costs more than
     * packing a small batch. It is at most half of `depth`. */
    size_t batches_per_wake;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_batch;
    pthread_t threads[MAX_LOADER_THREADS];
    unsigned started;
    bool stops;
    struct window_slot slots[OPEN_WINDOWS];
    struct held_block *idle_blocks;
    uint64_t first_batch;
    /* These count from the start of the epoch, and not from `first_batch`. */
    uint64_t windows_begun, batches_begun, batches_given;
    sv_batch *ready[MAX_BATCHES_AHEAD];
    /* The first batch that failed. Earlier batches are still delivered. */
    uint64_t first_failed;
    struct error failure;
};

/* Divides the loader's memory: half for the windows, and half for the batches made ahead. It sets
 * the plan's window size and the prefetch depth, and may reduce the number of threads. `memory` is
 * 0 unless the user chose it. The size of a shuffled window, and so the order of the records,
 * depends on `memory` and the batch size, but not on the threads or the device. */
bool divide_memory(uint64_t memory, struct epoch_plan *plan, struct prefetch *prefetch,
                   struct error *err);

bool prefetch_start(struct prefetch *prefetch, uint64_t first_batch, struct error *err);

enum prefetch_outcome {
    PREFETCH_GIVES, /* The batch is NULL at the end of the epoch. */
    PREFETCH_IS_LATE,
    PREFETCH_HAS_FAILED,
};

/* Gets the next batch. It returns PREFETCH_IS_LATE if none is ready within a few hundredths of a
 * second. */
enum prefetch_outcome prefetch_next(struct prefetch *prefetch, sv_batch **batch, struct error *err);
/* Stops the workers, if any are running. The windows' memory is kept for the next start. */
void prefetch_stop(struct prefetch *prefetch);
void prefetch_free(struct prefetch *prefetch);

#endif
