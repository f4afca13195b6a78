/* For the NVIDIA driver's libraries, which are loaded at run time because they may be missing. */
#ifndef KERNELS_CUDA_LIBRARY_H
#define KERNELS_CUDA_LIBRARY_H

#include <dlfcn.h>

#include "base/bytes.h"

/* `function` points to a function pointer. Returns false if the library has no such name. */
static inline bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

#endif
