#include "kernels/pixels/resample.h"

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

bool resample_bilinear(const struct resampling *job, struct buffer *scratch)
{
    const struct picture *from = job->from;
    if (from->dtype == DTYPE_U8 && (from->channels == 1 || from->channels == 3) &&
        job->down.step <= MAX_FIXED_STEP && job->across.step <= MAX_FIXED_STEP)
        return resample_bytes(job, scratch);
    return resample_numbers(job, scratch);
}
