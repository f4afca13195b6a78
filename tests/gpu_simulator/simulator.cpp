/* Steered by the environment:
 *   SIMULATED_DRIVER     the driver's CUDA version; 0 for no driver
 *   SIMULATED_FAILURE    the number of the call from which on all fail, as after a real fault
 *   SIMULATED_PEAK_FILE  gets the most device memory that was in use, in bytes */
#include "cuda_runtime.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <vector>

/* Work waits for the next synchronisation, so that a missing one shows. */
struct simulated_stream {
    std::mutex lock;
    std::vector<std::function<void()>> queue;
};

namespace
{

enum {
    invalid_value = 1,
    memory_allocation = 2,
    insufficient_driver = 35,
    no_device = 100,
    illegal_address = 700,
};

std::mutex memory_lock;
std::map<const char *, size_t> allocations;
size_t memory_in_use, memory_peak;
std::atomic<long> calls;
std::mutex streams_lock;
std::set<cudaStream_t> streams;

long setting(const char *name, long otherwise)
{
    const char *value = std::getenv(name);
    return value ? std::strtol(value, nullptr, 10) : otherwise;
}

cudaError_t next_status()
{
    const long first_failure = setting("SIMULATED_FAILURE", 0);
    return ++calls >= first_failure && first_failure > 0 ? int{illegal_address} : int{cudaSuccess};
}

bool is_on_device(const void *start, size_t size)
{
    const std::lock_guard<std::mutex> guard(memory_lock);
    const char *bytes = static_cast<const char *>(start);
    auto holder = allocations.upper_bound(bytes);
    if (holder == allocations.begin())
        return false;
    --holder;
    return bytes + size <= holder->first + holder->second;
}

void enqueue(cudaStream_t stream, const std::function<void()> &work)
{
    const std::lock_guard<std::mutex> guard(stream->lock);
    stream->queue.push_back(work);
}

cudaError_t drain(cudaStream_t stream, cudaError_t status)
{
    const std::lock_guard<std::mutex> guard(stream->lock);
    for (size_t i = 0; status == cudaSuccess && i < stream->queue.size(); i++)
        stream->queue[i]();
    stream->queue.clear();
    return status;
}

} // namespace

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
    if (status == memory_allocation)
        return "cudaErrorMemoryAllocation";
    return status == illegal_address ? "cudaErrorIllegalAddress" : "cudaErrorUnknown";
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (setting("SIMULATED_DRIVER", CUDART_VERSION) < CUDART_VERSION)
        return insufficient_driver;
    if (setting("CUDA_VISIBLE_DEVICES", 0) < 0)
        return no_device;
    if (const long status = setting("SIMULATED_START_STATUS", 0))
        return static_cast<int>(status);
    *count = simulated_gpu_count();
    return next_status();
}

cudaError_t cudaSetDevice(int index)
{
    return index < simulated_gpu_count() ? next_status() : int{invalid_value};
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    if (const cudaError_t status = next_status())
        return status;
    const std::lock_guard<std::mutex> guard(memory_lock);
    if (posix_memalign(memory, 256, size) != 0)
        return memory_allocation;
    allocations[static_cast<const char *>(*memory)] = size;
    memory_in_use += size;
    const char *peak_file = std::getenv("SIMULATED_PEAK_FILE");
    if (peak_file && memory_in_use > memory_peak)
        std::ofstream(peak_file) << (memory_peak = memory_in_use);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    const std::lock_guard<std::mutex> guard(memory_lock);
    memory_in_use -= allocations.extract(static_cast<const char *>(memory)).mapped();
    std::free(memory);
    return next_status();
}

cudaError_t cudaHostRegister(void * /*host*/, size_t /*size*/, unsigned /*flags*/)
{
    return next_status();
}

cudaError_t cudaHostUnregister(void * /*host*/)
{
    return next_status();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/)
{
    const cudaError_t status = next_status();
    const std::lock_guard<std::mutex> guard(streams_lock);
    if (status == cudaSuccess)
        streams.insert(*stream = new simulated_stream);
    return status;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const std::lock_guard<std::mutex> guard(streams_lock);
    streams.erase(stream);
    delete stream;
    return next_status();
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (!is_on_device(kind == cudaMemcpyHostToDevice ? to : from, size))
        return invalid_value;
    enqueue(stream, [=] { std::memcpy(to, from, size); });
    return next_status();
}

cudaError_t queue_kernel(const std::function<void()> &thread, dim3 blocks, dim3 threads,
                         cudaStream_t stream)
{
    if (const long status = setting("SIMULATED_LAUNCH_STATUS", -1); status >= 0)
        return static_cast<int>(status);
    enqueue(stream, [=] {
        for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++) {
            for (const bool first_pass : {true, false}) {
                before_barrier = first_pass;
                for (threadIdx.x = 0; threadIdx.x < threads.x; threadIdx.x++)
                    thread();
            }
        }
    });
    return blocks.x > 0 ? next_status() : int{invalid_value};
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return drain(stream, next_status());
}

cudaError_t cudaDeviceSynchronize()
{
    const cudaError_t status = next_status();
    const std::lock_guard<std::mutex> guard(streams_lock);
    for (cudaStream_t stream : streams)
        drain(stream, status);
    return status;
}
