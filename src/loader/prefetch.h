/* The workers of one epoch, which read windows and pack batches ahead of the consumer. */
#ifndef SRC_LOADER_PREFETCH_H
#define SRC_LOADER_PREFETCH_H

#include <pthread.h>

#include "src/loader/packer.h"

enum {
    OPEN_WINDOWS = 3,
    MAX_LOADER_THREADS = 16,
    MAX_BATCHES_AHEAD = 2 * MAX_LOADER_THREADS,
};

struct window_place {
    struct shuffle_window window;
    size_t tasks_taken, tasks_done;
    uint64_t batches_left; /* 0 when it is free. */
};

/* Starts as zeros, but for the first five. */
struct prefetch {
    const char *folder;
    const struct course *course;
    struct packer model;
    unsigned thread_count;
    size_t depth; /* How many batches may be under way or ready. */

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_batch;
    pthread_t threads[MAX_LOADER_THREADS];
    unsigned started;
    bool stops;
    struct window_place places[OPEN_WINDOWS];
    uint64_t windows_begun, batches_begun, batches_given;
    sv_batch *ready[MAX_BATCHES_AHEAD];
    /* The batches before this one are still given. */
    uint64_t first_failed;
    struct error failure;
};

bool prefetch_start(struct prefetch *prefetch, struct error *err);

enum prefetch_outcome {
    PREFETCH_GIVES, /* NULL at the end. */
    PREFETCH_IS_LATE,
    PREFETCH_HAS_FAILED,
};

/* Waits a few hundredths of a second at most. */
enum prefetch_outcome prefetch_next(struct prefetch *prefetch, sv_batch **batch, struct error *err);
/* Does nothing unless it has started. Keeps the windows' memory for another start. */
void prefetch_stop(struct prefetch *prefetch);
void prefetch_free(struct prefetch *prefetch);

#endif
