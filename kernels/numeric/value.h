/* Reads one number of any type, on the host or the device. */
#ifndef KERNELS_NUMERIC_VALUE_H
#define KERNELS_NUMERIC_VALUE_H

#include <float.h>
#include <math.h>

#include "kernels/numeric/dtype.h"

#define DTYPE_CASE(constant, function, ...)                                                        \
    case constant:                                                                                 \
        function(constant, __VA_ARGS__);                                                           \
        break;

/* Calls an inline function with a constant type first, so that each type gets a loop of its own. */
#define WITH_CONSTANT_DTYPE(dtype, ...)                                                            \
    switch (dtype) {                                                                               \
        DTYPE_CASE(DTYPE_U8, __VA_ARGS__)                                                          \
        DTYPE_CASE(DTYPE_I8, __VA_ARGS__)                                                          \
        DTYPE_CASE(DTYPE_U16, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_I16, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_U32, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_I32, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_U64, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_I64, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_BOOL, __VA_ARGS__)                                                        \
        DTYPE_CASE(DTYPE_F8_E4M3, __VA_ARGS__)                                                     \
        DTYPE_CASE(DTYPE_F8_E5M2, __VA_ARGS__)                                                     \
        DTYPE_CASE(DTYPE_F16, __VA_ARGS__)                                                         \
        DTYPE_CASE(DTYPE_BF16, __VA_ARGS__)                                                        \
        DTYPE_CASE(DTYPE_F32, __VA_ARGS__)                                                         \
    default:                                                                                       \
        DTYPE_CASE(DTYPE_F64, __VA_ARGS__)                                                         \
    }

static ALWAYS_INLINE HOST_DEVICE bool is_finite(double value)
{
    return fabs(value) <= DBL_MAX;
}

/* True for the types whose sums and sums of squares over a block are exact in any order. */
static ALWAYS_INLINE HOST_DEVICE bool is_short_integer(enum dtype dtype)
{
    return !dtype_is_float(dtype) && dtype_size(dtype) <= 2;
}

static ALWAYS_INLINE HOST_DEVICE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ALWAYS_INLINE HOST_DEVICE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ALWAYS_INLINE HOST_DEVICE float float_of_half(uint32_t half)
{
    const uint32_t magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
    if (magnitude < 0x400)
        return (float)magnitude * float_of_bits(sign | (127 - 24) << 23);
    const uint32_t bias = magnitude < 0x7c00 ? 127 - 15 : 255 - 31;
    return float_of_bits(sign | ((magnitude << 13) + (bias << 23)));
}

static ALWAYS_INLINE HOST_DEVICE float float_of_e4m3(uint32_t byte)
{
    return (byte & 0x7f) == 0x7f ? NAN
                                 : 256 * float_of_half((byte & 0x80) << 8 | (byte & 0x7f) << 7);
}

/* The device's buffer is aligned, so the GPU can load whole elements instead of single bytes. */
#ifdef __CUDA_ARCH__
#define ELEMENT(bits, bytes, index) (((const uint##bits##_t *)(bytes))[index])
#else
#define ELEMENT(bits, bytes, index) load_le##bits((bytes) + (index) * ((bits) / 8))
#endif

/* A uint64 of 2^63 or more is returned as a negative number. */
static ALWAYS_INLINE HOST_DEVICE int64_t integer_at(enum dtype dtype, const uint8_t *bytes,
                                                    size_t index)
{
    switch (dtype) {
    case DTYPE_BOOL:
        return bytes[index] != 0;
    case DTYPE_U8:
        return bytes[index];
    case DTYPE_I8:
        return (int64_t)(int8_t)bytes[index];
    case DTYPE_U16:
        return ELEMENT(16, bytes, index);
    case DTYPE_I16:
        return (int16_t)ELEMENT(16, bytes, index);
    case DTYPE_U32:
        return ELEMENT(32, bytes, index);
    case DTYPE_I32:
        return (int32_t)ELEMENT(32, bytes, index);
    default:
        return (int64_t)ELEMENT(64, bytes, index);
    }
}

static ALWAYS_INLINE HOST_DEVICE double value_at(enum dtype dtype, const uint8_t *bytes,
                                                 size_t index)
{
    switch (dtype) {
    case DTYPE_F8_E4M3:
        return float_of_e4m3(bytes[index]);
    case DTYPE_F8_E5M2:
        return float_of_half((uint32_t)bytes[index] << 8);
    case DTYPE_F16:
        return float_of_half(ELEMENT(16, bytes, index));
    case DTYPE_BF16:
        return float_of_bits((uint32_t)ELEMENT(16, bytes, index) << 16);
    case DTYPE_F32:
        return float_of_bits(ELEMENT(32, bytes, index));
    case DTYPE_F64:
        return double_of_bits(ELEMENT(64, bytes, index));
    case DTYPE_U64:
        return (double)ELEMENT(64, bytes, index);
    default:
        return (double)integer_at(dtype, bytes, index);
    }
}

#endif
