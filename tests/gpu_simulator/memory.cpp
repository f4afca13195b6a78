/* The simulated runtime's memory, which is all the host's. SIMULATED_PEAK_FILE names a file that
 * gets the most device memory that was in use, in bytes. */
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <vector>

#include "state.h"

namespace
{

struct region {
    size_t size;
    int device;
};

using regions = std::map<const char *, region>;

regions allocations, pinned;
size_t memory_in_use, memory_peak;

bool holds(const regions &all, const void *start, size_t size)
{
    const char *bytes = static_cast<const char *>(start);
    auto holder = all.upper_bound(bytes);
    if (holder == all.begin())
        return false;
    --holder;
    return bytes + size <= holder->first + holder->second.size;
}

/* CUDA may wait for the whole device before it gives memory up, and in practice it does. */
cudaError_t forget(regions &all, const void *start)
{
    const auto found = all.find(static_cast<const char *>(start));
    if (found == all.end())
        return cudaErrorInvalidValue;
    if (const cudaError_t status = check_unsafe_call())
        return status;
    finish_device(found->second.device);
    memory_in_use -= &all == &allocations ? found->second.size : 0;
    all.erase(found);
    return cudaSuccess;
}

} // namespace

cudaError_t cudaMalloc(void **memory, size_t size)
{
    const runtime_call call(__func__);
    if (const cudaError_t status = check_unsafe_call())
        return status;
    if (const cudaError_t status = next_status())
        return status;
    if (posix_memalign(memory, 256, size) != 0)
        return cudaErrorMemoryAllocation;
    allocations[static_cast<const char *>(*memory)] = {size, use_current_device()};
    memory_in_use += size;
    const char *peak_file = std::getenv("SIMULATED_PEAK_FILE");
    if (peak_file && memory_in_use > memory_peak)
        std::ofstream(peak_file) << (memory_peak = memory_in_use);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    const runtime_call call(__func__);
    use_current_device();
    if (const cudaError_t status = forget(allocations, memory))
        return status;
    std::free(memory);
    return next_status();
}

cudaError_t cudaHostRegister(void *host, size_t size, unsigned /*flags*/)
{
    const runtime_call call(__func__);
    if (const cudaError_t status = check_unsafe_call())
        return status;
    const cudaError_t status = next_status();
    if (status == cudaSuccess)
        pinned[static_cast<const char *>(host)] = {size, use_current_device()};
    return status;
}

cudaError_t cudaHostUnregister(void *host)
{
    const runtime_call call(__func__);
    use_current_device();
    const cudaError_t status = forget(pinned, host);
    return status == cudaSuccess ? next_status() : status;
}

/* Memory that is not pinned is read before the call returns, and a copy into it is waited for. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t handle)
{
    const runtime_call call(__func__);
    if ((kind != cudaMemcpyDeviceToHost && !holds(allocations, to, size)) ||
        (kind != cudaMemcpyHostToDevice && !holds(allocations, from, size)))
        return cudaErrorInvalidValue;
    if (is_dropped(size))
        return enqueue(handle, {});
    if (kind == cudaMemcpyHostToDevice && !holds(pinned, from, size)) {
        log_line("pageable");
        const char *bytes = static_cast<const char *>(from);
        const std::vector<char> staged(bytes, bytes + size);
        return enqueue(handle,
                       [=] { std::copy(staged.begin(), staged.end(), static_cast<char *>(to)); });
    }
    const cudaError_t status = enqueue(handle, [=] { std::memcpy(to, from, size); });
    if (status == cudaSuccess && kind == cudaMemcpyDeviceToHost && !holds(pinned, to, size))
        finish_stream(handle);
    return status;
}
