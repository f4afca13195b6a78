/* Resamples numbers of any dtype, in double precision. */
#include "kernels/numeric/numeric.h"
#include "kernels/numeric/value.h"
#include "kernels/pixels/window.h"

enum {
    BAND = 4, /* The horizontal pass takes this many rows at once, which share its weights. */
};

/* The horizontal filter. Its weights are listed only for a small step, so that a very wide picture
 * needs no more memory than others. */
struct column_filter {
    const struct axis *axis;
    size_t channels, most_taps;
    struct taps *taps;
    double *weights; /* NULL if they are not listed. */
};

static ALWAYS_INLINE void add_rows(enum dtype dtype, const uint8_t *restrict rows, size_t length,
                                   const struct window *window, double *restrict sums)
{
    /* Taking rows in pairs halves the stores. The order of the additions stays the same. */
    size_t tap = 2 - window->count % 2;
    const double first = raw_weight(window, 0) / window->total;
    const double second = raw_weight(window, 1) / window->total;
    for (size_t i = 0; tap == 1 && i < length; i++)
        sums[i] = 0 + first * value_at(dtype, rows, i);
    for (size_t i = 0; tap == 2 && i < length; i++)
        sums[i] = 0 + first * value_at(dtype, rows, i) + second * value_at(dtype, rows, length + i);
    for (; tap < window->count; tap += 2) {
        const double upper = raw_weight(window, tap) / window->total;
        const double lower = raw_weight(window, tap + 1) / window->total;
        const uint8_t *pair = rows + tap * length * dtype_size(dtype);
        for (size_t i = 0; i < length; i++)
            sums[i] = sums[i] + upper * value_at(dtype, pair, i) +
                      lower * value_at(dtype, pair, length + i);
    }
}

/* Computes row `y` of the vertical pass over `from`. */
static void mix_down(const struct picture *from, const struct axis *axis, size_t y, double *out)
{
    const struct window window = window_of(axis, y);
    const size_t length = from->width * from->channels;
    const uint8_t *rows = from->bytes + window.first * length * dtype_size(from->dtype);
    WITH_CONSTANT_DTYPE(from->dtype, add_rows, rows, length, &window, out)
}

static ALWAYS_INLINE void add_columns(enum dtype dtype, bool is_listed,
                                      const struct column_filter *filter,
                                      const uint8_t *const *rows, double *restrict out)
{
    const size_t channels = filter->channels, width = filter->axis->to_size;
    for (size_t x = 0; x < width; x++) {
        const struct window window = is_listed ? (struct window){.first = filter->taps[x].first,
                                                                 .count = filter->taps[x].count}
                                               : window_of(filter->axis, x);
        for (size_t c = 0; c < channels; c++) {
            double sums[BAND] = {0};
            for (size_t tap = 0; tap < window.count; tap++) {
                const double weight = is_listed ? filter->weights[x * filter->most_taps + tap]
                                                : raw_weight(&window, tap) / window.total;
                for (size_t y = 0; y < BAND; y++)
                    sums[y] +=
                        weight * value_at(dtype, rows[y], (window.first + tap) * channels + c);
            }
            for (size_t y = 0; y < BAND; y++)
                out[(y * width + x) * channels + c] = sums[y];
        }
    }
}

/* Computes BAND rows of the horizontal pass over `from`. Beyond its end, its last row is used. */
static void mix_across(const struct picture *from, const struct column_filter *filter, size_t top,
                       double *out)
{
    const size_t stride = from->width * from->channels * dtype_size(from->dtype);
    const uint8_t *rows[BAND];
    for (size_t y = 0; y < BAND; y++)
        rows[y] = from->bytes + min_u64(top + y, from->height - 1) * stride;
    if (filter->weights) {
        WITH_CONSTANT_DTYPE(from->dtype, add_columns, true, filter, rows, out)
    } else {
        add_columns(from->dtype, false, filter, rows, out);
    }
}

static void list_weights(const struct column_filter *filter)
{
    for (size_t x = 0; x < filter->axis->to_size; x++) {
        const struct window window = window_of(filter->axis, x);
        filter->taps[x] = (struct taps){window.first, window.count};
        for (size_t tap = 0; tap < window.count; tap++)
            filter->weights[x * filter->most_taps + tap] = raw_weight(&window, tap) / window.total;
    }
}

static ALWAYS_INLINE void store_integers(enum dtype dtype, const double *values, size_t count,
                                         uint8_t *out)
{
    const size_t size = dtype_size(dtype);
    const bool is_signed =
        dtype == DTYPE_I8 || dtype == DTYPE_I16 || dtype == DTYPE_I32 || dtype == DTYPE_I64;
    const uint64_t most = dtype == DTYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size + is_signed);
    const double least = is_signed ? -(double)most - 1 : 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i] > least ? values[i] : least;
        /* Cutting off the fraction of this gives round(value), without a call. */
        const double away = value + copysign(0x1.fffffffffffffp-2, value);
        const uint64_t bits = away >= (double)most ? most
                              : dtype == DTYPE_U64 ? (uint64_t)away
                                                   : (uint64_t)(int64_t)away;
        memcpy(out + i * size, &bits, size);
    }
}

void store_nearest(enum simd_level simd, const double *values, size_t count, enum dtype dtype,
                   uint8_t *out)
{
    if (!dtype_is_float(dtype)) {
        WITH_CONSTANT_DTYPE(dtype, store_integers, values, count, out)
        return;
    }
    const size_t size = dtype_size(dtype);
    for (size_t done = 0; done < count; done++) {
        const struct numbers rest = {DTYPE_F64, (const uint8_t *)(values + done), count - done};
        done += numeric_cast(&(struct compute){.simd = simd}, rest, 1, dtype, out + done * size);
        if (done < count)
            memset(out + done * size, 0, size);
    }
}

static void store_row(const struct resampling *job, const double *row, size_t y)
{
    store_nearest(job->simd, row, job->across.to_size * job->from->channels, job->from->dtype,
                  job->to + y * job->to_stride);
}

/* `halfway` needs room for a band of the source's width. */
static void resample_down_first(const struct resampling *job, const struct column_filter *filter,
                                double *halfway, double *result)
{
    const struct picture *from = job->from;
    for (size_t top = 0; top < job->down.to_size; top += BAND) {
        const struct picture band = {min_u64(BAND, job->down.to_size - top), from->width,
                                     from->channels, DTYPE_F64, (const uint8_t *)halfway};
        for (size_t y = 0; y < band.height; y++)
            mix_down(from, &job->down, top + y, halfway + y * band.width * band.channels);
        mix_across(&band, filter, 0, result);
        for (size_t y = 0; y < band.height; y++)
            store_row(job, result + y * job->across.to_size * band.channels, top + y);
    }
}

/* `halfway` needs room for the source's height, in whole bands of the result's width. */
static void resample_across_first(const struct resampling *job, const struct column_filter *filter,
                                  double *halfway, double *result)
{
    const struct picture narrow = {job->from->height, job->across.to_size, job->from->channels,
                                   DTYPE_F64, (const uint8_t *)halfway};
    for (size_t top = 0; top < narrow.height; top += BAND)
        mix_across(job->from, filter, top, halfway + top * narrow.width * narrow.channels);
    for (size_t y = 0; y < job->down.to_size; y++) {
        mix_down(&narrow, &job->down, y, result);
        store_row(job, result, y);
    }
}

/* Resamples first along the axis that gives the smaller intermediate picture. */
bool resample_numbers(const struct resampling *job, struct buffer *scratch)
{
    const struct picture *from = job->from;
    const size_t height = job->down.to_size, width = job->across.to_size, channels = from->channels;
    const bool is_down_first = height * from->width <= from->height * width;
    const size_t kept = channels * (is_down_first ? min_u64(BAND, height) * from->width
                                                  : (from->height + BAND - 1) * width);
    struct column_filter filter = {
        .axis = &job->across, .channels = channels, .most_taps = most_taps_of(&job->across)};
    const size_t listed = job->across.step <= MAX_FIXED_STEP ? width : 0;
    const size_t doubles = kept + BAND * width * channels + listed * filter.most_taps;
    filter.taps = buffer_reuse(scratch, listed * sizeof(struct taps) + doubles * sizeof(double));
    if (!filter.taps)
        return false;
    double *halfway = (double *)(filter.taps + listed), *result = halfway + kept;
    if (listed) {
        filter.weights = result + BAND * width * channels;
        list_weights(&filter);
    }
    (is_down_first ? resample_down_first : resample_across_first)(job, &filter, halfway, result);
    return true;
}
