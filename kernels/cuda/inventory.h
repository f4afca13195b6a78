/* Queries the properties of a GPU. Each function returns a CUDA status, as in runtime.h. */
#ifndef KERNELS_CUDA_INVENTORY_H
#define KERNELS_CUDA_INVENTORY_H

#include "kernels/cuda/runtime.h"

struct gpu_model {
    char name[256];
    int capability; /* 10 * major + minor, as in sm_86. */
    size_t memory;
};

/* Creates no CUDA context, so it works on a GPU that is full or in exclusive use. */
CUDA_C_API int gpu_describe(int index, struct gpu_model *model);
/* Writes the GPU's PCI bus ID to `name`. It creates no CUDA context either. */
CUDA_C_API int gpu_bus_id(int index, char *name, int size);
/* Measures the memory of the calling thread's device. */
CUDA_C_API int gpu_measure_memory(size_t *free_bytes, size_t *total_bytes);

#endif
