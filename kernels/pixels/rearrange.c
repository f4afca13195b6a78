/* Moves pixels without changing their values. */
#include "kernels/pixels/pixels.h"

enum {
    TILE = 32, /* A square tile with this many elements on a side stays in the cache. */
};

/* Element (y, x) of the result lies at `first + y * down + x * across`. */
struct walk {
    const uint8_t *first;
    ptrdiff_t down, across;
    size_t height, width;
};

static ALWAYS_INLINE void gather_sized(struct walk walk, size_t size, uint8_t *restrict to)
{
    for (size_t top = 0; top < walk.height; top += TILE) {
        const size_t bottom = min_u64(top + TILE, walk.height);
        for (size_t left = 0; left < walk.width; left += TILE) {
            const size_t right = min_u64(left + TILE, walk.width);
            for (size_t y = top; y < bottom; y++) {
                const uint8_t *row = walk.first + (ptrdiff_t)y * walk.down;
                for (size_t x = left; x < right; x++)
                    memcpy(to + (y * walk.width + x) * size, row + (ptrdiff_t)x * walk.across,
                           size);
            }
        }
    }
}

static void gather(struct walk walk, size_t size, uint8_t *to)
{
    if (size == 1)
        gather_sized(walk, 1, to);
    else if (size == 2)
        gather_sized(walk, 2, to);
    else if (size == 3)
        gather_sized(walk, 3, to);
    else if (size == 4)
        gather_sized(walk, 4, to);
    else
        gather_sized(walk, size, to);
}

void transpose(const uint8_t *from, size_t rows, size_t columns, size_t element_size, uint8_t *to)
{
    const ptrdiff_t size = (ptrdiff_t)element_size;
    gather((struct walk){.first = from,
                         .down = size,
                         .across = (ptrdiff_t)columns * size,
                         .height = columns,
                         .width = rows},
           element_size, to);
}

bool picture_turn_upright(struct picture *picture, int orientation, struct buffer *out)
{
    uint8_t *to = buffer_reuse(out, picture_size(picture));
    if (!to)
        return false;
    const size_t size = picture->channels * dtype_size(picture->dtype);
    struct walk walk = {.first = picture->bytes,
                        .down = (ptrdiff_t)(picture->width * size),
                        .across = (ptrdiff_t)size,
                        .height = picture->height,
                        .width = picture->width};
    if (orientation >= 5)
        walk = (struct walk){.first = walk.first,
                             .down = walk.across,
                             .across = walk.down,
                             .height = walk.width,
                             .width = walk.height};
    const int mirroring = (orientation - 1) % 4; /* 0: none, 1: horizontal, 2: both, 3: vertical. */
    if ((mirroring == 1 || mirroring == 2) && out->size > 0) {
        walk.first += (ptrdiff_t)(walk.width - 1) * walk.across;
        walk.across = -walk.across;
    }
    if (mirroring >= 2 && out->size > 0) {
        walk.first += (ptrdiff_t)(walk.height - 1) * walk.down;
        walk.down = -walk.down;
    }
    gather(walk, size, to);
    *picture = (struct picture){.height = walk.height,
                                .width = walk.width,
                                .channels = picture->channels,
                                .dtype = picture->dtype,
                                .bytes = to};
    return true;
}

bool picture_grey_to_rgb(struct picture *picture, struct buffer *out)
{
    uint8_t *to = buffer_reuse(out, 3 * picture_size(picture));
    if (!to)
        return false;
    const size_t size = dtype_size(picture->dtype), count = picture->height * picture->width;
    gather((struct walk){.first = picture->bytes,
                         .down = (ptrdiff_t)size,
                         .across = 0,
                         .height = count,
                         .width = 3},
           size, to);
    picture->channels = 3;
    picture->bytes = to;
    return true;
}
