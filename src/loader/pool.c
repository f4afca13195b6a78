#include "src/loader/pool.h"

#include <unistd.h>

#include "src/job/gpu_threads.h"
#include "src/job/thread_pool.h"
#include "src/loader/host_memory.h"

struct pool {
    pthread_mutex_t lock;
    pid_t process;
    int device;
    bool is_ragged;
    size_t users; /* Counts the loader, and each batch that is in use. */
    bool is_closed;
    sv_batch *idle;    /* The most recently released batch comes first. */
    sv_batch *retired; /* These cannot be reused, and are freed when the epoch is over. */
    /* All GPU work that was queued before release number `settled` has finished. */
    uint64_t releases, settled;
};

bool fail_gpu(struct error *err, int status)
{
    return fail(err, "CUDA failed with %s (%d); `shardvet doctor` may tell why",
                gpu_status_name(status), status);
}

struct pool *pool_open(int device, bool is_ragged)
{
    struct pool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .process = getpid(),
                              .device = device,
                              .is_ragged = is_ragged,
                              .users = 1};
    return pool;
}

bool pool_is_usable(const struct pool *pool)
{
    return pool->process == getpid();
}

static void push(sv_batch **list, sv_batch *batch)
{
    batch->next = *list;
    *list = batch;
}

static void free_device_memory(void *list)
{
    for (sv_batch *batch = list; batch; batch = batch->next) {
        pending_reads_wait(&batch->pending_reads);
        pending_reads_free(&batch->pending_reads);
        if (batch->bytes)
            gpu_release(batch->bytes);
    }
}

/* If no thread can be started, leaking the device memory is better than changing the caller's
 * current device. */
static void free_batches(int device, sv_batch *list)
{
    if (list && device != ON_HOST && !run_on_gpu(device, free_device_memory, list) &&
        gpu_is_current(device))
        free_device_memory(list);
    for (sv_batch *batch = list, *next; batch; batch = next) {
        next = batch->next;
        if (device == ON_HOST)
            free(batch->bytes);
        buffer_free(&batch->shapes);
        buffer_free(&batch->tensors);
        strings_free(&batch->names);
        free(batch);
    }
}

void pool_trim(struct pool *pool, size_t kept)
{
    pthread_mutex_lock(&pool->lock);
    sv_batch *surplus = pool->retired;
    pool->retired = NULL;
    for (sv_batch **link = &pool->idle, *batch; (batch = *link);) {
        if (kept > 0 && batch->content == WHOLE_BATCH) {
            kept--;
            link = &batch->next;
        } else {
            *link = batch->next;
            push(&surplus, batch);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    free_batches(pool->device, surplus);
}

/* Drops one reference to the pool. The caller holds the lock, and this function releases it. */
static void drop_reference(struct pool *pool)
{
    if (pool->is_closed) {
        pthread_mutex_unlock(&pool->lock);
        pool_trim(pool, 0);
        pthread_mutex_lock(&pool->lock);
    }
    const bool is_last = --pool->users == 0;
    pthread_mutex_unlock(&pool->lock);
    if (is_last)
        free(pool);
}

void pool_close(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closed = true;
    drop_reference(pool);
}

void sv_batch_release_after(sv_batch *batch, void *const *streams, size_t count)
{
    if (!batch || !pool_is_usable(batch->pool))
        return;
    struct pool *pool = batch->pool;
    if (pool->device != ON_HOST)
        pending_reads_record(&batch->pending_reads, pool->device, streams, count);
    pthread_mutex_lock(&pool->lock);
    batch->release_number = ++pool->releases;
    push(batch->pending_reads.kind == READS_IN_CAPTURE ? &pool->retired : &pool->idle, batch);
    drop_reference(pool);
}

void sv_batch_release(sv_batch *batch)
{
    if (batch && batch->pool->device != ON_HOST)
        batch->pending_reads.kind = READS_ON_ANY_STREAM;
    sv_batch_release_after(batch, NULL, 0);
}

const sv_tensor *sv_batch_tensor(const sv_batch *batch, size_t index)
{
    return batch && index < BUFFER_COUNT(&batch->tensors, sv_tensor)
               ? &BUFFER_ITEMS(&batch->tensors, sv_tensor)[index]
               : NULL;
}

/* Waiting for the whole device also covers every other batch that was released before the wait. */
static bool wait_for_pending_reads(struct pool *pool, sv_batch *batch, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    if (batch->release_number <= pool->settled)
        batch->pending_reads.kind = READS_BEFORE_EVENTS;
    const uint64_t settled = batch->pending_reads.kind == READS_ON_ANY_STREAM ? pool->releases : 0;
    pthread_mutex_unlock(&pool->lock);
    const int status = pending_reads_wait(&batch->pending_reads);
    if (status != GPU_OK)
        return fail_gpu(err, status);
    pthread_mutex_lock(&pool->lock);
    pool->settled = max_u64(pool->settled, settled);
    pthread_mutex_unlock(&pool->lock);
    return true;
}

size_t pool_capacity_for(const struct pool *pool, size_t size, bool has_outgrown)
{
    return size + (!pool->is_ragged ? 0 : has_outgrown ? size / 2 : size / RAGGED_SPARE_PART);
}

static bool allocate(sv_batch *batch, size_t size, struct error *err)
{
    void *bytes = NULL;
    if (batch->pool->device != ON_HOST) {
        const int status = gpu_allocate(&bytes, size);
        if (status != GPU_OK)
            return fail_gpu(err, status);
    } else if (!(bytes = host_allocate(size))) {
        return fail_memory(err);
    }
    batch->bytes = bytes;
    batch->capacity = size;
    return true;
}

/* A batch is reused only for the same `content`, so its names and dtypes are copied only once. */
static bool describe(sv_batch *batch, const struct tensor_batch *tensor_batch)
{
    for (size_t i = strings_count(&batch->names); i < 2 * tensor_batch_count(tensor_batch); i++)
        strings_add(&batch->names, i % 2 ? tensor_batch_at(tensor_batch, i / 2)->dtype
                                         : tensor_batch_at(tensor_batch, i / 2)->name);
    batch->shapes.size = batch->tensors.size = 0;
    buffer_append(&batch->shapes, tensor_batch->items.data, tensor_batch->items.size);
    if (batch->names.failed || batch->shapes.failed)
        return false;
    for (size_t i = 0; i < tensor_batch_count(tensor_batch); i++) {
        const struct tensor_batch_item *item =
            &BUFFER_ITEMS(&batch->shapes, struct tensor_batch_item)[i];
        const sv_tensor tensor = {.name = strings_get(&batch->names, 2 * i),
                                  .dtype = strings_get(&batch->names, 2 * i + 1),
                                  .rank = item->rank,
                                  .shape = item->shape,
                                  .data = batch->bytes + item->offset,
                                  .device = batch->pool->device};
        if (!item->is_hidden)
            buffer_append(&batch->tensors, &tensor, sizeof tensor);
    }
    return !batch->tensors.failed;
}

/* On the host this takes the most recently released batch, which is likely to be still in the
 * cache. On a GPU it takes the oldest, which is the least likely to have pending reads. */
static sv_batch *take_idle(struct pool *pool, size_t content)
{
    sv_batch **chosen = NULL;
    pthread_mutex_lock(&pool->lock);
    for (sv_batch **link = &pool->idle; *link && !(chosen && pool->device == ON_HOST);
         link = &(*link)->next) {
        if ((*link)->content == content)
            chosen = link;
    }
    sv_batch *batch = chosen ? *chosen : NULL;
    if (batch) {
        *chosen = batch->next;
        batch->next = NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    return batch;
}

static void retire(struct pool *pool, sv_batch *batch)
{
    if (pool->device == ON_HOST) {
        free_batches(ON_HOST, batch);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    push(&pool->retired, batch);
    pthread_mutex_unlock(&pool->lock);
}

sv_batch *pool_take(struct pool *pool, const struct tensor_batch *tensor_batch, size_t content,
                    struct error *err)
{
    sv_batch *batch = take_idle(pool, content);
    const bool has_outgrown = batch && batch->capacity < tensor_batch->size;
    if (has_outgrown)
        retire(pool, batch);
    if ((!batch || has_outgrown) && !(batch = calloc(1, sizeof *batch))) {
        (void)fail_memory(err);
        return NULL;
    }
    batch->pool = pool;
    batch->content = content;
    const bool has_room =
        batch->bytes
            ? wait_for_pending_reads(pool, batch, err)
            : allocate(batch, pool_capacity_for(pool, tensor_batch->size, has_outgrown), err);
    if (!has_room || !(describe(batch, tensor_batch) || fail_memory(err))) {
        retire(pool, batch);
        return NULL;
    }
    pthread_mutex_lock(&pool->lock);
    pool->users++;
    pthread_mutex_unlock(&pool->lock);
    return batch;
}
