#include "kernels/cuda/idle.h"

#include "kernels/cuda/library.h"
#include "kernels/cuda/runtime.h"

/* Our context and our buffers take up to 1 GiB, and the card's other user needs room to grow. */
#define LEAST_FREE_MEMORY (2 * GIB)

enum {
    /* A desktop keeps a card a few percent busy. */
    MAX_BUSY_PERCENT = 10,
    /* A framework reserves most of a GPU's memory, so this detects a training run between steps. */
    MAX_USED_PERCENT = 50,
    NVML_OK = 0,
};

/* These declarations follow nvml.h, which the CUDA compiler's package does not include. */
struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_utilization {
    unsigned kernels, memory;
};

struct nvml {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *bus_id, void **device);
    int (*memory)(void *device, struct nvml_memory *memory);
    int (*utilization)(void *device, struct nvml_utilization *utilization);
};

static bool open_nvml(struct nvml *nvml)
{
    /* The library is never closed, because it may have started threads of its own. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    return library && find_function(library, "nvmlInit_v2", (void *)&nvml->start) &&
           find_function(library, "nvmlShutdown", (void *)&nvml->stop) &&
           find_function(library, "nvmlDeviceGetHandleByPciBusId_v2", (void *)&nvml->find) &&
           find_function(library, "nvmlDeviceGetMemoryInfo", (void *)&nvml->memory) &&
           find_function(library, "nvmlDeviceGetUtilizationRates", (void *)&nvml->utilization) &&
           nvml->start() == NVML_OK;
}

bool gpu_is_idle(int index)
{
    /* CUDA and NVML number the GPUs differently, so the GPU is found by its PCI bus ID. */
    char bus_id[32];
    struct nvml nvml;
    if (gpu_bus_id(index, bus_id, sizeof bus_id) != GPU_OK || !open_nvml(&nvml))
        return false;
    void *device;
    struct nvml_memory memory;
    struct nvml_utilization utilization;
    const bool is_known = nvml.find(bus_id, &device) == NVML_OK &&
                          nvml.memory(device, &memory) == NVML_OK &&
                          nvml.utilization(device, &utilization) == NVML_OK;
    nvml.stop();
    return is_known && utilization.kernels <= MAX_BUSY_PERCENT &&
           memory.free >= LEAST_FREE_MEMORY && 100 * memory.used <= MAX_USED_PERCENT * memory.total;
}
