/* The CUDA runtime as plain C: one function per call, each returning CUDA's own status.
 * runtime.cu implements it, or absent.c where there is no toolkit. */
#ifndef KERNELS_CUDA_RUNTIME_H
#define KERNELS_CUDA_RUNTIME_H

#include "base/bytes.h"

#ifdef __cplusplus
#define CUDA_C_API extern "C"
#else
#define CUDA_C_API
#endif

/* The statuses that we tell apart. */
enum {
    GPU_NOT_BUILT = -1,
    GPU_OK = 0,
    GPU_STUB_LIBRARY = 34,
    GPU_INSUFFICIENT_DRIVER = 35,
    GPU_NO_DEVICE = 100,
    GPU_NO_KERNEL_IMAGE = 209,
};

enum {
    CURRENT_GPU = -1,          /* In place of a device's number. */
    GPU_PER_THREAD_STREAM = 2, /* The value of cudaStreamPerThread. */
};

/* Versions are 1000 * major + 10 * minor; 0 when there is no runtime, or no driver. */
CUDA_C_API int gpu_runtime_version(void);
CUDA_C_API int gpu_driver_version(void);
CUDA_C_API const char *gpu_status_name(int status);

CUDA_C_API int gpu_count_devices(int *count);
/* Gives the calling thread's device. It changes nothing, and makes no context. */
CUDA_C_API int gpu_current_device(int *index);
/* Only for threads of our own. It also relaxes the thread's capture mode, so that its allocations
 * and waits do not invalidate a graph that the calling program is capturing meanwhile. */
CUDA_C_API int gpu_use_device(int index);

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
/* For all that is queued on the device, on the streams of other libraries too. It fails during the
 * capture of a graph, and invalidates that capture. */
CUDA_C_API int gpu_wait_for_all(void);
/* Whether a use of the stream would become part of a graph, or invalidate its capture. */
CUDA_C_API bool gpu_is_capturing(void *stream);

/* A thread that waits for one of these events sleeps, where gpu_wait keeps a core busy. */
CUDA_C_API int gpu_create_event(void **event);
CUDA_C_API int gpu_destroy_event(void *event);
CUDA_C_API int gpu_record_event(void *event, void *stream);
CUDA_C_API int gpu_wait_for_event(void *event);

/* Queues a kernel that writes one mark for each of `count` records, all in device memory. */
typedef int gpu_launcher(const void *job, const uint8_t *records, size_t count, uint8_t *marks,
                         void *stream);

/* A gpu_launcher that proves a device works: each mark is the complement of one byte. */
CUDA_C_API int gpu_self_test_launch(const void *job, const uint8_t *records, size_t count,
                                    uint8_t *marks, void *stream);

#endif
