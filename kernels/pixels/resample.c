#include "kernels/pixels/resample.h"

#include <math.h>

#include "kernels/numeric/numeric.h"

enum {
    WEIGHT_BITS = 15,
    FRACTION_BITS = 8,   /* This many extra bits are kept between the two passes. */
    MAX_FIXED_STEP = 64, /* For a larger step, 15 bits are too coarse for the small weights. */
};

/* Positions are computed by repeated addition, not multiplication, so that ties fall as in
 * Pillow. */
static void find_nearest(const struct axis *axis, size_t *indices)
{
    double position = axis->start + axis->step / 2;
    for (size_t i = 0; i < axis->to_size; i++) {
        indices[i] = min_u64((uint64_t)position, axis->from_size - 1);
        position += axis->step;
    }
}

bool resample_nearest(const struct resampling *job, struct buffer *scratch)
{
    const size_t height = job->down.to_size, width = job->across.to_size;
    const size_t size = job->from->channels * dtype_size(job->from->dtype);
    size_t *rows = buffer_reuse(scratch, (height + width) * sizeof *rows);
    if (!rows)
        return false;
    size_t *columns = rows + height;
    find_nearest(&job->down, rows);
    find_nearest(&job->across, columns);
    for (size_t y = 0; y < height; y++) {
        const uint8_t *from = job->from->bytes + rows[y] * job->from->width * size;
        uint8_t *to = job->to + y * job->to_stride;
        if (job->across.step == 1) {
            memcpy(to, from + columns[0] * size, width * size);
        } else if (size == 1) {
            for (size_t x = 0; x < width; x++)
                to[x] = from[columns[x]];
        } else {
            for (size_t x = 0; x < width; x++)
                memcpy(to + x * size, from + columns[x] * size, size);
        }
    }
    return true;
}

/* The source pixels that contribute to one result pixel. Their weights form a triangle, which
 * widens with the step so that no source pixel is skipped. */
struct window {
    size_t first, count;
    double centre, radius, total;
};

static double raw_weight(const struct window *window, size_t tap)
{
    const double distance = fabs((double)(window->first + tap) + 0.5 - window->centre);
    return distance < window->radius ? window->radius - distance : 0;
}

static struct window window_of(const struct axis *axis, size_t index)
{
    struct window window = {
        .centre = fmin(axis->start + ((double)index + 0.5) * axis->step, (double)axis->from_size),
        .radius = fmax(axis->step, 1),
    };
    window.first = (size_t)fmax(window.centre - window.radius + 0.5, 0);
    window.count =
        min_u64((uint64_t)(window.centre + window.radius + 0.5), axis->from_size) - window.first;
    for (size_t tap = 0; tap < window.count; tap++)
        window.total += raw_weight(&window, tap);
    return window;
}

/* Converts the weights to fixed point. It rounds their running sum, so that they add up exactly and
 * a flat area stays flat. */
static void fix_weights(const struct window *window, uint16_t *weights)
{
    const double gain = (1 << WEIGHT_BITS) / window->total;
    double sum = 0;
    long given = 0;
    for (size_t tap = 0; tap < window->count; tap++) {
        sum += raw_weight(window, tap);
        weights[tap] = (uint16_t)(lrint(sum * gain) - given);
        given += weights[tap];
    }
}

struct taps {
    size_t first, count;
};

/* The horizontal weights, which are the same for every row. */
struct row_filter {
    size_t width, most_taps;
    struct taps *taps;
    uint16_t *weights;
};

static void mix_rows(const uint8_t *restrict from, size_t stride, const uint16_t *weights,
                     size_t rows, size_t length, uint32_t *restrict sums, uint16_t *restrict out)
{
    const int shift = WEIGHT_BITS - FRACTION_BITS;
    for (size_t i = 0; i < length; i++)
        sums[i] = 1U << (shift - 1);
    for (size_t row = 0; row < rows; row++, from += stride) {
        const uint16_t weight = weights[row];
        for (size_t i = 0; i < length; i++)
            sums[i] += (uint32_t)from[i] * weight;
    }
    for (size_t i = 0; i < length; i++)
        out[i] = (uint16_t)(sums[i] >> shift);
}

static ALWAYS_INLINE void mix_columns(const struct row_filter *filter, const uint16_t *row,
                                      size_t channels, uint8_t *restrict out)
{
    const int shift = WEIGHT_BITS + FRACTION_BITS;
    for (size_t x = 0; x < filter->width; x++) {
        const uint16_t *weights = filter->weights + x * filter->most_taps;
        const uint16_t *from = row + filter->taps[x].first * channels;
        uint32_t sums[3] = {0};
        for (size_t tap = 0; tap < filter->taps[x].count; tap++) {
            for (size_t c = 0; c < channels; c++)
                sums[c] += (uint32_t)from[tap * channels + c] * weights[tap];
        }
        for (size_t c = 0; c < channels; c++)
            out[x * channels + c] = (uint8_t)((sums[c] + (1U << (shift - 1))) >> shift);
    }
}

/* The vertical pass runs first, because it vectorises and leaves fewer rows for the horizontal
 * pass, which does not. */
static bool resample_bytes(const struct resampling *job, struct buffer *scratch)
{
    const size_t channels = job->from->channels, stride = job->from->width * channels;
    const size_t width = job->across.to_size, left = window_of(&job->across, 0).first;
    const struct window last = window_of(&job->across, width - 1);
    const size_t length = (last.first + last.count - left) * channels;
    struct row_filter filter = {.width = width, .most_taps = (size_t)(2 * last.radius) + 2};
    filter.taps =
        buffer_reuse(scratch, width * (sizeof(struct taps) + filter.most_taps * sizeof(uint16_t)) +
                                  length * (sizeof(uint32_t) + sizeof(uint16_t)));
    if (!filter.taps)
        return false;
    uint32_t *sums = (uint32_t *)(filter.taps + width);
    uint16_t *row = (uint16_t *)(sums + length);
    filter.weights = row + length;
    for (size_t x = 0; x < width; x++) {
        const struct window window = window_of(&job->across, x);
        filter.taps[x] = (struct taps){.first = window.first - left, .count = window.count};
        fix_weights(&window, filter.weights + x * filter.most_taps);
    }
    for (size_t y = 0; y < job->down.to_size; y++) {
        uint16_t weights[2 * MAX_FIXED_STEP + 2];
        const struct window window = window_of(&job->down, y);
        fix_weights(&window, weights);
        mix_rows(job->from->bytes + window.first * stride + left * channels, stride, weights,
                 window.count, length, sums, row);
        if (channels == 1)
            mix_columns(&filter, row, 1, job->to + y * job->to_stride);
        else
            mix_columns(&filter, row, 3, job->to + y * job->to_stride);
    }
    return true;
}

/* Resamples the middle dimension of numbers shaped [outer, axis, inner]. */
static void mix_numbers(struct numbers from, size_t outer, const struct axis *axis, size_t inner,
                        double *out)
{
    for (size_t index = 0; index < axis->to_size; index++) {
        const struct window window = window_of(axis, index);
        for (size_t o = 0; o < outer; o++) {
            double *sums =
                memset(out + (o * axis->to_size + index) * inner, 0, inner * sizeof *out);
            for (size_t tap = 0; tap < window.count; tap++) {
                const double weight = raw_weight(&window, tap) / window.total;
                const size_t start = (o * axis->from_size + window.first + tap) * inner;
                /* A NaN must not spread through a weight of zero. */
                for (size_t i = 0; i < inner && weight > 0; i++)
                    sums[i] += weight * numeric_value(from, start + i);
            }
        }
    }
}

void store_nearest(double value, enum dtype dtype, uint8_t *out)
{
    const size_t size = dtype_size(dtype);
    if (dtype_is_float(dtype)) {
        const struct numbers number = {
            .dtype = DTYPE_F64, .bytes = (const uint8_t *)&value, .count = 1};
        if (numeric_cast(&(struct compute){0}, number, 1, dtype, out) == 0)
            memset(out, 0, size);
        return;
    }
    const bool is_signed =
        dtype == DTYPE_I8 || dtype == DTYPE_I16 || dtype == DTYPE_I32 || dtype == DTYPE_I64;
    const uint64_t most = dtype == DTYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size + is_signed);
    const double whole = fmax(round(value), is_signed ? -(double)most - 1 : 0);
    const uint64_t bits = whole >= (double)most ? most
                          : whole < 0           ? (uint64_t)(int64_t)whole
                                                : (uint64_t)whole;
    memcpy(out, &bits, size);
}

/* Resamples first along the axis that gives the smaller intermediate picture. */
static bool resample_numbers(const struct resampling *job, struct buffer *scratch)
{
    const struct picture *from = job->from;
    const size_t height = job->down.to_size, width = job->across.to_size, channels = from->channels;
    const bool is_down_first = height * from->width <= from->height * width;
    const size_t kept = channels * (is_down_first ? height * from->width : from->height * width);
    double *halfway = buffer_reuse(scratch, (kept + height * width * channels) * sizeof *halfway);
    if (!halfway)
        return false;
    double *result = halfway + kept;
    const struct numbers first = {
        .dtype = from->dtype, .bytes = from->bytes, .count = from->height * from->width * channels};
    const struct numbers second = {
        .dtype = DTYPE_F64, .bytes = (const uint8_t *)halfway, .count = kept};
    if (is_down_first) {
        mix_numbers(first, 1, &job->down, from->width * channels, halfway);
        mix_numbers(second, height, &job->across, channels, result);
    } else {
        mix_numbers(first, from->height, &job->across, channels, halfway);
        mix_numbers(second, 1, &job->down, width * channels, result);
    }
    const size_t size = dtype_size(from->dtype);
    for (size_t y = 0; y < height; y++) {
        for (size_t i = 0; i < width * channels; i++)
            store_nearest(*result++, from->dtype, job->to + y * job->to_stride + i * size);
    }
    return true;
}

bool resample_bilinear(const struct resampling *job, struct buffer *scratch)
{
    const struct picture *from = job->from;
    if (from->dtype == DTYPE_U8 && (from->channels == 1 || from->channels == 3) &&
        job->down.step <= MAX_FIXED_STEP && job->across.step <= MAX_FIXED_STEP)
        return resample_bytes(job, scratch);
    return resample_numbers(job, scratch);
}
