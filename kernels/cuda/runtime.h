/* Wraps the CUDA runtime in plain C. Each function makes one call and returns CUDA's own status.
 * runtime.cu implements them, or absent.c in a build without the toolkit. */
#ifndef KERNELS_CUDA_RUNTIME_H
#define KERNELS_CUDA_RUNTIME_H

#include "base/bytes.h"

#ifdef __cplusplus
#define CUDA_C_API extern "C"
#else
#define CUDA_C_API
#endif

/* The CUDA statuses that get special treatment. */
enum {
    GPU_NOT_BUILT = -1,
    GPU_OK = 0,
    GPU_STUB_LIBRARY = 34,
    GPU_INSUFFICIENT_DRIVER = 35,
    GPU_NO_DEVICE = 100,
    GPU_NO_KERNEL_IMAGE = 209,
};

enum {
    CURRENT_GPU = -1,          /* Stands for the calling thread's device. */
    GPU_LEGACY_STREAM = 1,     /* The value of cudaStreamLegacy. */
    GPU_PER_THREAD_STREAM = 2, /* The value of cudaStreamPerThread. */
};

/* A version is 1000 * major + 10 * minor, or 0 if the runtime or the driver is missing. */
CUDA_C_API int gpu_runtime_version(void);
CUDA_C_API int gpu_driver_version(void);
CUDA_C_API const char *gpu_status_name(int status);

CUDA_C_API int gpu_count_devices(int *count);
/* Gets the calling thread's device. It changes nothing and creates no context. */
CUDA_C_API int gpu_current_device(int *index);
/* Selects the calling thread's device. Call it only on threads that shardvet started. It also
 * relaxes the thread's capture mode, so that its allocations and waits do not invalidate a CUDA
 * graph that the host program is capturing meanwhile. */
CUDA_C_API int gpu_use_device(int index);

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

CUDA_C_API int gpu_allocate(void **memory, size_t size);
CUDA_C_API int gpu_release(void *memory);
CUDA_C_API int gpu_pin(void *host, size_t size);
CUDA_C_API int gpu_unpin(void *host);

CUDA_C_API int gpu_create_stream(void **stream);
CUDA_C_API int gpu_destroy_stream(void *stream);
CUDA_C_API int gpu_upload(void *device, const void *host, size_t size, void *stream);
CUDA_C_API int gpu_download(void *host, const void *device, size_t size, void *stream);
CUDA_C_API int gpu_copy(void *to, const void *from, size_t size, void *stream);
CUDA_C_API int gpu_wait(void *stream);
/* Waits for all work on the device, including that of other libraries. If a CUDA graph is being
 * captured, it fails and invalidates the capture. */
CUDA_C_API int gpu_wait_for_all(void);
/* Returns true if using the stream would add to a CUDA graph, or invalidate its capture. */
CUDA_C_API bool gpu_is_capturing(void *stream);

/* A thread that waits for one of these events sleeps, whereas gpu_wait keeps a core busy. */
CUDA_C_API int gpu_create_event(void **event);
CUDA_C_API int gpu_destroy_event(void *event);
CUDA_C_API int gpu_record_event(void *event, void *stream);
CUDA_C_API int gpu_wait_for_event(void *event);

/* Queues a kernel that reads `records` and writes `count` bytes to `marks`.
 * Both are in device memory. `job` points to the kernel's parameters. */
typedef int gpu_launcher(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                         void *stream);

/* A gpu_launcher that tests the device. Each output byte is the complement of an input byte. */
CUDA_C_API int gpu_self_test_launch(const void *job, const uint8_t *records, size_t count,
                                    uint8_t *marks, void *stream);

#endif
