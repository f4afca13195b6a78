/* Every GPU has 16 GiB. Steered by the environment:
 *   SIMULATED_GPUS           each one's compute capability, as in "90 75"
 *   SIMULATED_FREE_MIB       the free memory of each */
#include "inventory.h"

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

namespace
{

constexpr size_t mib = size_t{1} << 20;
constexpr size_t memory = 16384 * mib;

std::vector<int> capabilities()
{
    const char *listed = std::getenv("SIMULATED_GPUS");
    std::istringstream words(listed ? listed : "90");
    return {std::istream_iterator<int>(words), std::istream_iterator<int>()};
}

} // namespace

int simulated_gpu_count()
{
    return static_cast<int>(capabilities().size());
}

int cudaGetDeviceProperties(cudaDeviceProp *properties, int index)
{
    const int capability = capabilities().at(index);
    *properties = {"", memory, capability / 10, capability % 10};
    std::snprintf(properties->name, sizeof properties->name, "Simulated sm_%d", capability);
    return 0;
}

int cudaDeviceGetPCIBusId(char *name, int size, int index)
{
    std::snprintf(name, static_cast<size_t>(size), "0000:%02x:00.0", index + 1);
    return 0;
}

int cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    const char *free_mib = std::getenv("SIMULATED_FREE_MIB");
    *free_bytes = (free_mib ? std::strtoul(free_mib, nullptr, 10) : 16000) * mib;
    *total_bytes = memory;
    return 0;
}
