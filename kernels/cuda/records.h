/* Checks and counts a batch of fixed-size records on the GPU.
 *
 * A first kernel finds the faults of each position, and can start while the rest of the batch is
 * being read. A second applies the job's options and counts the statistics. Only the statistics
 * and a list of marked records come back, unless that list overflows. */
#ifndef KERNELS_CUDA_RECORDS_H
#define KERNELS_CUDA_RECORDS_H

#include "kernels/cuda/queue.h"
#include "kernels/cuda/records_cuda.h"

/* The first kernel, which depends on the format alone. */
struct gpu_finder {
    gpu_records_launcher *launch;
    const void *job;
    size_t record_size;
};

/* The second kernel. */
struct gpu_counter {
    gpu_records_launcher *launch;
    const void *job;
    size_t stats_size;
};

/* A batch in host memory. */
struct record_batch {
    const uint8_t *records;
    size_t count;
    const uint64_t *presets; /* As in struct gpu_records. */
    uint64_t *faults;        /* Gets one entry for each record. */
    void *stats;             /* The records are added to these statistics. */
    /* Optional. It gets the sorted marks unless there are too many. They stay valid until the queue
     * is used again. */
    const struct gpu_marks **marks;
};

/* Returns the number of records in each piece of a batch but the last. Pieces stay aligned. */
static inline size_t gpu_piece_records(size_t record_size)
{
    return (size_t)gpu_blocks_for(GPU_PIECE_BYTES / record_size, GPU_BLOCK_THREADS) *
           GPU_BLOCK_THREADS;
}

/* Uploads the next piece of a batch that is being read into the queue's `host`, and queues the
 * first kernel. It does not wait. Set `begun_records` to 0 before a new batch. */
void gpu_begin_records(struct gpu_queue *queue, const struct gpu_finder *finder, size_t count);

/* Does all that gpu_begin_records has not done. Returns false, with the batch unchanged, if it is
 * too large or CUDA failed; the caller then uses the CPU. */
bool gpu_check_records(struct gpu_queue *queue, const struct gpu_finder *finder,
                       const struct gpu_counter *counter, const struct record_batch *batch);

/* Returns the index of the first marked record after `index`, or SIZE_MAX if there is none. */
size_t gpu_next_mark(const struct gpu_marks *sorted, size_t index);

#endif
