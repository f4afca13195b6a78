/* Decodes a PNG's pixels. libpng takes every file that png_fast.h does not pass, and words the
 * findings. It is given only the chunks that it needs. */
#include <png.h>
#include <stdlib.h>

#include "formats/codecs/png_fast.h"

enum {
    BEST_DEFLATE_RATIO = 1032,
};

static void stop_short(struct png *png)
{
    if (png->is_cut)
        stop_as_truncated(png->decoding, "inside its image data");
    else
        stop_decoding(png->decoding, RULE_IMAGE_CORRUPT,
                      "the PNG's image data end before the picture does");
}

static void read_bytes(png_structp reader, png_bytep out, size_t size)
{
    struct png *png = png_get_io_ptr(reader);
    struct span *const unread[] = {&png->header, &png->palette, &png->data};
    for (size_t i = 0; i < COUNT_OF(unread); i++) {
        if (span_size(*unread[i]) > 0 && span_size(*unread[i]) >= size) {
            memcpy(out, unread[i]->at, size);
            unread[i]->at += size;
            return;
        }
    }
    stop_short(png);
    png_longjmp(reader, 1);
}

static void on_error(png_structp reader, png_const_charp message)
{
    struct png *png = png_get_error_ptr(reader);
    stop_decoding(png->decoding, RULE_IMAGE_CORRUPT, "the PNG decoder says: %s", message);
    png_longjmp(reader, 1);
}

/* libpng only warns of a fault after the last row, such as a wrong zlib checksum. */
static void on_warning(png_structp reader, png_const_charp message)
{
    struct png *png = png_get_error_ptr(reader);
    const bool is_surplus =
        strstr(message, "Too much image") || strstr(message, "Extra compressed");
    if (strstr(message, "IDAT") && (!is_surplus || png->has_wrong_data_checksum))
        on_error(reader, message);
    image_report(png->decoding, RULE_IMAGE_FLAW, "the PNG decoder says: %s", message);
}

static png_voidp allocate(png_structp reader, png_alloc_size_t size)
{
    struct png *png = png_get_mem_ptr(reader);
    void *memory = malloc(size);
    if (!memory)
        stop_without_memory(png->decoding);
    return memory;
}

/* Moves the pixels, which arrived pass by pass, to their places. */
static void deinterlace(struct decoding *decoding)
{
    const struct picture *picture = &decoding->image->picture;
    struct image_decoder *decoder = decoding->decoder;
    const size_t size = picture->channels * dtype_size(picture->dtype);
    const uint8_t *from = decoder->pixels.data;
    uint8_t *to = decoding_buffer(decoding, &decoder->scratch, picture_size(picture));
    if (!to)
        return;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        const size_t down = PNG_PASS_ROW_OFFSET(pass), across = PNG_PASS_COL_OFFSET(pass);
        for (size_t y = PNG_PASS_START_ROW(pass); y < picture->height; y += down) {
            for (size_t x = PNG_PASS_START_COL(pass); x < picture->width; x += across, from += size)
                memcpy(to + (y * picture->width + x) * size, from, size);
        }
    }
    const struct buffer passes = decoder->pixels;
    decoder->pixels = decoder->scratch;
    decoder->scratch = passes;
}

static bool read_rows(struct decoding *decoding, void *reader, size_t width, size_t height)
{
    uint8_t *row = decoding->decoder->row.data;
    for (size_t y = 0; y < height; y++) {
        png_read_row(reader, row, NULL);
        if (!add_pixels(decoding, row, width))
            return false;
    }
    return true;
}

static bool read_passes(const struct png *png, void *reader,
                        bool (*read)(struct decoding *, void *reader, size_t width, size_t height))
{
    if (!png->is_interlaced)
        return read(png->decoding, reader, png->width, png->height);
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        const size_t width = PNG_PASS_COLS(png->width, pass);
        if (width > 0 && !read(png->decoding, reader, width, PNG_PASS_ROWS(png->height, pass)))
            return false;
    }
    if (png->decoding->keeps_pixels)
        deinterlace(png->decoding);
    return true;
}

/* Returns false, with the decoding as it was before, if libpng must judge the file. */
static bool decode_fast(const struct png *png)
{
    struct decoding *decoding = png->decoding;
    const struct decoding decoding_before = *decoding;
    const struct image image_before = *decoding->image;
    struct png_fast fast;
    const bool is_sound = png_fast_begin(&fast, png) &&
                          read_passes(png, &fast, png_fast_read_rows) && png_fast_finish(&fast);
    png_fast_close(&fast);
    if (is_sound || decoding->lacks_memory)
        return true;
    *decoding = decoding_before;
    *decoding->image = image_before;
    decoding->decoder->pixels.size = 0;
    return false;
}

static void read_picture(struct png *png, png_structp reader, png_infop info)
{
    png_set_read_fn(reader, png, read_bytes);
    png_set_user_limits(reader, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_crc_action(reader, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_option(reader, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_read_info(reader, info);
    read_passes(png, reader, read_rows);
}

static void read_or_escape(struct png *png, png_structp reader, png_infop info)
{
    if (!setjmp(png_jmpbuf(reader)))
        read_picture(png, reader, info);
}

void decode_png(struct decoding *decoding)
{
    struct png png = {.decoding = decoding};
    if (!png_read_chunks(&png) || decoding->need == NEED_HEADER)
        return;
    const size_t row_size = samples_size(&decoding->layout, png.width);
    if (row_size * png.height / BEST_DEFLATE_RATIO > span_size(png.data)) {
        stop_short(&png);
        return;
    }
    if (decode_fast(&png) || !decoding_buffer(decoding, &decoding->decoder->row, row_size))
        return;
    png_structp reader = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &png, on_error, on_warning,
                                                  &png, allocate, NULL);
    png_infop info = reader ? png_create_info_struct(reader) : NULL;
    if (info)
        read_or_escape(&png, reader, info);
    else
        stop_without_memory(decoding);
    png_destroy_read_struct(&reader, &info, NULL);
}
