#include "kernels/cuda/runtime.h"

#include <cuda_runtime.h>

int gpu_runtime_version(void)
{
    return CUDART_VERSION;
}

int gpu_driver_version(void)
{
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

const char *gpu_status_name(int status)
{
    return cudaGetErrorName(static_cast<cudaError_t>(status));
}

int gpu_count_devices(int *count)
{
    *count = 0; /* The call does not write `count` when it fails. */
    return cudaGetDeviceCount(count);
}

int gpu_current_device(int *index)
{
    return cudaGetDevice(index);
}

int gpu_use_device(int index)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    const cudaError_t status = cudaSetDevice(index);
    return status == cudaSuccess ? cudaThreadExchangeStreamCaptureMode(&mode) : status;
}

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

int gpu_allocate(void **memory, size_t size)
{
    return cudaMalloc(memory, size);
}

int gpu_release(void *memory)
{
    return cudaFree(memory);
}

int gpu_pin(void *host, size_t size)
{
    return cudaHostRegister(host, size, cudaHostRegisterDefault);
}

int gpu_unpin(void *host)
{
    return cudaHostUnregister(host);
}

int gpu_create_stream(void **stream)
{
    cudaStream_t created = nullptr;
    cudaError_t status = cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking);
    *stream = created;
    return status;
}

int gpu_destroy_stream(void *stream)
{
    return cudaStreamDestroy(static_cast<cudaStream_t>(stream));
}

int gpu_upload(void *device, const void *host, size_t size, void *stream)
{
    return cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice,
                           static_cast<cudaStream_t>(stream));
}

int gpu_download(void *host, const void *device, size_t size, void *stream)
{
    return cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost,
                           static_cast<cudaStream_t>(stream));
}

int gpu_copy(void *to, const void *from, size_t size, void *stream)
{
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice,
                           static_cast<cudaStream_t>(stream));
}

int gpu_wait(void *stream)
{
    return cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
}

int gpu_wait_for_all(void)
{
    return cudaDeviceSynchronize();
}

bool gpu_is_capturing(void *stream)
{
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t status = cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &capture);
    return status == cudaSuccess ? capture != cudaStreamCaptureStatusNone
                                 : status == cudaErrorStreamCaptureImplicit;
}

int gpu_create_event(void **event)
{
    cudaEvent_t created = nullptr;
    const cudaError_t status =
        cudaEventCreateWithFlags(&created, cudaEventBlockingSync | cudaEventDisableTiming);
    *event = created;
    return status;
}

int gpu_destroy_event(void *event)
{
    return cudaEventDestroy(static_cast<cudaEvent_t>(event));
}

int gpu_record_event(void *event, void *stream)
{
    return cudaEventRecord(static_cast<cudaEvent_t>(event), static_cast<cudaStream_t>(stream));
}

int gpu_wait_for_event(void *event)
{
    return cudaEventSynchronize(static_cast<cudaEvent_t>(event));
}

static __global__ void complement_kernel(const uint8_t *bytes, uint8_t *complements)
{
    complements[blockIdx.x] = static_cast<uint8_t>(~bytes[blockIdx.x]);
}

int gpu_self_test_launch(const void * /*job*/, const uint8_t *records, size_t count, uint8_t *marks,
                         void *stream)
{
    void *arguments[] = {&records, &marks};
    return cudaLaunchKernel(complement_kernel, dim3(static_cast<unsigned>(count)), dim3(1),
                            arguments, 0, static_cast<cudaStream_t>(stream));
}
