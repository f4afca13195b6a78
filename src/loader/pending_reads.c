#include "src/loader/pending_reads.h"

#include "kernels/cuda/runtime.h"
#include "src/job/gpu_threads.h"

struct recording {
    struct pending_reads *pending_reads;
    void *const *streams;
    size_t count;
};

static bool record_event(struct pending_reads *pending_reads, void *stream)
{
    if (pending_reads->recorded == BUFFER_COUNT(&pending_reads->events, void *)) {
        void *event;
        if (gpu_create_event(&event) != GPU_OK)
            return false;
        buffer_append(&pending_reads->events, (const void *)&event, sizeof event);
        if (pending_reads->events.failed) {
            gpu_destroy_event(event);
            return false;
        }
    }
    return gpu_record_event(BUFFER_ITEMS(&pending_reads->events, void *)[pending_reads->recorded++],
                            stream) == GPU_OK;
}

static void record_events(void *context)
{
    const struct recording *recording = context;
    struct pending_reads *pending_reads = recording->pending_reads;
    for (size_t i = 0; i < recording->count && pending_reads->kind == READS_BEFORE_EVENTS; i++) {
        /* A per-thread stream may belong to another thread. The legacy default stream waits for all
         * of them. */
        void *given = recording->streams[i];
        void *stream = (uintptr_t)given == GPU_PER_THREAD_STREAM ? NULL : given;
        if (gpu_is_capturing(stream))
            pending_reads->kind = READS_IN_CAPTURE;
        else if (!record_event(pending_reads, stream))
            pending_reads->kind = READS_ON_ANY_STREAM;
    }
}

void pending_reads_record(struct pending_reads *pending_reads, int device, void *const *streams,
                          size_t count)
{
    struct recording recording = {
        .pending_reads = pending_reads, .streams = streams, .count = count};
    if (count == 0)
        return;
    /* A default stream refers to the current device, so the events are recorded on a thread that
     * uses `device`. */
    if (gpu_is_current(device))
        record_events(&recording);
    else if (!run_on_gpu(device, record_events, &recording))
        pending_reads->kind = READS_ON_ANY_STREAM;
}

int pending_reads_wait(struct pending_reads *pending_reads)
{
    int status = pending_reads->kind == READS_ON_ANY_STREAM ? gpu_wait_for_all() : GPU_OK;
    for (size_t i = 0; status == GPU_OK && i < pending_reads->recorded; i++)
        status = gpu_wait_for_event(BUFFER_ITEMS(&pending_reads->events, void *)[i]);
    pending_reads->kind = READS_BEFORE_EVENTS;
    pending_reads->recorded = 0;
    return status;
}

void pending_reads_free(struct pending_reads *pending_reads)
{
    for (size_t i = 0; i < BUFFER_COUNT(&pending_reads->events, void *); i++)
        gpu_destroy_event(BUFFER_ITEMS(&pending_reads->events, void *)[i]);
    buffer_free(&pending_reads->events);
}
