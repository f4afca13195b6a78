#include "src/loader/readers.h"

#include "kernels/cuda/runtime.h"
#include "src/job/gpu_threads.h"

struct recording {
    struct readers *readers;
    void *const *streams;
    size_t count;
};

static bool record_event(struct readers *readers, void *stream)
{
    if (readers->recorded == BUFFER_COUNT(&readers->events, void *)) {
        void *event;
        if (gpu_create_event(&event) != GPU_OK)
            return false;
        buffer_append(&readers->events, (const void *)&event, sizeof event);
        if (readers->events.failed) {
            gpu_destroy_event(event);
            return false;
        }
    }
    return gpu_record_event(BUFFER_ITEMS(&readers->events, void *)[readers->recorded++], stream) ==
           GPU_OK;
}

static void record_events(void *context)
{
    const struct recording *recording = context;
    struct readers *readers = recording->readers;
    for (size_t i = 0; i < recording->count && readers->kind == READERS_BEFORE_EVENTS; i++) {
        /* A per-thread stream may belong to another thread. The legacy default stream waits for all
         * of them. */
        void *given = recording->streams[i];
        void *stream = (uintptr_t)given == GPU_PER_THREAD_STREAM ? NULL : given;
        if (gpu_is_capturing(stream))
            readers->kind = READERS_IN_CAPTURE;
        else if (!record_event(readers, stream))
            readers->kind = READERS_ON_ANY_STREAM;
    }
}

void readers_note(struct readers *readers, int device, void *const *streams, size_t count)
{
    struct recording recording = {readers, streams, count};
    if (count == 0)
        return;
    /* A default stream refers to the current device, so the events are recorded on a thread that
     * uses `device`. */
    if (gpu_is_current(device))
        record_events(&recording);
    else if (!run_on_gpu(device, record_events, &recording))
        readers->kind = READERS_ON_ANY_STREAM;
}

int readers_wait(struct readers *readers)
{
    int status = readers->kind == READERS_ON_ANY_STREAM ? gpu_wait_for_all() : GPU_OK;
    for (size_t i = 0; status == GPU_OK && i < readers->recorded; i++)
        status = gpu_wait_for_event(BUFFER_ITEMS(&readers->events, void *)[i]);
    readers->kind = READERS_BEFORE_EVENTS;
    readers->recorded = 0;
    return status;
}

void readers_free(struct readers *readers)
{
    for (size_t i = 0; i < BUFFER_COUNT(&readers->events, void *); i++)
        gpu_destroy_event(BUFFER_ITEMS(&readers->events, void *)[i]);
    buffer_free(&readers->events);
}
