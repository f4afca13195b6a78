#include "src/loader/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "formats/shards/tensor_batch.h"

#define HUGE_PAGE (2 * MIB)
/* A block of arrays is usually a little smaller than a huge page. */
#define MAX_UNUSED (HUGE_PAGE / 16)

void *host_allocate(size_t size)
{
    if (-size % HUGE_PAGE <= MAX_UNUSED)
        size += -size % HUGE_PAGE;
    void *bytes = NULL;
    if (posix_memalign(&bytes, size >= HUGE_PAGE ? HUGE_PAGE : TENSOR_BATCH_ALIGNMENT, size) != 0)
        return NULL;
    if (size >= HUGE_PAGE)
        madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}
