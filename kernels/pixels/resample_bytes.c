#include "kernels/pixels/resample_bytes.h"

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
        const uint16_t *weights = filter->weights + x * filter->weight_stride;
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

static void filter_row(const struct resampling *job, const struct row_filter *filter,
                       const uint16_t *row, uint8_t *out)
{
    if (job->from->channels == 1)
        mix_columns(filter, row, 1, out);
#ifdef __x86_64__
    else if (job->simd >= SIMD_AVX2)
        mix_rgb_columns_avx2(filter, row, out);
#endif
    else
        mix_columns(filter, row, 3, out);
}

/* The vertical pass runs first, because it is the faster one, and leaves fewer rows for the
 * horizontal pass. */
bool resample_bytes(const struct resampling *job, struct buffer *scratch)
{
    const size_t channels = job->from->channels, stride = job->from->width * channels;
    const size_t width = job->across.to_size, left = window_of(&job->across, 0).first;
    const struct window last = window_of(&job->across, width - 1);
    const size_t length = (last.first + last.count - left) * channels;
    struct row_filter filter = {.width = width, .weight_stride = most_taps_of(&job->across) + 1};
    const size_t zeros = filter.weight_stride * (width + channels) + ROW_OVERREAD;
    filter.taps = buffer_reuse(scratch, width * sizeof(struct taps) + zeros * sizeof(uint16_t) +
                                            length * (sizeof(uint32_t) + sizeof(uint16_t)));
    if (!filter.taps)
        return false;
    uint32_t *sums = (uint32_t *)(filter.taps + width);
    uint16_t *row = (uint16_t *)(sums + length);
    filter.weights = memset(row + length, 0, zeros * sizeof(uint16_t));
    for (size_t x = 0; x < width; x++) {
        const struct window window = window_of(&job->across, x);
        filter.taps[x] = (struct taps){.first = window.first - left, .count = window.count};
        filter.pair_count = max_u64(filter.pair_count, (window.count + 1) / 2);
        fix_weights(&window, filter.weights + x * filter.weight_stride);
    }
    for (size_t y = 0; y < job->down.to_size; y++) {
        uint16_t weights[2 * MAX_FIXED_STEP + 2];
        const struct window window = window_of(&job->down, y);
        const uint8_t *from = job->from->bytes + window.first * stride + left * channels;
        fix_weights(&window, weights);
        size_t done = 0;
#ifdef __x86_64__
        if (job->simd >= SIMD_AVX2)
            done = mix_rows_avx2(from, stride, weights, window.count, length, row);
#endif
        mix_rows(from + done, stride, weights, window.count, length - done, sums, row + done);
        filter_row(job, &filter, row, job->to + y * job->to_stride);
    }
    return true;
}
