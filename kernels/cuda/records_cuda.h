/* What the kernels that check records of a fixed size have in common. */
#ifndef KERNELS_CUDA_RECORDS_CUDA_H
#define KERNELS_CUDA_RECORDS_CUDA_H

#include "kernels/cuda/runtime.h"

enum {
    GPU_BLOCK_THREADS = 128,
    /* A thread that counts takes this many records, and adds its sums to the shared ones once. */
    GPU_COUNTED_PER_BLOCK = 16 * GPU_BLOCK_THREADS,
    GPU_MAX_MARKS = 1024,
};

/* All of these pointers are the device's. `records` is aligned to 8 bytes. */
struct gpu_records {
    const uint8_t *records;
    const uint64_t *presets; /* NULL, or faults that each record gets before it is counted. */
    uint64_t *faults;
    void *stats;
    unsigned count;
};

/* Queues a kernel. `job` points to its other parameters. */
typedef int gpu_records_launcher(const void *job, struct gpu_records batch, void *stream);

/* A record is marked if its faults differ from those of the record before it, or, for the first
 * record, if it has any. A fault that a whole file has therefore costs one mark. */
struct gpu_mark {
    uint64_t index, faults;
};

struct gpu_marks {
    unsigned count; /* This starts as 0, and goes on counting when the list is full. */
    struct gpu_mark list[GPU_MAX_MARKS]; /* In no particular order. */
};

CUDA_C_API int gpu_marks_launch(struct gpu_records batch, struct gpu_marks *marks, void *stream);

static inline unsigned gpu_blocks_for(unsigned count, unsigned per_block)
{
    return (count + per_block - 1) / per_block;
}

#endif
