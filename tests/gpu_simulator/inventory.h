/* The part of the simulated runtime that describes its GPUs. cuda_runtime.h includes it. */
#ifndef TESTS_GPU_SIMULATOR_INVENTORY_H
#define TESTS_GPU_SIMULATOR_INVENTORY_H

#include <cstddef>

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int major, minor;
};

int cudaGetDeviceProperties(cudaDeviceProp *properties, int index);
int cudaDeviceGetPCIBusId(char *name, int size, int index);
int cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);

int simulated_gpu_count();

#endif
