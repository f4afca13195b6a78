#include "kernels/cuda/inventory.h"

#include <cuda_runtime.h>

int gpu_describe(int index, struct gpu_model *model)
{
    cudaDeviceProp properties{};
    const cudaError_t status = cudaGetDeviceProperties(&properties, index);
    static_assert(sizeof model->name == sizeof properties.name, "the name is copied whole");
    memcpy(model->name, properties.name, sizeof model->name);
    model->name[sizeof model->name - 1] = '\0';
    model->capability = 10 * properties.major + properties.minor;
    model->memory = properties.totalGlobalMem;
    return status;
}

int gpu_bus_id(int index, char *name, int size)
{
    return cudaDeviceGetPCIBusId(name, size, index);
}

int gpu_measure_memory(size_t *free_bytes, size_t *total_bytes)
{
    return cudaMemGetInfo(free_bytes, total_bytes);
}
