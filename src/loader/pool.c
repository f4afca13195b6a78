#include "src/loader/pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include "src/engine/crew.h"

#define HUGE_PAGE (2 * MIB)

struct pool {
    pthread_mutex_t lock;
    pid_t process;
    int device;
    size_t users; /* The loader, and each batch that is out. */
    bool is_closed;
    sv_batch *idle;
    size_t idle_count, ahead_count, most_held;
    /* All GPU work that was queued before release number `settled` has ended. */
    uint64_t releases, settled;
};

bool fail_gpu(struct error *err, int status)
{
    return fail(err, "CUDA failed with %s (%d); `shardvet doctor` may tell why",
                gpu_status_name(status), status);
}

bool run_apart(void *(*task)(void *), void *context)
{
    pthread_t thread;
    return start_threads(&thread, 1, task, context) == 1 && pthread_join(thread, NULL) == 0;
}

struct pool *pool_open(int device, size_t most_held)
{
    struct pool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (struct pool){PTHREAD_MUTEX_INITIALIZER, getpid(), device, .users = 1,
                              .most_held = most_held};
    return pool;
}

static void free_bytes(sv_batch *batch)
{
    if (batch->pool->device == ON_HOST)
        free(batch->bytes);
    else if (batch->bytes)
        gpu_release(batch->bytes);
    batch->bytes = NULL;
    batch->capacity = 0;
}

static void *free_batches(void *list)
{
    sv_batch *batch = list;
    if (batch && batch->pool->device != ON_HOST) {
        gpu_use_device(batch->pool->device);
        gpu_wait_for_all();
    }
    for (sv_batch *next; batch; batch = next) {
        next = batch->next;
        free_bytes(batch);
        buffer_free(&batch->shapes);
        buffer_free(&batch->tensors);
        strings_free(&batch->names);
        free(batch);
    }
    return NULL;
}

/* Takes the idle batches beyond the first few off the list, which has the latest first. */
static sv_batch *cut_idle(struct pool *pool, size_t kept)
{
    sv_batch **link = &pool->idle;
    if (pool->idle_count <= kept)
        return NULL;
    for (size_t i = 0; i < kept; i++)
        link = &(*link)->next;
    sv_batch *surplus = *link;
    *link = NULL;
    pool->idle_count = kept;
    return surplus;
}

/* Entered with the lock held, and gives it up. */
static void leave(struct pool *pool)
{
    sv_batch *surplus = cut_idle(
        pool, pool->is_closed ? 0 : pool->most_held - min_u64(pool->ahead_count, pool->most_held));
    pthread_mutex_unlock(&pool->lock);
    if (surplus && (pool->device == ON_HOST || !run_apart(free_batches, surplus)))
        free_batches(surplus);
    pthread_mutex_lock(&pool->lock);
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
    leave(pool);
}

void sv_batch_release(sv_batch *batch)
{
    /* After a fork the lock may be held by a thread that is gone. */
    if (!batch || batch->pool->process != getpid())
        return;
    struct pool *pool = batch->pool;
    pthread_mutex_lock(&pool->lock);
    pool->ahead_count -= batch->is_ahead;
    batch->release_number = ++pool->releases;
    batch->next = pool->idle;
    pool->idle = batch;
    pool->idle_count++;
    leave(pool);
}

const sv_tensor *sv_batch_tensor(const sv_batch *batch, size_t index)
{
    return batch && index < BUFFER_COUNT(&batch->tensors, sv_tensor)
               ? &BUFFER_ITEMS(&batch->tensors, sv_tensor)[index]
               : NULL;
}

/* The consumer's streams are not known, and one that was might be gone by now. So the worker waits
 * for the whole device, which also settles every other batch that was released by then. */
static bool settle(struct pool *pool, const sv_batch *batch, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    const bool is_settled = pool->device == ON_HOST || batch->release_number <= pool->settled;
    const uint64_t releases = pool->releases;
    pthread_mutex_unlock(&pool->lock);
    if (is_settled)
        return true;
    const int status = gpu_wait_for_all();
    if (status != GPU_OK)
        return fail_gpu(err, status);
    pthread_mutex_lock(&pool->lock);
    pool->settled = max_u64(pool->settled, releases);
    pthread_mutex_unlock(&pool->lock);
    return true;
}

static bool make_room(sv_batch *batch, size_t size, struct error *err)
{
    if (size <= batch->capacity)
        return true;
    /* One that has to grow has ragged tensors, and would soon have to again. */
    size += batch->bytes ? size / 8 : 0;
    free_bytes(batch);
    void *bytes = NULL;
    if (batch->pool->device != ON_HOST) {
        const int status = gpu_allocate(&bytes, size);
        if (status != GPU_OK)
            return fail_gpu(err, status);
    } else if (posix_memalign(&bytes, size >= HUGE_PAGE ? HUGE_PAGE : PARCEL_ALIGNMENT, size) !=
               0) {
        return fail_memory(err);
    } else if (size >= HUGE_PAGE) {
        madvise(bytes, size, MADV_HUGEPAGE);
    }
    batch->bytes = bytes;
    batch->capacity = size;
    return true;
}

/* All parcels of a loader have the same names and types. */
static bool describe(sv_batch *batch, const struct parcel *parcel)
{
    for (size_t i = strings_count(&batch->names); i < 2 * parcel_count(parcel); i++)
        strings_add(&batch->names,
                    i % 2 ? parcel_at(parcel, i / 2)->dtype : parcel_at(parcel, i / 2)->name);
    batch->shapes.size = batch->tensors.size = 0;
    buffer_append(&batch->shapes, parcel->items.data, parcel->items.size);
    if (batch->names.failed || batch->shapes.failed)
        return false;
    for (size_t i = 0; i < parcel_count(parcel); i++) {
        const struct parcel_item *item = &BUFFER_ITEMS(&batch->shapes, struct parcel_item)[i];
        const sv_tensor tensor = {strings_get(&batch->names, 2 * i),
                                  strings_get(&batch->names, 2 * i + 1),
                                  item->rank,
                                  item->shape,
                                  batch->bytes + item->offset,
                                  batch->pool->device};
        if (!item->is_hidden)
            buffer_append(&batch->tensors, &tensor, sizeof tensor);
    }
    return !batch->tensors.failed;
}

/* On the host the latest is likely to be in the cache still. On a GPU the earliest is the likeliest
 * to be settled. */
static sv_batch *take_idle(struct pool *pool)
{
    sv_batch **link = &pool->idle;
    while (pool->device != ON_HOST && *link && (*link)->next)
        link = &(*link)->next;
    sv_batch *batch = *link;
    if (batch) {
        *link = batch->next;
        batch->next = NULL;
        pool->idle_count--;
    }
    return batch;
}

sv_batch *pool_take(struct pool *pool, const struct parcel *parcel, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    sv_batch *batch = take_idle(pool);
    pthread_mutex_unlock(&pool->lock);
    if (!batch && !(batch = calloc(1, sizeof *batch))) {
        (void)fail_memory(err);
        return NULL;
    }
    batch->pool = pool;
    if (!settle(pool, batch, err) || !make_room(batch, parcel->size, err) ||
        !(describe(batch, parcel) || fail_memory(err))) {
        free_batches(batch);
        return NULL;
    }
    pthread_mutex_lock(&pool->lock);
    pool->users++;
    pool->ahead_count++;
    batch->is_ahead = true;
    pthread_mutex_unlock(&pool->lock);
    return batch;
}

void pool_hand_over(sv_batch *batch)
{
    pthread_mutex_lock(&batch->pool->lock);
    batch->pool->ahead_count--;
    batch->is_ahead = false;
    pthread_mutex_unlock(&batch->pool->lock);
}
