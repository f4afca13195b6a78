/* Computes where a picture lies in its frame. The roundings are chosen to match Pillow's
 * results. */
#include <math.h>

#include "kernels/pixels/resample.h"

/* Maps the central `length` pixels of the source onto `to_size` pixels. */
static struct axis axis_of(size_t from_size, double length, size_t to_size)
{
    const double margin = ((double)from_size - length) / 2;
    const float start = (float)margin, end = (float)(margin + length);
    return (struct axis){.from_size = from_size,
                         .to_size = to_size,
                         .start = start,
                         .step = (double)(end - start) / (double)to_size};
}

static size_t rounded_size(double size, size_t most)
{
    return min_u64(max_u64((uint64_t)rint(size), 1), most);
}

static void fill(const struct picture *frame, double value, uint8_t *to)
{
    const size_t size = picture_size(frame);
    store_nearest(SIMD_PORTABLE, &value, 1, frame->dtype, to);
    for (size_t done = dtype_size(frame->dtype); done < size; done *= 2)
        memcpy(to + done, to, min_u64(done, size - done));
}

struct placement framing_place(const struct framing *framing, size_t height, size_t width)
{
    struct placement place = {(double)height, (double)width, .rows = framing->height,
                              .columns = framing->width};
    const double shape = place.width / place.height;
    const double frame_shape = (double)framing->width / (double)framing->height;
    if (framing->fit == FIT_CROP && shape > frame_shape)
        place.width = frame_shape * place.height;
    else if (framing->fit == FIT_CROP && shape < frame_shape)
        place.height = place.width / frame_shape;
    else if (framing->fit == FIT_PAD && shape > frame_shape)
        place.rows = rounded_size(place.height / place.width * (double)place.columns, place.rows);
    else if (framing->fit == FIT_PAD && shape < frame_shape)
        place.columns = rounded_size(shape * (double)place.rows, place.columns);
    place.top = (size_t)rint((double)(framing->height - place.rows) / 2);
    place.left = (size_t)rint((double)(framing->width - place.columns) / 2);
    return place;
}

bool picture_resize(struct picture *picture, const struct framing *framing, struct buffer *scratch,
                    struct buffer *out)
{
    struct picture frame = {.height = framing->height,
                            .width = framing->width,
                            .channels = picture->channels,
                            .dtype = picture->dtype,
                            .bytes = NULL};
    uint8_t *to = buffer_reuse(out, picture_size(&frame));
    if (!to)
        return false;
    frame.bytes = to;
    const struct placement place = framing_place(framing, picture->height, picture->width);
    const bool is_empty = picture_size(picture) == 0;
    if (out->size > 0 && (is_empty || place.rows < frame.height || place.columns < frame.width))
        fill(&frame, framing->fill, to);
    const size_t pixel_size = frame.channels * dtype_size(frame.dtype);
    const struct resampling job = {
        .from = picture,
        .down = axis_of(picture->height, place.height, place.rows),
        .across = axis_of(picture->width, place.width, place.columns),
        .to = to + (place.top * frame.width + place.left) * pixel_size,
        .to_stride = frame.width * pixel_size,
        .simd = framing->simd,
    };
    const bool is_unscaled = job.down.step == 1 && job.across.step == 1 &&
                             job.down.start == floor(job.down.start) &&
                             job.across.start == floor(job.across.start);
    if (out->size > 0 && !is_empty &&
        !(framing->nearest || is_unscaled ? resample_nearest : resample_bilinear)(&job, scratch))
        return false;
    *picture = frame;
    return true;
}
