#include "kernels/cuda/records.h"

#include <stdlib.h>

/* The offsets of the output in both of the queue's buffers. */
#define MARKS_AT GPU_QUEUE_INPUT_BYTES
#define STATS_AT (MARKS_AT + 17 * KIB)
#define FAULTS_AT (MARKS_AT + 128 * KIB)
#define MAX_RECORDS ((GPU_QUEUE_MEMORY - FAULTS_AT) / sizeof(uint64_t))

_Static_assert(sizeof(struct gpu_marks) <= STATS_AT - MARKS_AT, "the marks fit");

static struct gpu_records on_device(const struct gpu_queue *queue, size_t record_size, size_t first,
                                    size_t count)
{
    return (struct gpu_records){.records = queue->device + first * record_size,
                                .faults = (uint64_t *)(queue->device + FAULTS_AT) + first,
                                .stats = queue->device + STATS_AT,
                                .count = (unsigned)count};
}

static bool upload(struct gpu_queue *queue, size_t to, size_t from, size_t size)
{
    return gpu_queue_succeeded(
        queue, gpu_upload(queue->device + to, queue->host + from, size, queue->stream));
}

static bool find_faults(struct gpu_queue *queue, const struct gpu_finder *finder, size_t first,
                        size_t count)
{
    const struct gpu_records piece = on_device(queue, finder->record_size, first, count);
    return gpu_queue_succeeded(queue, finder->launch(finder->job, piece, queue->stream));
}

void gpu_begin_records(struct gpu_queue *queue, const struct gpu_finder *finder, size_t count)
{
    const size_t first = queue->begun_records, offset = first * finder->record_size;
    if (queue->status == GPU_OK && count > 0 && first + count <= MAX_RECORDS &&
        upload(queue, offset, offset, count * finder->record_size) &&
        find_faults(queue, finder, first, count))
        queue->begun_records += count;
}

static int compare_marks(const void *a, const void *b)
{
    const struct gpu_mark *one = a, *other = b;
    return (one->index > other->index) - (one->index < other->index);
}

static void expand_marks(struct gpu_marks *marks, uint64_t *faults, size_t count)
{
    qsort(marks->list, marks->count, sizeof *marks->list, compare_marks);
    size_t first = 0;
    for (size_t i = 0; i <= marks->count; i++) {
        const size_t end = i < marks->count ? min_u64(marks->list[i].index, count) : count;
        const uint64_t shared = i > 0 ? marks->list[i - 1].faults : 0;
        if (shared == 0)
            memset(faults + first, 0, (end - first) * sizeof *faults);
        for (size_t record = first; shared != 0 && record < end; record++)
            faults[record] = shared;
        first = end;
    }
}

size_t gpu_next_mark(const struct gpu_marks *sorted, size_t index)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sorted->list[middle].index > index)
            high = middle;
        else
            low = middle + 1;
    }
    return low < sorted->count ? sorted->list[low].index : SIZE_MAX;
}

static bool receive_faults(struct gpu_queue *queue, const struct record_batch *batch)
{
    const size_t size = batch->count * sizeof *batch->faults;
    struct gpu_marks *marks = (struct gpu_marks *)(queue->host + MARKS_AT);
    if (marks->count <= GPU_MAX_MARKS) {
        expand_marks(marks, batch->faults, batch->count);
        if (batch->marks)
            *batch->marks = marks;
        return true;
    }
    if (!gpu_queue_download(queue, FAULTS_AT, size))
        return false;
    memcpy(batch->faults, queue->host + FAULTS_AT, size);
    return true;
}

bool gpu_check_records(struct gpu_queue *queue, const struct gpu_finder *finder,
                       const struct gpu_counter *counter, const struct record_batch *batch)
{
    const size_t count = batch->count, size = count * finder->record_size;
    const size_t presets_size = batch->presets ? count * sizeof *batch->presets : 0;
    const bool is_begun = batch->records == queue->host && queue->begun_records == count;
    queue->begun_records = 0;
    if (queue->status != GPU_OK || count == 0 || count > MAX_RECORDS ||
        size + presets_size > GPU_QUEUE_INPUT_BYTES || counter->stats_size > FAULTS_AT - STATS_AT)
        return false;
    if (!is_begun &&
        !(gpu_queue_upload(queue, batch->records, size) && find_faults(queue, finder, 0, count)))
        return false;

    struct gpu_records records = on_device(queue, finder->record_size, 0, count);
    if (batch->presets) {
        const size_t presets_at = GPU_QUEUE_INPUT_BYTES - presets_size;
        records.presets = (const uint64_t *)(queue->device + presets_at);
        memcpy(queue->host + FAULTS_AT, batch->presets, presets_size);
        if (!upload(queue, presets_at, FAULTS_AT, presets_size))
            return false;
    }
    /* One copy gives the device an empty list of marks and the statistics so far. */
    const size_t results_size = STATS_AT - MARKS_AT + counter->stats_size;
    struct gpu_marks *marks = (struct gpu_marks *)(queue->device + MARKS_AT);
    memset(queue->host + MARKS_AT, 0, STATS_AT - MARKS_AT);
    memcpy(queue->host + STATS_AT, batch->stats, counter->stats_size);
    if (!upload(queue, MARKS_AT, MARKS_AT, results_size) ||
        !gpu_queue_succeeded(queue, counter->launch(counter->job, records, queue->stream)) ||
        !gpu_queue_succeeded(queue, gpu_marks_launch(records, marks, queue->stream)) ||
        !gpu_queue_download(queue, MARKS_AT, results_size) || !receive_faults(queue, batch))
        return false;
    memcpy(batch->stats, queue->host + STATS_AT, counter->stats_size);
    queue->batches_done++;
    return true;
}
