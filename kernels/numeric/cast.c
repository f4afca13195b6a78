#include "kernels/numeric/cpu.h"

static uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Clears the `low` bits, and sets the next one if any was set: rounding to odd. */
static uint64_t with_sticky_bit(uint64_t bits, uint64_t low)
{
    return (bits | ((bits & low) + low)) & ~low;
}

static uint32_t shift_rounding(uint32_t bits, int shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static ALWAYS_INLINE uint32_t half_of_float(float value)
{
    const float magnitude = fabsf(value);
    const uint32_t sign = bits_of_float(value) >> 16 & 0x8000;
    /* The last bit of the float 0.5 has the same weight as the last bit of a subnormal half, so the
     * addition does the rounding. */
    if (magnitude < 0x1p-14F)
        return sign | (bits_of_float(magnitude + 0.5F) - bits_of_float(0.5F));
    if (magnitude < 0x1p16F)
        return sign | shift_rounding(bits_of_float(magnitude) - ((127 - 15) << 23), 13);
    return sign | (isnan(value) ? 0x7e00 : 0x7c00);
}

/* A value that is too large gets the code `overflow`, which is infinity if the type has one. */
static uint32_t float8_of_float(float value, int fraction_bits, int bias, uint32_t overflow)
{
    const float magnitude = fabsf(value);
    const uint32_t sign = bits_of_float(value) >> 24 & 0x80;
    const float unit_is_last_bit = ldexpf(1, 24 - bias - fraction_bits);
    if (isnan(value))
        return 0x7f;
    if (magnitude < ldexpf(1, 1 - bias))
        return sign |
               (bits_of_float(magnitude + unit_is_last_bit) - bits_of_float(unit_is_last_bit));
    const uint32_t rebased = bits_of_float(magnitude) - ((uint32_t)(127 - bias) << 23);
    return sign | (uint32_t)min_u64(shift_rounding(rebased, 23 - fraction_bits), overflow);
}

static ALWAYS_INLINE void store_bits(enum dtype to, uint8_t *out, uint64_t bits)
{
    if (dtype_size(to) == 8)
        memcpy(out, &bits, 8);
    else if (dtype_size(to) == 4)
        memcpy(out, &bits, 4);
    else if (dtype_size(to) == 2)
        memcpy(out, &bits, 2);
    else
        *out = (uint8_t)bits;
}

static ALWAYS_INLINE bool store_float(enum dtype to, uint8_t *out, double value, bool was_finite)
{
    if (isnan(value))
        value = NAN;
    const float odd =
        (float)double_of_bits(with_sticky_bit(bits_of_double(value), BITS_BELOW_STICKY));
    uint64_t bits, infinity;
    if (to == DTYPE_F64) {
        bits = bits_of_double(value);
        infinity = bits_of_double(INFINITY);
    } else if (to == DTYPE_F32) {
        bits = bits_of_float((float)value);
        infinity = bits_of_float(INFINITY);
    } else if (to == DTYPE_BF16) {
        bits = shift_rounding(bits_of_float(odd), 16);
        infinity = 0x7f80;
    } else if (dtype_size(to) == 1) {
        infinity = to == DTYPE_F8_E4M3 ? 0x7f : 0x7c;
        bits = to == DTYPE_F8_E4M3 ? float8_of_float(odd, 3, 7, 0x7f)
                                   : float8_of_float(odd, 2, 15, 0x7c);
    } else {
        bits = half_of_float(odd);
        infinity = 0x7c00;
    }
    store_bits(to, out, bits);
    return !was_finite || (bits & infinity) != infinity;
}

/* `bits` is in two's complement if `negative`. */
static ALWAYS_INLINE bool store_integer(enum dtype to, uint8_t *out, uint64_t bits, bool negative)
{
    const bool is_signed = to == DTYPE_I8 || to == DTYPE_I16 || to == DTYPE_I32 || to == DTYPE_I64;
    const uint64_t most =
        to == DTYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * dtype_size(to) + is_signed);
    store_bits(to, out, bits);
    return negative ? is_signed && ~bits <= most : bits <= most;
}

static ALWAYS_INLINE bool cast_one(enum dtype from, const uint8_t *in, double divisor,
                                   enum dtype to, uint8_t *out)
{
    double value = value_at(from, in, 0);
    if (!dtype_is_float(from) && divisor == 1) {
        const uint64_t bits = (uint64_t)integer_at(from, in, 0);
        const bool negative = from != DTYPE_U64 && (int64_t)bits < 0;
        if (!dtype_is_float(to))
            return store_integer(to, out, bits, negative);
        /* `value` has been rounded once, and rounding it again could go the wrong way. */
        if (to != DTYPE_F64 && fabs(value) >= 0x1p53)
            value = copysign((double)with_sticky_bit(negative ? -bits : bits, 0x7ff), value);
    }
    const double quotient = divisor == 1 ? value : value / divisor;
    if (dtype_is_float(to))
        return store_float(to, out, quotient, is_finite(value));
    if (quotient >= 0x1p63 && quotient < 0x1p64)
        return store_integer(to, out, (uint64_t)quotient, false);
    return quotient >= -0x1p63 && quotient < 0x1p63 && (double)(int64_t)quotient == quotient &&
           store_integer(to, out, (uint64_t)(int64_t)quotient, quotient < 0);
}

static ALWAYS_INLINE void cast_from(enum dtype from, struct numbers numbers, double divisor,
                                    enum dtype to, uint8_t *out, size_t *index)
{
    size_t i = *index;
    while (i < numbers.count && cast_one(from, numbers.bytes + i * dtype_size(from), divisor, to,
                                         out + i * dtype_size(to)))
        i++;
    *index = i;
}

/* Labels are usually cast to int64, so this case has its own loops. */
static size_t cast_to_i64(struct numbers numbers, uint8_t *out)
{
    size_t index = 0;
    WITH_CONSTANT_DTYPE(numbers.dtype, cast_from, numbers, 1, DTYPE_I64, out, &index)
    return index;
}

size_t numeric_cast(const struct compute *compute, struct numbers numbers, double divisor,
                    enum dtype to, uint8_t *out)
{
    if (numbers.count == 0)
        return 0;
    if (divisor == 1 && to == numbers.dtype && to != DTYPE_BOOL) {
        memcpy(out, numbers.bytes, numbers.count * dtype_size(to));
        return numbers.count;
    }
    if (divisor == 1 && to == DTYPE_I64)
        return cast_to_i64(numbers, out);
    const struct numeric_kernels *kernels = numeric_kernels_for(compute->simd);
    size_t index = 0;
    if (kernels->cast_to_float && dtype_is_float(to) && dtype_size(to) > 1)
        index = kernels->cast_to_float(numbers, divisor, to, out);
    WITH_CONSTANT_DTYPE(numbers.dtype, cast_from, numbers, divisor, to, out, &index)
    return index;
}

double numeric_value(struct numbers numbers, size_t index)
{
    return value_at(numbers.dtype, numbers.bytes, index);
}

void numeric_to_doubles(struct numbers numbers, double *out)
{
    numeric_cast(&(struct compute){.simd = simd_best()}, numbers, 1, DTYPE_F64, (uint8_t *)out);
}
