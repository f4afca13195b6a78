#include "base/bytes.h"

static ALWAYS_INLINE void copy_each(uint8_t *to, size_t to_stride, const uint8_t *from,
                                    size_t from_stride, size_t count, size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

/* Copies items of more than `part` bytes and at most twice as many, as two parts that may overlap.
 */
static ALWAYS_INLINE void copy_in_two(uint8_t *to, size_t to_stride, const uint8_t *from,
                                      size_t from_stride, size_t count, size_t size, size_t part)
{
    for (size_t i = 0; i < count; i++, to += to_stride, from += from_stride) {
        memcpy(to, from, part);
        memcpy(to + size - part, from + size - part, part);
    }
}

/* A copy of a size that the compiler knows is one instruction instead of a call. */
void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                  size_t count, size_t size)
{
    if (size == 1)
        copy_each(to, to_stride, from, from_stride, count, 1);
    else if (size == 2)
        copy_each(to, to_stride, from, from_stride, count, 2);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, count, 4);
    else if (size == 8)
        copy_each(to, to_stride, from, from_stride, count, 8);
    else if (size > 8 && size <= 16)
        copy_in_two(to, to_stride, from, from_stride, count, size, 8);
    else if (size > 48 && size <= 96)
        copy_in_two(to, to_stride, from, from_stride, count, size, 48);
    else
        copy_each(to, to_stride, from, from_stride, count, size);
}

static ALWAYS_INLINE void swap_each(uint8_t *bytes, size_t size, size_t width)
{
    for (size_t at = 0; at < size; at += width) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, width);
        word = width == 2   ? __builtin_bswap16((uint16_t)word)
               : width == 4 ? __builtin_bswap32((uint32_t)word)
                            : __builtin_bswap64(word);
        memcpy(bytes + at, &word, width);
    }
}

void swap_bytes(uint8_t *bytes, size_t size, size_t width)
{
    if (width == 2)
        swap_each(bytes, size, 2);
    else if (width == 4)
        swap_each(bytes, size, 4);
    else if (width == 8)
        swap_each(bytes, size, 8);
}

size_t repeated_bytes(const uint8_t *bytes, size_t size)
{
    size_t length = 0;
    while (length + 8 <= size && load_le64(bytes + length) == bytes[0] * 0x0101010101010101U)
        length += 8;
    while (length < size && bytes[length] == bytes[0])
        length++;
    return length;
}
