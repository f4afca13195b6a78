/* Byte-level helpers shared by host and device code. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "shardvet needs a little-endian machine"
#endif

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#define UNROLL_ON_HOST
#else
#define HOST_DEVICE
#define UNROLL_ON_HOST _Pragma("GCC unroll 9")
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

static inline HOST_DEVICE uint16_t load_le16(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline HOST_DEVICE uint32_t load_le32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline HOST_DEVICE uint64_t load_le64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t load_be16(const uint8_t *bytes)
{
    return __builtin_bswap16(load_le16(bytes));
}

static inline uint32_t load_be32(const uint8_t *bytes)
{
    return __builtin_bswap32(load_le32(bytes));
}

static inline void store_le16(uint8_t *bytes, uint16_t value)
{
    memcpy(bytes, &value, sizeof value);
}

static inline void store_be16(uint8_t *bytes, uint16_t value)
{
    store_le16(bytes, __builtin_bswap16(value));
}

static inline void store_le64(uint8_t *bytes, uint64_t value)
{
    memcpy(bytes, &value, sizeof value);
}

/* `bits` must not be zero. */
static inline HOST_DEVICE int trailing_zeros(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)bits) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

/* Returns the index of the highest bit that is set. `bits` must not be zero. */
static inline HOST_DEVICE int highest_bit(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return 63 - __clzll((long long)bits);
#else
    return 63 ^ __builtin_clzll(bits);
#endif
}

static inline HOST_DEVICE int count_bits(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

static inline HOST_DEVICE uint64_t reverse_bytes(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return (uint64_t)__byte_perm((uint32_t)value, 0, 0x0123) << 32 |
           __byte_perm((uint32_t)(value >> 32), 0, 0x0123);
#else
    return __builtin_bswap64(value);
#endif
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Copies `count` items of `size` bytes, which lie a stride apart. */
void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                  size_t count, size_t size);
/* Changes the byte order of numbers that are `width` bytes wide. */
void swap_bytes(uint8_t *bytes, size_t size, size_t width);

/* Returns the length of the run of equal bytes at the start. */
size_t repeated_bytes(const uint8_t *bytes, size_t size);

static inline bool all_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
