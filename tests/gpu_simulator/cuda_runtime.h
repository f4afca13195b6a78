/* As much of the CUDA runtime as our .cu files use, on the host. It runs their logic, under the
 * sanitizers too, and can fail on demand. It says nothing about real devices or their speed. */
#ifndef TESTS_GPU_SIMULATOR_CUDA_RUNTIME_H
#define TESTS_GPU_SIMULATOR_CUDA_RUNTIME_H

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

#include "inventory.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these names are CUDA's. */
#define CUDART_VERSION 13000
#define __global__
#define __launch_bounds__(threads)
#define __shared__ static thread_local
/* A block runs once for each barrier, every thread from the start up to that barrier, and then
 * once to the end. That is right if all that comes before the last barrier may be repeated. */
#define __syncthreads()                                                                            \
    if (barriers_to_pass-- == 0)                                                                   \
    return
/* NOLINTEND(bugprone-reserved-identifier) */

using cudaError_t = int;
using cudaStream_t = struct stream_handle *;
using cudaEvent_t = struct simulated_event *;
using cudaGraph_t = struct simulated_graph *;

enum {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorIllegalState = 401,
    cudaErrorIllegalAddress = 700,
    cudaErrorStreamCaptureUnsupported = 900,
    cudaErrorStreamCaptureInvalidated = 901,
    cudaErrorStreamCaptureUnjoined = 904,
    cudaErrorStreamCaptureIsolation = 905,
    cudaErrorStreamCaptureImplicit = 906,
    cudaErrorCapturedEvent = 907,
    cudaErrorStreamCaptureWrongThread = 908,
};

enum {
    cudaHostRegisterDefault = 0,
    cudaStreamNonBlocking = 1,
    cudaEventBlockingSync = 1,
    cudaEventDisableTiming = 2,
};

enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed,
};

enum cudaStreamCaptureStatus {
    cudaStreamCaptureStatusNone,
    cudaStreamCaptureStatusActive,
    cudaStreamCaptureStatusInvalidated,
};

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
};

struct dim3 {
    unsigned x;
    explicit constexpr dim3(unsigned size) : x(size)
    {
    }
};

inline thread_local dim3 threadIdx{0}, blockIdx{0};
inline thread_local int barriers_to_pass; /* It is negative once the thread has stopped at one. */

/* The threads of a kernel run one at a time. */
inline unsigned atomicAdd(unsigned *counter, unsigned amount)
{
    return std::exchange(*counter, *counter + amount);
}

/* The tests call these through ctypes too, as the framework that shares the process would. */
extern "C" {
cudaError_t cudaDriverGetVersion(int *version);
const char *cudaGetErrorName(cudaError_t status);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *index);
cudaError_t cudaSetDevice(int index);
cudaError_t cudaDeviceSynchronize();

cudaError_t cudaMalloc(void **memory, size_t size);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostRegister(void *host, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *host);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t handle);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *handle, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t handle);
cudaError_t cudaStreamSynchronize(cudaStream_t handle);

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags);

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode);
/* It tells whether the capture was sound. The graph is always null, and so cannot be launched. */
cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *graph);
cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus *status);
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode);
}

cudaError_t queue_kernel(const std::function<void()> &thread, dim3 blocks, dim3 threads,
                         cudaStream_t handle);

template <typename... Parameters, size_t... Indices>
std::tuple<Parameters...> copy_arguments(void **arguments,
                                         std::index_sequence<Indices...> /*indices*/)
{
    return {*static_cast<Parameters *>(arguments[Indices])...};
}

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                             void **arguments, size_t /*shared_size*/, cudaStream_t stream)
{
    auto copies =
        copy_arguments<Parameters...>(arguments, std::index_sequence_for<Parameters...>{});
    return queue_kernel([=] { std::apply(kernel, copies); }, blocks, threads, stream);
}

#endif
