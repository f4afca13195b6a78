/* Finds functions in the NVIDIA driver's libraries, which are loaded at run time because they may
 * be missing. */
#ifndef KERNELS_CUDA_LIBRARY_H
#define KERNELS_CUDA_LIBRARY_H

#include <dlfcn.h>

#include "base/bytes.h"

/* Stores the address of `name` in the function pointer that `function` points to. Returns false if
 * the library has no such symbol. */
static inline bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

#endif
