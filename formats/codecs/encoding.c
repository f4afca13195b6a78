#include "formats/codecs/encoding.h"

#include <png.h>
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h> /* It must follow stdio.h. */

enum {
    PNG_LEVEL = 3,
    JPEG_QUALITY = 95,
    JPEG_STEP = 1 << 16,
};

bool png_can_hold(const struct picture *picture)
{
    return (picture->dtype == DTYPE_U8 || picture->dtype == DTYPE_U16) && picture->channels <= 4 &&
           picture_size(picture) > 0;
}

static void append_png(png_structp png, png_bytep bytes, size_t size)
{
    buffer_append(png_get_io_ptr(png), bytes, size);
}

static void leave_png(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

void encode_png(const struct picture *picture, struct buffer *out)
{
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) {
        out->failed = true;
    } else {
        png_set_write_fn(png, out, append_png, NULL);
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_compression_level(png, PNG_LEVEL);
        png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                     8 * (int)dtype_size(picture->dtype), kinds[picture->channels - 1],
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        png_write_info(png, info);
        png_set_swap(png);
        for (size_t row = 0; row < picture->height; row++)
            png_write_row(png, picture->bytes + row * (picture_size(picture) / picture->height));
        png_write_end(png, NULL);
    }
    png_destroy_write_struct(&png, &info);
}

bool jpeg_can_hold(const struct picture *picture)
{
    return picture->dtype == DTYPE_U8 && (picture->channels == 1 || picture->channels == 3) &&
           max_u64(picture->height, picture->width) <= JPEG_MAX_DIMENSION;
}

struct jpeg_encoder {
    struct jpeg_compress_struct info;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
    struct buffer *out;
};

static void leave_jpeg(j_common_ptr info)
{
    longjmp(((struct jpeg_encoder *)info)->escape, 1);
}

static boolean give_room(j_compress_ptr info)
{
    info->dest->next_output_byte = buffer_extend(((struct jpeg_encoder *)info)->out, JPEG_STEP);
    info->dest->free_in_buffer = JPEG_STEP;
    if (!info->dest->next_output_byte)
        leave_jpeg((j_common_ptr)info);
    return TRUE;
}

static void give_first_room(j_compress_ptr info)
{
    give_room(info);
}

static void take_room_back(j_compress_ptr info)
{
    ((struct jpeg_encoder *)info)->out->size -= info->dest->free_in_buffer;
}

static void compress_picture(struct jpeg_compress_struct *info, const struct picture *picture)
{
    info->image_width = (JDIMENSION)picture->width;
    info->image_height = (JDIMENSION)picture->height;
    info->input_components = (int)picture->channels;
    info->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(info);
    jpeg_set_quality(info, JPEG_QUALITY, TRUE);
    jpeg_start_compress(info, TRUE);
    for (size_t row = 0; row < picture->height; row++)
        jpeg_write_scanlines(
            info, &(JSAMPROW){(JSAMPROW)picture->bytes + row * picture->width * picture->channels},
            1);
    jpeg_finish_compress(info);
}

void encode_jpeg(const struct picture *picture, struct buffer *out)
{
    struct jpeg_encoder encoder = {.destination = {.init_destination = give_first_room,
                                                   .empty_output_buffer = give_room,
                                                   .term_destination = take_room_back},
                                   .out = out};
    encoder.info.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = leave_jpeg;
    if (setjmp(encoder.escape)) {
        out->failed = true;
    } else {
        jpeg_create_compress(&encoder.info);
        encoder.info.dest = &encoder.destination;
        compress_picture(&encoder.info, picture);
    }
    jpeg_destroy_compress(&encoder.info);
}
