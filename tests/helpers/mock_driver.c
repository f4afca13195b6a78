/* A libcuda.so.1 of CUDA 10.2, too old for any runtime that we build with, and with one V100.
 * MOCK_DRIVER_STATUS is what starting it returns. */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    INVALID_DEVICE = 101,
    CAPABILITY_MAJOR = 75,
    HANDLE = 7, /* Not the index, which the driver does not promise either. */
};

int cuInit(unsigned flags)
{
    const char *status = getenv("MOCK_DRIVER_STATUS");
    return status ? (int)strtol(status, NULL, 10) : (int)flags;
}

int cuDriverGetVersion(int *version)
{
    *version = 10020;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = HANDLE;
    return index == 0 ? 0 : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Mock V100");
    return device == HANDLE ? 0 : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == CAPABILITY_MAJOR ? 7 : 0;
    return device == HANDLE ? 0 : INVALID_DEVICE;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = (size_t)32 << 30;
    return device == HANDLE ? 0 : INVALID_DEVICE;
}
