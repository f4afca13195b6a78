/* What the CUDA runtime can tell about a GPU, in the manner of runtime.h.
 * inventory.cu implements it, or absent.c where there is no toolkit. */
#ifndef KERNELS_CUDA_INVENTORY_H
#define KERNELS_CUDA_INVENTORY_H

#include "kernels/cuda/runtime.h"

struct gpu_model {
    char name[256];
    int capability; /* 10 * major + minor, as in sm_86. */
    size_t memory;
};

/* Makes no context, so it works on a card that is full or taken. */
CUDA_C_API int gpu_describe(int index, struct gpu_model *model);
/* Gives the name of the card's place on the PCI bus. It makes no context either. */
CUDA_C_API int gpu_bus_id(int index, char *name, int size);
/* Of the calling thread's device. */
CUDA_C_API int gpu_measure_memory(size_t *free_bytes, size_t *total_bytes);

#endif
