/* The simulated runtime's start-up, devices and kernels. It is steered by the environment:
 *   SIMULATED_DRIVER         the driver's CUDA version; 0 for no driver
 *   SIMULATED_START_STATUS   what counting the GPUs returns
 *   SIMULATED_START_GATE     a file, which must exist before counting the GPUs returns
 *   SIMULATED_LAUNCH_STATUS  what every launch returns, without running its kernel
 *   SIMULATED_FAILURE        the number of the call from which on all fail, as after a real fault
 *   SIMULATED_NO_WORK        1 drops all kernels and copies but the self-test's, so that the
 *                            host's own work can be timed; no result then means anything
 *   SIMULATED_LOG            a file that gets a line for each call, each new context, each wait
 *                            that would spin and each upload from memory that is not pinned, with
 *                            the number of the calling thread's device */
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <set>

#include "state.h"

namespace
{

std::mutex runtime_lock;
std::atomic<long> calls;
std::set<int> contexts;
thread_local int current_device;

cudaError_t start_driver()
{
    if (setting("SIMULATED_DRIVER", CUDART_VERSION) < CUDART_VERSION)
        return cudaErrorInsufficientDriver;
    if (setting("CUDA_VISIBLE_DEVICES", 0) < 0)
        return cudaErrorNoDevice;
    const char *gate = std::getenv("SIMULATED_START_GATE");
    while (gate && access(gate, F_OK) != 0)
        usleep(1000);
    return static_cast<int>(setting("SIMULATED_START_STATUS", cudaSuccess));
}

void run_block(const std::function<void()> &thread, dim3 threads)
{
    for (int pass = 0;; pass++) {
        unsigned stopped = 0;
        for (threadIdx.x = 0; threadIdx.x < threads.x; threadIdx.x++) {
            barriers_to_pass = pass;
            thread();
            stopped += barriers_to_pass < 0;
        }
        if (stopped == 0)
            return;
        if (stopped != threads.x) {
            std::fputs("simulated CUDA: only some threads of a block reached a barrier\n", stderr);
            std::abort();
        }
    }
}

} // namespace

runtime_call::runtime_call(const char *name) : guard(runtime_lock)
{
    log_line(name);
}

long setting(const char *name, long otherwise)
{
    const char *value = std::getenv(name);
    return value ? std::strtol(value, nullptr, 10) : otherwise;
}

bool is_dropped(size_t amount)
{
    return amount > 16 && setting("SIMULATED_NO_WORK", 0);
}

cudaError_t next_status()
{
    const long first_failure = setting("SIMULATED_FAILURE", 0);
    return ++calls >= first_failure && first_failure > 0 ? cudaErrorIllegalAddress : cudaSuccess;
}

void log_line(const char *text)
{
    if (const char *path = std::getenv("SIMULATED_LOG"))
        std::ofstream(path, std::ios::app) << text << ' ' << current_device << '\n';
}

int use_current_device()
{
    if (contexts.insert(current_device).second)
        log_line("context");
    return current_device;
}

/* Counts anew from here. */
extern "C" long simulated_calls()
{
    return calls.exchange(0);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = static_cast<int>(setting("SIMULATED_DRIVER", CUDART_VERSION));
    return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t status)
{
    switch (status) {
    case cudaErrorMemoryAllocation:
        return "cudaErrorMemoryAllocation";
    case cudaErrorIllegalAddress:
        return "cudaErrorIllegalAddress";
    case cudaErrorStreamCaptureUnsupported:
        return "cudaErrorStreamCaptureUnsupported";
    default:
        return "cudaErrorUnknown";
    }
}

cudaError_t cudaGetDeviceCount(int *count)
{
    log_line(__func__);
    if (const cudaError_t status = start_driver())
        return status;
    *count = simulated_gpu_count();
    return next_status();
}

cudaError_t cudaGetDevice(int *index)
{
    *index = current_device;
    return start_driver();
}

/* As from CUDA 12 on, this makes the device's context at once. */
cudaError_t cudaSetDevice(int index)
{
    const runtime_call call(__func__);
    if (index < 0 || index >= simulated_gpu_count())
        return cudaErrorInvalidDevice;
    current_device = index;
    use_current_device();
    return next_status();
}

cudaError_t queue_kernel(const std::function<void()> &thread, dim3 blocks, dim3 threads,
                         cudaStream_t handle)
{
    const runtime_call call("cudaLaunchKernel");
    if (const long status = setting("SIMULATED_LAUNCH_STATUS", -1); status >= 0)
        return static_cast<int>(status);
    if (blocks.x == 0)
        return cudaErrorInvalidValue;
    if (device_of_stream(handle) != use_current_device())
        return cudaErrorInvalidResourceHandle;
    if (is_dropped(size_t{blocks.x} * threads.x))
        return enqueue(handle, {});
    /* CUDA promises no order of the blocks, so they run in the least expected one. */
    return enqueue(handle, [=] {
        for (blockIdx.x = blocks.x; blockIdx.x-- > 0;)
            run_block(thread, threads);
    });
}
