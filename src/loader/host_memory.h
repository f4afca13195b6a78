/* Allocates the loader's blocks and batches on the host. */
#ifndef SRC_LOADER_HOST_MEMORY_H
#define SRC_LOADER_HOST_MEMORY_H

#include <stddef.h>

/* Returns memory for `free` that is aligned for a tensor, or NULL. Large sizes get huge pages,
 * because the faults of ordinary pages cost more than the reading that fills them. */
void *host_allocate(size_t size);

#endif
