#include "tests/unit/numbers.h"

#include <math.h>
#include <stdlib.h>

#include "tests/unit/damage.h"

static const int fraction_bits[DTYPE_COUNT] = {
    [DTYPE_F8_E4M3] = 3, [DTYPE_F8_E5M2] = 2, [DTYPE_F16] = 10,
    [DTYPE_BF16] = 7,    [DTYPE_F32] = 23,    [DTYPE_F64] = 52,
};

static uint64_t sign_bit(enum dtype dtype)
{
    return (uint64_t)1 << (8 * dtype_size(dtype) - 1);
}

uint64_t exponent_mask(enum dtype dtype)
{
    return sign_bit(dtype) - ((uint64_t)1 << fraction_bits[dtype]);
}

void set_bits(struct numbers numbers, size_t index, uint64_t bits)
{
    const size_t size = dtype_size(numbers.dtype);
    memcpy((uint8_t *)numbers.bytes + index * size, &bits, size);
}

struct numbers random_numbers(enum dtype dtype, size_t count, enum flavour flavour)
{
    struct damager random = {.state = count * DTYPE_COUNT + dtype};
    uint8_t *memory = malloc(count * dtype_size(dtype) + 1);
    if (!memory)
        abort();
    const struct numbers numbers = {dtype, memory + 1, count};
    const uint64_t sign = sign_bit(dtype), varied = ((uint64_t)4 << fraction_bits[dtype]) - 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)random_below(&random, UINT32_MAX) << 32;
        bits |= random_below(&random, UINT32_MAX);
        if (flavour == SIMILAR_SIZES)
            bits = dtype_is_float(dtype) ? sign / 2 | (bits & (sign | varied)) : bits % 3 - 1;
        if (flavour == NEARLY_EQUAL)
            bits = sign / 2 | (bits & (dtype_size(dtype) == 8 ? 0xffffff : 3));
        set_bits(numbers, i, bits);
    }
    return numbers;
}

void free_numbers(struct numbers numbers)
{
    free((uint8_t *)numbers.bytes - 1);
}

static long double magnitude_of(enum dtype dtype, uint64_t bits)
{
    const int width = fraction_bits[dtype];
    const uint64_t one = (uint64_t)1 << width, fraction = bits % one;
    const int exponent = (int)(bits >> width), top = (int)(exponent_mask(dtype) >> width);
    if (dtype == DTYPE_F8_E4M3 ? bits == 0x7f : exponent == top)
        return fraction ? NAN : INFINITY;
    return exponent == 0 ? ldexpl(fraction, 1 - top / 2 - width)
                         : ldexpl(one + fraction, exponent - top / 2 - width);
}

long double exact_value(struct numbers numbers, size_t index)
{
    const enum dtype dtype = numbers.dtype;
    const uint64_t sign = sign_bit(dtype);
    uint64_t bits = 0;
    memcpy(&bits, numbers.bytes + index * dtype_size(dtype), dtype_size(dtype));
    if (dtype_is_float(dtype))
        return (bits & sign ? -1 : 1) * magnitude_of(dtype, bits & ~sign);
    if (dtype == DTYPE_BOOL)
        return bits != 0;
    return dtype_code(dtype)[0] == 'I' && (bits & sign) ? bits - 2.0L * sign : bits;
}
