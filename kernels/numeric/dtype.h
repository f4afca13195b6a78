/* Lists the number types. Values in memory are always little-endian, and need not be aligned. */
#ifndef KERNELS_NUMERIC_DTYPE_H
#define KERNELS_NUMERIC_DTYPE_H

#include "base/bytes.h"

enum dtype {
    DTYPE_U8,
    DTYPE_I8,
    DTYPE_U16,
    DTYPE_I16,
    DTYPE_U32,
    DTYPE_I32,
    DTYPE_U64,
    DTYPE_I64,
    DTYPE_BOOL, /* One byte. Any value other than 0 counts as 1. */
    DTYPE_F8_E4M3,
    DTYPE_F8_E5M2,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_COUNT,
};

static inline HOST_DEVICE size_t dtype_size(enum dtype dtype)
{
    switch (dtype) {
    case DTYPE_U16:
    case DTYPE_I16:
    case DTYPE_F16:
    case DTYPE_BF16:
        return 2;
    case DTYPE_U32:
    case DTYPE_I32:
    case DTYPE_F32:
        return 4;
    case DTYPE_U64:
    case DTYPE_I64:
    case DTYPE_F64:
        return 8;
    default:
        return 1;
    }
}

static inline HOST_DEVICE bool dtype_is_float(enum dtype dtype)
{
    return dtype >= DTYPE_F8_E4M3;
}

/* Returns the name that NumPy and PyTorch use, such as "float32". */
const char *dtype_name(enum dtype dtype);
/* Returns the name that safetensors uses, such as "F32". */
const char *dtype_code(enum dtype dtype);
/* Accepts either name in any letter case, and also "half" and "double". Returns DTYPE_COUNT for
 * anything else. */
enum dtype dtype_named(const char *name);

#endif
