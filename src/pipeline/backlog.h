/* Keeps the results of batches in a temporary file until their input's turn comes. One thread at a
 * time decompresses a file, so the other workers go on to later files, whose output has to wait. */
#ifndef SRC_PIPELINE_BACKLOG_H
#define SRC_PIPELINE_BACKLOG_H

#include "src/pipeline/run.h"

enum {
    STORED_BUFFERS = 8,
};

struct waiting_batch {
    struct waiting_batch *next;
    struct batch_result result;
    enum {
        BATCH_IN_TRANSFER,
        BATCH_STORED,
        BATCH_LOADED,
    } state;
    uint64_t start, size, memory;
    size_t sizes[STORED_BUFFERS];
    uint64_t last_task; /* Once it is committed, tasks up to this number may still read it. */
};

/* One input's waiting batches, in order. It starts as zeros. */
struct waiting_list {
    struct waiting_batch *first, *last;
};

/* Set the run, and zero the rest. */
struct backlog {
    struct run *run;
    struct spool spool;
    uint64_t size, memory;
    unsigned loaded;
    struct waiting_batch *committed;
};

/* The caller holds the pipeline's lock for these. */

bool backlog_has_room(const struct backlog *backlog);
/* Takes over the result, apart from the buffers that backlog_store writes. Returns NULL if the job
 * must stop. */
struct waiting_batch *backlog_add(struct backlog *backlog, struct waiting_list *list,
                                  struct batch_result *result, struct error *err);
/* Returns the next batch to load, unless `most` are loaded already. `spare` gets a committed batch,
 * or NULL. */
struct waiting_batch *backlog_next_to_load(struct backlog *backlog, const struct waiting_list *list,
                                           unsigned most, struct waiting_batch **spare);
/* Removes the list's first batch, which has been committed. */
void backlog_remove(struct backlog *backlog, struct waiting_list *list, uint64_t last_task);

/* Any thread may call these two without the lock. The caller then sets the batch's state. */

bool backlog_store(const struct backlog *backlog, const struct waiting_batch *batch,
                   struct batch_result *result, struct error *err);
/* Frees `spare`, and reuses its buffers. */
bool backlog_load(const struct backlog *backlog, struct waiting_batch *batch,
                  struct waiting_batch *spare, struct error *err);

void waiting_batches_free(struct waiting_batch *first);
void backlog_free(struct backlog *backlog);

#endif
