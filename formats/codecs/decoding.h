/* What the image decoders share. Each parses its format, describes the layout of its samples and
 * passes them to samples.c, which turns them into pixels. A function that returns false has either
 * recorded a finding that stops the decoding, or run out of memory. */
#ifndef FORMATS_CODECS_DECODING_H
#define FORMATS_CODECS_DECODING_H

#include "formats/codecs/image.h"

enum {
    HEAD_SIZE = 4096, /* Enough to tell a file's type, and for a BMP's header and palette. */
    PALETTE_SIZE = 256,
    OPAQUE = 255,
    TIFF_ENTRY_SIZE = 12, /* A tag, a type, a count and a value. EXIF has the same entries. */
};

enum colour_model {
    MODEL_GREY,
    MODEL_PALETTE,
    MODEL_RGB,
    MODEL_CMYK,
    MODEL_BANDS, /* Any number of samples, each of which becomes a channel. */
};

struct sample_layout {
    enum colour_model model;
    size_t samples; /* Samples per pixel: the colour's, and then at most one more, such as alpha. */
    size_t bits;    /* Bits per sample: 1, 2, 4, 8, 12, 16, 32 or 64. */
    enum dtype dtype; /* The type of the pixels. Unless it is U8, the samples keep their values. */
    bool is_big_endian, is_inverted, has_alpha, is_premultiplied;
    bool alpha_may_be_data; /* Some writers label any extra band as alpha. */
    bool is_lossy;
    bool has_key; /* Pixels whose samples equal the key are transparent. */
    uint16_t key[3];
    bool has_grey_palette;
    size_t palette_count;
    struct {
        uint8_t rgb[3];
        bool is_transparent;
    } palette[PALETTE_SIZE];
};

/* A file of which only the header is needed. Its parts are read into `bytes` when a decoder asks
 * for them, each at its own offset. The rest of that memory is never touched. */
struct partial_file {
    int fd;
    uint64_t start;
    uint8_t *bytes;
    size_t loaded_start, loaded_end; /* The part that was read last. */
    bool failed;
};

struct decoding {
    const uint8_t *bytes;
    size_t size;
    struct partial_file *partial; /* NULL if all of `bytes` is there. */
    enum image_need need;
    struct image *image;
    struct image_decoder *decoder;
    struct sample_layout layout;
    bool has_stopped, lacks_memory;

    bool keeps_pixels;           /* The pixels are appended to decoder->pixels as they arrive. */
    uint64_t translucent_pixels; /* How many are neither opaque nor fully transparent. */
    bool has_first_pixel, has_varied, has_transparency, has_colour, has_stray_index;

    int exif_orientation, xmp_orientation; /* 0 where there is none. */
    bool has_broken_exif;
    bool hides_broken_exif; /* Pillow raises no exception for it in this file. */
};

void read_partial_file(const struct decoding *decoding, size_t at, size_t count);

/* Makes the `count` bytes from `at` readable, as far as the file has them. A decoder must call this
 * for whatever it reads under NEED_HEADER, apart from the first HEAD_SIZE bytes. */
static inline void load_bytes(const struct decoding *decoding, size_t at, size_t count)
{
    if (decoding->partial)
        read_partial_file(decoding, at, count);
}

void image_report(struct decoding *decoding, enum rule rule, const char *format, ...)
    PRINTF_LIKE(3);
void note_animation(struct decoding *decoding);
/* These return false. The first stop replaces all other findings, unless it is `unchecked`. */
bool stop_decoding(struct decoding *decoding, enum rule rule, const char *format, ...)
    PRINTF_LIKE(3);
bool stop_as_truncated(struct decoding *decoding, const char *where);
bool stop_without_memory(struct decoding *decoding);
/* Stops if a small file asks for much memory. Call it before using memory that a header sizes. */
bool check_memory_request(struct decoding *decoding, uint64_t memory);
/* Waits until the job's budget has room for `memory` more bytes. */
bool wait_for_memory(struct decoding *decoding, uint64_t memory);
/* Like buffer_reuse(), but waits for the budget, and stops the decoding on failure. */
uint8_t *decoding_buffer(struct decoding *decoding, struct buffer *buffer, size_t size);

/* Call it once the layout is set. Returns false too if only the header is needed. */
bool begin_picture(struct decoding *decoding, uint64_t width, uint64_t height);
/* `samples` must start on a byte boundary. */
bool add_pixels(struct decoding *decoding, const uint8_t *samples, size_t count);
/* Adds all pixels of a picture whose 8-bit samples lie in one frame. The canvas around the frame
 * holds the transparent key, or else zeros. */
bool add_frame(struct decoding *decoding, const uint8_t *frame, size_t left, size_t top,
               size_t width, size_t height);
void end_picture(struct decoding *decoding);

static inline size_t samples_size(const struct sample_layout *layout, size_t pixels)
{
    return (pixels * layout->samples * layout->bits + 7) / 8;
}

/* Loads 2 or 4 bytes. */
static inline uint32_t load_number(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    if (size == 2)
        return is_big_endian ? load_be16(bytes) : load_le16(bytes);
    return is_big_endian ? load_be32(bytes) : load_le32(bytes);
}

/* Broken metadata gives no orientation. finish_orientation() reports it. */
void read_exif(struct decoding *decoding, const uint8_t *bytes, size_t size);
void read_xmp(struct decoding *decoding, const uint8_t *bytes, size_t size);
void finish_orientation(struct decoding *decoding);

void decode_bmp(struct decoding *decoding);
void decode_gif(struct decoding *decoding);
void decode_jpeg(struct decoding *decoding);
void decode_png(struct decoding *decoding);
void decode_pnm(struct decoding *decoding);
void decode_tiff(struct decoding *decoding);
void decode_webp(struct decoding *decoding);

#endif
