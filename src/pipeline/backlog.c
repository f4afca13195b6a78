#include "src/pipeline/backlog.h"

#define MAX_SIZE (4 * GIB)
#define MAX_MEMORY (64 * MIB)

/* Returns one of the buffers that hold a result's large parts. */
static struct buffer *stored_buffer(struct batch_result *result, size_t index)
{
    struct buffer *const buffers[STORED_BUFFERS] = {
        &result->output,
        &result->lines,
        &result->rejects,
        &result->checkpoint,
        &result->record_hashes.hashes,
        &result->record_hashes.flags,
        &result->record_hashes.names,
        &result->targets,
    };
    return buffers[index];
}

/* Output waits on the disk that is about to get it, as the temporary folder may be small. */
static const char *folder_of(const struct run *run)
{
    return run->outputs.has_destination && run->pass->outputs
               ? run->outputs.destination.stagings->folder
               : run->job.options->temp_dir;
}

/* The spool's own message recommends --temp-dir, which does not help on the output's disk. */
static bool fail_to_store(const struct backlog *backlog, struct error *err)
{
    return backlog->spool.folder != backlog->run->job.options->temp_dir &&
           fail_errno(err, "%s: cannot write", backlog->run->outputs.destination.stagings->name);
}

bool backlog_has_room(const struct backlog *backlog)
{
    return backlog->size < MAX_SIZE && backlog->memory < MAX_MEMORY;
}

struct waiting_batch *backlog_add(struct backlog *backlog, struct waiting_list *list,
                                  struct batch_result *result, struct error *err)
{
    uint64_t size = 0;
    for (size_t i = 0; i < STORED_BUFFERS; i++)
        size += stored_buffer(result, i)->size;
    const uint64_t start = backlog->spool.size;
    backlog->spool.folder = folder_of(backlog->run);
    if (!spool_reserve(&backlog->spool, size, err) && !fail_to_store(backlog, err))
        return NULL;
    struct waiting_batch *batch = malloc(sizeof *batch);
    if (!batch) {
        error_set(err, "out of memory");
        return NULL;
    }
    *batch = (struct waiting_batch){.result = *result,
                                    .start = start,
                                    .size = size,
                                    .memory = sizeof *batch + result->stats.capacity +
                                              result->side_stats.capacity + result->torn.capacity +
                                              result->results.findings.capacity};
    *result = (struct batch_result){0};
    for (size_t i = 0; i < STORED_BUFFERS; i++) {
        batch->sizes[i] = stored_buffer(&batch->result, i)->size;
        buffer_hand_over(stored_buffer(&batch->result, i), stored_buffer(result, i));
    }
    *(list->first ? &list->last->next : &list->first) = batch;
    list->last = batch;
    backlog->size += size;
    backlog->memory += batch->memory;
    return batch;
}

bool backlog_store(const struct backlog *backlog, const struct waiting_batch *batch,
                   struct batch_result *result, struct error *err)
{
    uint64_t at = batch->start;
    for (size_t i = 0; i < STORED_BUFFERS; at += batch->sizes[i++]) {
        if (!spool_overwrite(&backlog->spool, at, stored_buffer(result, i)->data, batch->sizes[i],
                             err))
            return fail_to_store(backlog, err);
    }
    return true;
}

struct waiting_batch *backlog_next_to_load(struct backlog *backlog, const struct waiting_list *list,
                                           unsigned most, struct waiting_batch **spare)
{
    /* Batches are loaded in order, so the first ones are those that are loaded already. */
    struct waiting_batch *batch = list->first;
    for (unsigned i = 0; batch && i < backlog->loaded; i++)
        batch = batch->next;
    if (!batch || batch->state != BATCH_STORED || backlog->loaded >= most)
        return NULL;
    batch->state = BATCH_IN_TRANSFER;
    backlog->loaded++;
    *spare = backlog->committed;
    if (*spare) {
        backlog->committed = (*spare)->next;
        (*spare)->next = NULL;
    }
    return batch;
}

bool backlog_load(const struct backlog *backlog, struct waiting_batch *batch,
                  struct waiting_batch *spare, struct error *err)
{
    if (spare)
        task_pool_reach(backlog->run->job.tasks, spare->last_task);
    for (size_t i = 0; spare && i < STORED_BUFFERS; i++)
        buffer_hand_over(stored_buffer(&spare->result, i), stored_buffer(&batch->result, i));
    waiting_batches_free(spare);
    uint64_t at = batch->start;
    for (size_t i = 0; i < STORED_BUFFERS; at += batch->sizes[i++]) {
        void *bytes = buffer_reuse(stored_buffer(&batch->result, i), batch->sizes[i]);
        if (!(bytes || fail_memory(err)) ||
            !spool_read(&backlog->spool, at, bytes, batch->sizes[i], err))
            return false;
    }
    spool_release(&backlog->spool, batch->start, batch->size);
    return true;
}

void backlog_remove(struct backlog *backlog, struct waiting_list *list, uint64_t last_task)
{
    struct waiting_batch *batch = list->first;
    list->first = batch->next;
    batch->next = backlog->committed;
    batch->last_task = last_task;
    backlog->committed = batch;
    backlog->loaded--;
    backlog->size -= batch->size;
    backlog->memory -= batch->memory;
}

void waiting_batches_free(struct waiting_batch *first)
{
    while (first) {
        struct waiting_batch *next = first->next;
        batch_result_free(&first->result);
        free(first);
        first = next;
    }
}

void backlog_free(struct backlog *backlog)
{
    waiting_batches_free(backlog->committed);
    spool_close(&backlog->spool);
}
