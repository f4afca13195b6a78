#include <math.h>
#include <stdlib.h>

#include "tests/unit/numbers.h"
#include "tests/unit/suites.h"

/* Rounds to the nearest of a float type, or to infinity. */
static long double rounded(long double value, enum dtype to)
{
    static const struct {
        int digits, top_exponent;
    } formats[DTYPE_COUNT] = {[DTYPE_F16] = {11, 15},
                              [DTYPE_BF16] = {8, 127},
                              [DTYPE_F32] = {24, 127},
                              [DTYPE_F64] = {53, 1023}};
    if (!isfinite(value) || value == 0)
        return value;
    const int top = formats[to].top_exponent, exponent = ilogbl(value);
    const int last_place = (exponent > 1 - top ? exponent : 1 - top) + 1 - formats[to].digits;
    const long double nearest = ldexpl(rintl(ldexpl(value, -last_place)), last_place);
    return fabsl(nearest) >= ldexpl(2, top) ? value * INFINITY : nearest;
}

static bool expect(long double value, double divisor, enum dtype to, long double *expected)
{
    *expected = divisor == 1 ? value : (double)value / divisor;
    if (dtype_is_float(to)) {
        *expected = rounded(*expected, to);
        return isfinite(*expected) || !isfinite(value);
    }
    const long double span = to == DTYPE_BOOL ? 2 : ldexpl(1, 8 * (int)dtype_size(to));
    const long double least = dtype_code(to)[0] == 'I' ? -span / 2 : 0;
    *expected += 0; /* Integers have no -0. */
    return *expected >= least && *expected < least + span && *expected == rintl(*expected);
}

static bool is_same(long double a, long double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Starts again after each number that does not fit, where all paths must stop. */
static void assert_cast(struct numbers numbers, double divisor, enum dtype to)
{
    const struct numbers first = random_numbers(to, numbers.count, ANY_BITS);
    const struct numbers other = random_numbers(to, numbers.count, ANY_BITS);
    bool right = true;
    size_t start = 0;
    while (right && start < numbers.count) {
        const struct numbers rest = {numbers.dtype,
                                     numbers.bytes + start * dtype_size(numbers.dtype),
                                     numbers.count - start};
        const size_t done =
            numeric_cast(&(struct compute){0}, rest, divisor, to, (uint8_t *)first.bytes);
        long double expected;
        for (size_t i = 0; i < done; i++)
            right &= expect(exact_value(rest, i), divisor, to, &expected) &&
                     is_same(exact_value(first, i), expected);
        right &= done == rest.count || !expect(exact_value(rest, done), divisor, to, &expected);
        FOR_EACH_CPU_PATH (compute)
            right &= numeric_cast(&compute, rest, divisor, to, (uint8_t *)other.bytes) == done &&
                     memcmp(first.bytes, other.bytes, done * dtype_size(to)) == 0;
        start += done + 1;
    }
    ck_assert_msg(right, "%s / %g to %s is wrong before %zu", dtype_name(numbers.dtype), divisor,
                  dtype_name(to), start);
    free_numbers(first);
    free_numbers(other);
}

static struct numbers every_value_of(enum dtype dtype)
{
    const struct numbers numbers = random_numbers(dtype, 1U << 8 * dtype_size(dtype), ANY_BITS);
    for (size_t i = 0; i < numbers.count; i++)
        set_bits(numbers, i, i);
    return numbers;
}

START_TEST(every_short_value_reads_rightly)
{
    const struct numbers numbers =
        dtype_size(_i) <= 2 ? every_value_of(_i) : random_numbers(_i, 9999, ANY_BITS);
    double *doubles = malloc(numbers.count * sizeof *doubles);
    numeric_to_doubles(numbers, doubles);
    size_t wrong = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        const double expected = (double)exact_value(numbers, i);
        wrong += !is_same(doubles[i], expected) || !is_same(numeric_value(numbers, i), expected);
    }
    ck_assert_uint_eq(wrong, 0);
    for (enum dtype to = DTYPE_F16; to <= DTYPE_F32; to++)
        assert_cast(numbers, 1, to);
    free(doubles);
    free_numbers(numbers);
}
END_TEST

START_TEST(casts_match_rounding_in_long_double)
{
    static const double divisors[] = {1, 255, -0.5, 1e-300};
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        const struct numbers numbers = random_numbers(_i, 301, flavour);
        for (enum dtype to = 0; to < DTYPE_COUNT; to = to == DTYPE_BOOL ? DTYPE_F16 : to + 1) {
            for (size_t i = 0; i < COUNT_OF(divisors); i++)
                assert_cast(numbers, divisors[i], to);
        }
        free_numbers(numbers);
    }
}
END_TEST

START_TEST(doubles_beside_every_tie_round_once)
{
    static double values[3 * 0x8000];
    const struct numbers all = every_value_of(_i);
    size_t count = 0;
    for (size_t i = 1; i < exponent_mask(_i); i++) {
        const double tie = (double)(exact_value(all, i - 1) + exact_value(all, i)) / 2;
        values[count++] = nextafter(tie, 0);
        values[count++] = tie;
        values[count++] = -nextafter(tie, INFINITY);
    }
    assert_cast((struct numbers){DTYPE_F64, (const uint8_t *)values, count}, 1, _i);
    free_numbers(all);
}
END_TEST

START_TEST(pixels_are_scaled_as_in_single_precision)
{
    const struct numbers pixels = every_value_of(DTYPE_U8), out = random_numbers(_i, 256, ANY_BITS);
    FOR_EACH_CPU_PATH (compute) {
        ck_assert_uint_eq(numeric_cast(&compute, pixels, 255, _i, (uint8_t *)out.bytes), 256);
        for (size_t i = 0; i < 256; i++)
            ck_assert(exact_value(out, i) == rounded((float)i / 255.0F, _i));
    }
    free_numbers(pixels);
    free_numbers(out);
}
END_TEST

START_TEST(the_edges_are_as_by_hand)
{
    static const struct {
        enum dtype from, to;
        uint64_t bits;
        bool fits;
        uint64_t expected;
    } cases[] = {
        {DTYPE_U16, DTYPE_F16, 65519, true, 0x7bff},
        {DTYPE_U16, DTYPE_F16, 65520, false, 0},
        {DTYPE_F32, DTYPE_BF16, 0x7f7f7fff, true, 0x7f7f},
        {DTYPE_F32, DTYPE_BF16, 0x7f7f8000, false, 0},
        {DTYPE_F32, DTYPE_BF16, 0x7f800001, true, 0x7fc0},
        {DTYPE_F32, DTYPE_F16, 0xff800000, true, 0xfc00},
        {DTYPE_F64, DTYPE_F16, 0x7ff0000000000001, true, 0x7e00},
        {DTYPE_F32, DTYPE_I32, 0x7fc00000, false, 0},
        {DTYPE_F64, DTYPE_I64, 0xc3e0000000000000, true, 0x8000000000000000},
        {DTYPE_F64, DTYPE_I64, 0x43e0000000000000, false, 0},
        {DTYPE_U64, DTYPE_I64, INT64_MAX, true, INT64_MAX},
        {DTYPE_U64, DTYPE_I64, 0x8000000000000000, false, 0},
        {DTYPE_I64, DTYPE_F32, 0x4000004000000001, true, 0x5e800001},
        {DTYPE_I16, DTYPE_I8, 0xff80, true, 0x80},
        {DTYPE_I16, DTYPE_I8, 0xff7f, false, 0},
        {DTYPE_BOOL, DTYPE_BOOL, 7, true, 1},
        {DTYPE_F8_E4M3, DTYPE_I16, 0x7e, true, 448},
        {DTYPE_F8_E5M2, DTYPE_U16, 0x7b, true, 57344},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t in[32 * 8] = {0}, out[32 * 8];
        const struct numbers numbers = {cases[i].from, in, 32};
        const size_t size = dtype_size(cases[i].to);
        set_bits(numbers, 21, cases[i].bits);
        FOR_EACH_CPU_PATH (compute) {
            ck_assert_uint_eq(numeric_cast(&compute, numbers, 1, cases[i].to, out),
                              cases[i].fits ? 32 : 21);
            ck_assert(!cases[i].fits || memcmp(out + 21 * size, &cases[i].expected, size) == 0);
        }
    }
}
END_TEST

void add_cast_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_short_value_reads_rightly, 0, DTYPE_COUNT);
    tcase_add_loop_test(tests, casts_match_rounding_in_long_double, 0, DTYPE_COUNT);
    tcase_add_loop_test(tests, doubles_beside_every_tie_round_once, DTYPE_F16, DTYPE_BF16 + 1);
    tcase_add_loop_test(tests, pixels_are_scaled_as_in_single_precision, DTYPE_F16, DTYPE_F32 + 1);
    tcase_add_test(tests, the_edges_are_as_by_hand);
}
