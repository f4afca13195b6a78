#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/numeric/order.h"
#include "tests/unit/numbers.h"
#include "tests/unit/suites.h"

static const struct channels one_channel = {1, 1};

static const struct shape {
    struct channels channels;
    size_t records;
} shapes[] = {
    {{1, 1}, 1},     {{1, 1}, 15},   {{1, 1}, 16},    {{1, 1}, 67},    {{1, 784}, 1},
    {{1, 1}, 25001}, {{2, 1}, 3},    {{2, 1}, 12399}, {{3, 1}, 1},     {{3, 1}, 17},
    {{3, 1}, 8299},  {{4, 1}, 5},    {{4, 1}, 6211},  {{3, 49}, 1},    {{3, 49}, 503},
    {{2, 2}, 6200},  {{4, 1024}, 7}, {{3, 4099}, 2},  {{2, 24577}, 1},
};

static const size_t widths[] = {1, 2, 15, 16, 17, 33, 362, 2187, 100000};

static struct numbers numbers_for(enum dtype dtype, struct shape shape, enum flavour flavour)
{
    return random_numbers(dtype, shape.channels.count * shape.channels.plane * shape.records,
                          flavour);
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

static void assert_moments(struct numbers numbers, struct channels channels, size_t channel,
                           const struct moments *found)
{
    long double sum = 0, squares = 0, min = INFINITY, max = -INFINITY;
    uint64_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < numbers.count; i++) {
            if (i / channels.plane % channels.count != channel)
                continue;
            const long double value = (double)exact_value(numbers, i);
            if (isfinite(value) && pass == 0) {
                count++;
                sum += value;
                min = value < min ? value : min;
                max = value > max ? value : max;
            } else if (isfinite(value) && min < max) {
                squares += (value - sum / count) * (value - sum / count);
            }
        }
    }
    ck_assert_uint_eq(found->count, count);
    if (count == 0) {
        ck_assert(same_bits(found, &(struct moments){0}, sizeof *found));
        return;
    }
    ck_assert(found->min == min && found->max == max);
    ck_assert(fabsl(found->mean - sum / count) <= 1e-14L * fmaxl(-min, max) + DBL_TRUE_MIN);
    /* Merging goes through means, which are rounded to doubles. */
    const long double slack = 1e-7L * squares + DBL_EPSILON * fabsl(sum) * sqrtl(squares / count);
    ck_assert_msg(squares > DBL_MAX ? found->squares == INFINITY
                                    : fabsl(found->squares - squares) <= slack + DBL_MIN,
                  "%s: squares %.17g, not %.17Lg", dtype_name(numbers.dtype), found->squares,
                  squares);
}

static void assert_same_summary(struct compute *compute, struct numbers numbers,
                                struct channels channels)
{
    const struct summary expected = numeric_summarize(&(struct compute){0}, numbers, channels);
    const struct summary found = numeric_summarize(compute, numbers, channels);
    ck_assert_msg(same_bits(&found, &expected, sizeof found), "%s differs on %zu %s in {%zu, %zu}",
                  compute->gpu ? "the GPU" : simd_name(compute->simd), numbers.count,
                  dtype_name(numbers.dtype), channels.count, channels.plane);
}

static struct summary checked_summary(struct numbers numbers, struct channels channels)
{
    const struct summary summary = numeric_summarize(&(struct compute){0}, numbers, channels);
    uint64_t counted = summary.non_finite;
    for (size_t channel = 0; channel < channels.count; channel++) {
        assert_moments(numbers, channels, channel, &summary.channels[channel]);
        counted += summary.channels[channel].count;
    }
    ck_assert_uint_eq(counted, numbers.count);
    FOR_EACH_CPU_PATH (compute)
        assert_same_summary(&compute, numbers, channels);
    return summary;
}

static struct moments moments_of_doubles(const double *values, size_t count)
{
    const struct numbers numbers = {DTYPE_F64, (const uint8_t *)values, count};
    return checked_summary(numbers, one_channel).channels[0];
}

START_TEST(summaries_match_two_passes_in_long_double)
{
    for (size_t i = 0; i < COUNT_OF(shapes) * FLAVOURS; i++) {
        const struct numbers numbers = numbers_for(_i, shapes[i / FLAVOURS], i % FLAVOURS);
        checked_summary(numbers, shapes[i / FLAVOURS].channels);
        free_numbers(numbers);
    }
}
END_TEST

START_TEST(extreme_bits_overflow_no_lane)
{
    const struct numbers numbers = random_numbers(_i, BLOCK_BYTES, ANY_BITS);
    const uint64_t top = (uint64_t)1 << (8 * dtype_size(_i) - 1);
    const uint64_t extremes[] = {0, top - 1, top, UINT64_MAX};
    for (size_t extreme = 0; extreme < COUNT_OF(extremes); extreme++) {
        for (size_t i = 1; i < numbers.count; i++)
            set_bits(numbers, i, extremes[extreme]);
        checked_summary(numbers, one_channel);
    }
    free_numbers(numbers);
}
END_TEST

START_TEST(awkward_doubles_are_summed_rightly)
{
    static double values[10000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i % 2 ? 1e9 + 1 : 1e9 - 1;
    struct moments found = moments_of_doubles(values, COUNT_OF(values));
    ck_assert(found.mean == 1e9 && found.squares == 10000);

    for (int power = 0; power < 30; power++) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = ldexp(1, power) + sin((double)i);
        moments_of_doubles(values, COUNT_OF(values));
    }

    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i < 3072 ? DBL_MAX : -DBL_MAX;
    ck_assert(moments_of_doubles(values, 3072).squares == 0);
    ck_assert(moments_of_doubles(values, 6144).mean == 0);
    ck_assert(moments_of_doubles(values + 1, 9999).squares == INFINITY);

    for (size_t i = 0; i < 100; i++)
        values[i] = i % 2 ? DBL_TRUE_MIN : 3 * DBL_TRUE_MIN;
    ck_assert(moments_of_doubles(values, 100).mean == 2 * DBL_TRUE_MIN);

    for (size_t i = 0; i < 100; i++)
        values[i] = i % 3 == 1 ? 0.0 : -0.0;
    found = moments_of_doubles(values, 100);
    ck_assert(same_bits(&found, &(struct moments){.count = 100}, sizeof found));
    ck_assert_uint_eq(moments_of_doubles(values, 0).count, 0);
}
END_TEST

START_TEST(moments_merge_as_by_hand)
{
    struct moments all = {0};
    moments_merge(&all, &(struct moments){2, 1, 3, 2, 2});
    moments_merge(&all, &(struct moments){0});
    moments_merge(&all, &(struct moments){2, 5, 11, 8, 18});
    ck_assert(same_bits(&all, &(struct moments){4, 1, 11, 5, 56}, sizeof all));
}
END_TEST

START_TEST(a_non_finite_value_is_found_at_every_place)
{
    const size_t block = BLOCK_BYTES / dtype_size(_i), margin = 2 * MAX_LANES + 3;
    const struct numbers numbers = random_numbers(_i, block + margin, SIMILAR_SIZES);
    const uint64_t infinity = _i == DTYPE_F8_E4M3 ? 0x7f : exponent_mask(_i);
    const uint64_t planted[] = {infinity, infinity | 1, UINT64_MAX, infinity << 1 | infinity};
    const struct bounds wide = {-100, 100};
    ck_assert_uint_eq(numeric_find_non_finite(numbers), numbers.count);
    for (size_t at = 0; at < numbers.count; at = at == margin ? block - margin : at + 1) {
        set_bits(numbers, at, planted[at % COUNT_OF(planted)]);
        ck_assert_uint_eq(numeric_find_non_finite(numbers), at);
        ck_assert_uint_eq(numeric_find_outside(numbers, wide), numbers.count);
        FOR_EACH_CPU_PATH (compute) {
            const struct summary one = numeric_summarize(&compute, numbers, one_channel);
            const struct summary three =
                numeric_summarize(&compute, numbers, (struct channels){3, 1});
            ck_assert(one.non_finite == 1 && one.channels[0].min > -100 &&
                      one.channels[0].max < 100);
            ck_assert_uint_eq(three.channels[at % 3].count, numbers.count / 3 - 1);
        }
        set_bits(numbers, at, 0);
    }
    free_numbers(numbers);
}
END_TEST

START_TEST(the_first_value_outside_is_found)
{
    const struct numbers numbers = random_numbers(_i, 150, ANY_BITS);
    for (size_t i = 0; i < numbers.count; i++) {
        const double end = (double)exact_value(numbers, i);
        const struct bounds bounds = {i % 2 ? end : -INFINITY, i % 2 ? INFINITY : end};
        size_t first = 0;
        for (; first < numbers.count; first++) {
            const double value = (double)exact_value(numbers, first);
            if (isfinite(value) && (value < bounds.low || value > bounds.high))
                break;
        }
        ck_assert_uint_eq(numeric_find_outside(numbers, bounds), first);
    }
    memset((uint8_t *)numbers.bytes, 0, numbers.count * dtype_size(_i));
    for (size_t at = numbers.count; at-- > 0;) {
        set_bits(numbers, at, at % 2 ? 1 : 1 | (uint64_t)1 << (8 * dtype_size(_i) - 1));
        ck_assert_uint_eq(numeric_find_outside(numbers, (struct bounds){0, 0}), at);
    }
    free_numbers(numbers);
}
END_TEST

/* Returns the sums, to be freed. */
static double *same_row_sums(struct compute *compute, struct numbers numbers, size_t width)
{
    const size_t size = numbers.count / width * sizeof(double);
    double *expected = malloc(size), *found = malloc(size);
    numeric_row_sums(&(struct compute){0}, numbers, width, expected);
    numeric_row_sums(compute, numbers, width, found);
    ck_assert(same_bits(found, expected, size));
    free(expected);
    return found;
}

static void assert_row_sum(struct numbers numbers, size_t first, size_t width, double found)
{
    long double sum = 0, size = 0;
    for (size_t i = first; i < first + width; i++) {
        sum += exact_value(numbers, i);
        size += fabsl(exact_value(numbers, i));
    }
    if (isfinite(size))
        ck_assert(size > DBL_MAX || fabsl(found - sum) <= 1e-13L * size);
    else
        ck_assert(!isfinite(found));
}

START_TEST(row_sums_match_long_double)
{
    for (size_t i = 0; i < COUNT_OF(widths) * 2; i++) {
        const size_t width = widths[i / 2], rows = width < 10000 ? 9 : 1;
        const struct numbers numbers = random_numbers(_i, rows * width, i % 2);
        FOR_EACH_CPU_PATH (compute) {
            double *sums = same_row_sums(&compute, numbers, width);
            for (size_t row = 0; compute.simd == SIMD_PORTABLE && row < rows; row++)
                assert_row_sum(numbers, row * width, width, sums[row]);
            free(sums);
        }
        free_numbers(numbers);
    }
}
END_TEST

START_TEST(the_gpu_sums_alike)
{
    struct gpu_queue queue;
    struct compute compute = {.simd = simd_best(), .gpu = &queue};
    ck_assert(gpu_queue_open(&queue, 0));
    for (size_t i = 0; i < COUNT_OF(shapes) * FLAVOURS; i++) {
        const struct numbers numbers = numbers_for(_i, shapes[i / FLAVOURS], i % FLAVOURS);
        const uint64_t before = queue.batches_done;
        assert_same_summary(&compute, numbers, shapes[i / FLAVOURS].channels);
        ck_assert_uint_eq(queue.batches_done - before, numbers.count * dtype_size(_i) >= 4 * KIB);
        free_numbers(numbers);
    }
    for (size_t i = 0; i < COUNT_OF(widths) * 2; i++) {
        const size_t width = widths[i / 2];
        const struct numbers numbers = random_numbers(_i, (9000 / width + 1) * width, i % 2);
        const uint64_t before = queue.batches_done;
        free(same_row_sums(&compute, numbers, width));
        ck_assert_uint_eq(queue.batches_done - before, 1);
        free_numbers(numbers);
    }
    ck_assert(compute.offloadable_seconds == 0);
    gpu_queue_close(&queue);
}
END_TEST

START_TEST(the_gpu_splits_long_runs_and_the_cpu_takes_over)
{
    static const struct channels layouts[] = {{1, 1}, {3, 1}, {3, 49}, {3, 1029}, {3, 343000}};
    const struct numbers numbers = random_numbers(DTYPE_F32, 6 * 343000, SIMILAR_SIZES);
    struct gpu_queue queue;
    struct compute compute = {.simd = simd_best(), .gpu = &queue};
    ck_assert(gpu_queue_open(&queue, 0));
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct numbers whole = numbers;
        whole.count -= whole.count % (layouts[i].count * layouts[i].plane);
        assert_same_summary(&compute, whole, layouts[i]);
    }
    ck_assert_uint_eq(queue.batches_done, 3 * COUNT_OF(layouts));
    free(same_row_sums(&compute, (struct numbers){DTYPE_F32, numbers.bytes, 400000}, 2));
    free(same_row_sums(&compute, numbers, 343));
    free(same_row_sums(&compute, numbers, numbers.count));
    ck_assert_uint_eq(queue.batches_done, 3 * COUNT_OF(layouts) + 2 + 3);

    queue.status = GPU_NO_DEVICE;
    assert_same_summary(&compute, numbers, one_channel);
    free(same_row_sums(&compute, numbers, 343));
    gpu_queue_close(&queue);
    free_numbers(numbers);
}
END_TEST

void add_numeric_tests(TCase *tests)
{
    tcase_add_loop_test(tests, summaries_match_two_passes_in_long_double, 0, DTYPE_COUNT);
    tcase_add_loop_test(tests, extreme_bits_overflow_no_lane, 0, DTYPE_COUNT);
    tcase_add_test(tests, awkward_doubles_are_summed_rightly);
    tcase_add_test(tests, moments_merge_as_by_hand);
    tcase_add_loop_test(tests, a_non_finite_value_is_found_at_every_place, DTYPE_F8_E4M3,
                        DTYPE_COUNT);
    tcase_add_loop_test(tests, the_first_value_outside_is_found, 0, DTYPE_COUNT);
    tcase_add_loop_test(tests, row_sums_match_long_double, 0, DTYPE_COUNT);
}

void add_numeric_gpu_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_sums_alike, 0, DTYPE_COUNT);
    tcase_add_test(tests, the_gpu_splits_long_runs_and_the_cpu_takes_over);
}
