#include "formats/arrays/schema/label_counts.h"

enum {
    MAX_LIKELY_CLASSES = 100000,
    ROWS_AT_ONCE = 512,
};

enum {
    LIKELY_CLASSES,
    GAME_RESULTS,
};

static const struct bounds ranges[COUNTED_RANGES] = {
    [LIKELY_CLASSES] = {0, MAX_LIKELY_CLASSES}, [GAME_RESULTS] = {-1, 1}};

static void add_single_labels(uint64_t counts[LABEL_COUNTS], size_t records,
                              struct number_counts found)
{
    counts[LABEL_RECORDS] += records;
    counts[LABEL_NEGATIVE] += found.below[LIKELY_CLASSES];
    counts[LABEL_FRACTIONAL] += found.fractional;
    counts[LABEL_HUGE] += found.above[LIKELY_CLASSES];
    counts[LABEL_ABOVE_ONE] += found.above[GAME_RESULTS];
    counts[LABEL_BELOW_MINUS_ONE] += found.below[GAME_RESULTS];
}

void count_single_label(uint64_t counts[LABEL_COUNTS], double value)
{
    struct number_counts found = {0};
    count_number(&found, value, ranges);
    add_single_labels(counts, 1, found);
    counts[LABEL_ZERO] += value == 0;
}

static struct numbers rows_at(struct numbers values, size_t width, size_t first, size_t count)
{
    return (struct numbers){values.dtype, values.bytes + first * width * dtype_size(values.dtype),
                            count * width};
}

static uint64_t count_one_hot_rows(struct numbers values, size_t width)
{
    const size_t rows = values.count / width;
    const struct compute compute = {.simd = simd_best()};
    uint64_t one_hot = 0;
    for (size_t first = 0; first < rows; first += ROWS_AT_ONCE) {
        const size_t count = min_u64(rows - first, ROWS_AT_ONCE);
        int64_t indices[ROWS_AT_ONCE];
        numeric_decode_one_hot(&compute, rows_at(values, width, first, count), count, indices);
        for (size_t i = 0; i < count; i++)
            one_hot += indices[i] >= 0;
    }
    return one_hot;
}

static uint64_t count_negative_rows(struct numbers values, size_t width)
{
    const size_t rows = values.count / width;
    uint64_t negative = 0;
    for (size_t row = 0; row < rows; row++) {
        row += numeric_find_outside(rows_at(values, width, row, rows - row),
                                    (struct bounds){0, INFINITY}) /
               width;
        negative += row < rows;
    }
    return negative;
}

static void count_rows(uint64_t counts[LABEL_COUNTS], struct numbers values, size_t width,
                       size_t rank)
{
    counts[LABEL_RECORDS] += values.count / width;
    if (rank == 1)
        counts[LABEL_ONE_HOT] += count_one_hot_rows(values, width);
    else if (!dtype_is_float(values.dtype) && values.dtype != DTYPE_U8)
        counts[LABEL_NEGATIVE] += count_negative_rows(values, width);
}

void count_label(uint64_t counts[LABEL_COUNTS], struct numbers values, const struct shape *shape)
{
    if (values.count == 0)
        counts[LABEL_RECORDS]++;
    else if (values.count == 1)
        count_single_label(counts, numeric_value(values, 0));
    else
        count_rows(counts, values, values.count, shape->rank);
}

void count_label_column(uint64_t counts[LABEL_COUNTS], struct numbers values,
                        const struct shape *shape)
{
    static const struct bounds zero[COUNTED_RANGES];
    if (shape_elements(shape) != 1) {
        count_rows(counts, values, shape_elements(shape), shape->rank);
        return;
    }
    add_single_labels(counts, values.count, numeric_count(values, ranges));
    if (!counts[LABEL_ABOVE_ONE] && !dtype_is_float(values.dtype)) {
        const struct number_counts found = numeric_count(values, zero);
        counts[LABEL_ZERO] += values.count - found.below[0] - found.above[0];
    }
}
