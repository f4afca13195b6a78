/* Updates the counters of statistics. On the device many threads share one set of statistics, so
 * the updates are atomic there. They commute, so every order gives the same totals. */
#ifndef KERNELS_COUNTERS_H
#define KERNELS_COUNTERS_H

#include "base/bytes.h"

__extension__ typedef unsigned __int128 wide_sum;

static inline HOST_DEVICE int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* Returns the counter's previous value. */
static ALWAYS_INLINE HOST_DEVICE uint64_t counter_add(uint64_t *counter, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
#else
    return (*counter += amount) - amount;
#endif
}

static ALWAYS_INLINE HOST_DEVICE void counter_add_wide(wide_sum *counter, wide_sum amount)
{
#ifdef __CUDA_ARCH__
    uint64_t *halves = (uint64_t *)counter;
    const uint64_t low = (uint64_t)amount;
    const uint64_t high = (uint64_t)(amount >> 64) + (counter_add(&halves[0], low) + low < low);
    if (high)
        counter_add(&halves[1], high);
#else
    *counter += amount;
#endif
}

static ALWAYS_INLINE HOST_DEVICE void counter_raise(int *maximum, int value)
{
#ifdef __CUDA_ARCH__
    atomicMax(maximum, value);
#else
    *maximum = max_int(*maximum, value);
#endif
}

static ALWAYS_INLINE HOST_DEVICE void counter_set_bits(unsigned *set, unsigned bits)
{
#ifdef __CUDA_ARCH__
    atomicOr(set, bits);
#else
    *set |= bits;
#endif
}

#endif
