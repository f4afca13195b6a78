/* Arrays in a GPU's memory. All work on them is queued on CUDA's legacy default stream. */
#ifndef FORMATS_ARRAYS_NPY_GPU_MEMORY_H
#define FORMATS_ARRAYS_NPY_GPU_MEMORY_H

#include "base/arena.h"
#include "formats/arrays/npy/memory.h"
#include "kernels/numeric/numeric_cuda.h"

/* Start with a zeroed struct. */
struct host_copies {
    struct buffer arrays; /* Each sv_array, with its data in the host's memory. */
    struct arena data;
};

/* Copies the arrays that are on a GPU, and points `input` at the copies. */
bool host_copies_make(struct host_copies *copies, struct memory_input *input, struct error *err);
void host_copies_free(struct host_copies *copies);

/* Tests the values of several arrays on the GPU, and waits only once. Start with a zeroed struct.
 */
struct gpu_scan {
    uint8_t *mark; /* It is one byte on `device`, which a kernel sets if it finds a fault. */
    int device;
    bool is_begun;
};

/* These two return false if CUDA fails. The second also does so if a value is outside its limits.
 */
bool gpu_scan_add(struct gpu_scan *scan, const struct value_limits *limits, const void *values,
                  size_t count);
bool gpu_scan_finish(struct gpu_scan *scan);
void gpu_scan_free(struct gpu_scan *scan);

#endif
