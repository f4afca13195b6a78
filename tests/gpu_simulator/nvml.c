/* A libnvidia-ml.so.1 for the simulated runtime's first GPU. It is steered by the environment:
 *   SIMULATED_TOTAL_MIB    the memory
 *   SIMULATED_FREE_MIB     the free memory
 *   SIMULATED_UTILIZATION  the percentage of time in which kernels run; -1 if NVML cannot tell */
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
};

static int first_gpu;

static long number_named(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **device)
{
    *device = &first_gpu;
    return strcmp(bus_id, "0000:01:00.0") == 0 ? 0 : NOT_FOUND;
}

/* The total, the free and the used bytes. */
int nvmlDeviceGetMemoryInfo(void *device, unsigned long long memory[3])
{
    memory[0] = (unsigned long long)number_named("SIMULATED_TOTAL_MIB", 16384) << 20;
    memory[1] = (unsigned long long)number_named("SIMULATED_FREE_MIB", 16000) << 20;
    memory[2] = memory[0] - memory[1];
    return device == &first_gpu ? 0 : NOT_FOUND;
}

/* The percentages for kernels and for memory. */
int nvmlDeviceGetUtilizationRates(void *device, unsigned rates[2])
{
    const long percent = number_named("SIMULATED_UTILIZATION", 0);
    rates[0] = (unsigned)percent;
    rates[1] = 0;
    return device != &first_gpu ? NOT_FOUND : percent < 0 ? NOT_SUPPORTED : 0;
}
