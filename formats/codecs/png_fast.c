#include "formats/codecs/png_fast.h"

#include "formats/codecs/png_filters.h"

/* The inflater is fastest with large steps, and most writers make small IDAT chunks. */
#define STEP_SIZE (256 * KIB)
#define MAX_ROW_SIZE (256 * KIB)

enum {
    CHUNK_HEAD_SIZE = 8,
    CHUNK_FRAME_SIZE = 12,
    METHODS_OFFSET = 26, /* The header's methods of compression, filtering and interlacing. */
    /* libpng refuses a longer chunk, unless the picture could need it. */
    LIBPNG_CHUNK_LIMIT = 8000000,
};

/* Makes the tests that libpng makes and png_read_chunks() does not. */
static bool has_plain_chunks(const struct png *png, size_t row_size)
{
    const uint8_t *methods = png->header.at + METHODS_OFFSET;
    const size_t palette_size = png->palette.at ? span_size(png->palette) - CHUNK_FRAME_SIZE : 0;
    return methods[0] == 0 && methods[1] == 0 && methods[2] <= 1 &&
           (png->decoding->layout.model != MODEL_PALETTE ||
            (palette_size > 0 && palette_size % 3 == 0 && palette_size / 3 <= PALETTE_SIZE)) &&
           span_size(png->data) <= max_u64(LIBPNG_CHUNK_LIMIT, row_size * png->height);
}

bool png_fast_begin(struct png_fast *fast, const struct png *png)
{
    struct decoding *decoding = png->decoding;
    *fast = (struct png_fast){.decoding = decoding, .chunks = png->data};
    const size_t row_size = samples_size(&decoding->layout, png->width);
    if (row_size > MAX_ROW_SIZE || !has_plain_chunks(png, row_size))
        return false;
    const size_t filtered_size = STEP_SIZE + BAND_ROWS * (1 + row_size);
    fast->gathered = decoding_buffer(decoding, &decoding->decoder->row,
                                     STEP_SIZE + filtered_size + png_band_size(row_size));
    if (!fast->gathered)
        return false;
    fast->filtered = fast->gathered + STEP_SIZE;
    fast->band = fast->filtered + filtered_size;
    fast->inflater = zlib_codec.open();
    return fast->inflater || stop_without_memory(decoding);
}

static void gather_input(struct png_fast *fast)
{
    size_t size = 0;
    while (size < STEP_SIZE && span_size(fast->body) + span_size(fast->chunks) > 0) {
        if (span_size(fast->body) == 0) {
            fast->body = span_of(fast->chunks.at + CHUNK_HEAD_SIZE, load_be32(fast->chunks.at));
            fast->chunks.at += span_size(fast->body) + CHUNK_FRAME_SIZE;
        }
        const size_t count = min_u64(span_size(fast->body), STEP_SIZE - size);
        memcpy(fast->gathered + size, fast->body.at, count);
        fast->body.at += count;
        size += count;
    }
    fast->step.in = fast->gathered;
    fast->step.in_size = size;
    fast->step.has_more = size == STEP_SIZE;
}

/* Returns how many bytes it got. */
static size_t inflate_rows(struct png_fast *fast, size_t size)
{
    struct codec_step *step = &fast->step;
    step->out = fast->filtered;
    step->out_size = size;
    for (bool has_input = true; has_input && fast->status == CODEC_CONTINUE && step->out_size > 0;
         has_input = step->has_more) {
        if (step->in_size == 0)
            gather_input(fast);
        fast->status = zlib_codec.decode(fast->inflater, step);
    }
    if (fast->status == CODEC_NO_MEMORY)
        stop_without_memory(fast->decoding);
    return size - step->out_size;
}

bool png_fast_read_rows(struct decoding *decoding, void *reader, size_t width, size_t height)
{
    struct png_fast *fast = reader;
    const size_t row_size = samples_size(&decoding->layout, width), line_size = 1 + row_size;
    const size_t step_rows = (STEP_SIZE / line_size / BAND_ROWS + 1) * BAND_ROWS;
    struct png_band band;
    png_band_start(&band, fast->band, row_size, samples_size(&decoding->layout, 1));
    for (size_t y = 0; y < height; y++) {
        const size_t size = min_u64(step_rows, height - y) * line_size;
        if (y % step_rows == 0 && inflate_rows(fast, size) < size)
            return false;
        if (y % BAND_ROWS == 0 && !png_unfilter(&band, fast->filtered + y % step_rows * line_size,
                                                min_u64(BAND_ROWS, height - y)))
            return false;
        if (!add_pixels(decoding, band.rows[y % BAND_ROWS], width))
            return false;
    }
    return true;
}

bool png_fast_finish(struct png_fast *fast)
{
    if (inflate_rows(fast, 1) > 0 || fast->status != CODEC_MEMBER_END || fast->step.in_size > 0)
        return false;
    gather_input(fast);
    return fast->step.in_size == 0;
}

void png_fast_close(struct png_fast *fast)
{
    if (fast->inflater)
        zlib_codec.close(fast->inflater);
}
