#include "formats/io/codec.h"

#include <libdeflate.h>

#include "formats/io/deflater.h"
#include "formats/io/inflater.h"

enum {
    DEFLATE_METHOD = 8,
    RESERVED_FLAGS = 0xe0,
    HAS_HEADER_CRC = 0x02,
    ZLIB_HAS_DICTIONARY = 0x20,
    ZLIB_HEADER_DIVISOR = 31,
};

static bool gzip_starts_member(const uint8_t *magic)
{
    return magic[0] == 0x1f && magic[1] == 0x8b && magic[2] == DEFLATE_METHOD &&
           !(magic[3] & RESERVED_FLAGS);
}

static bool zlib_starts_member(const uint8_t *magic)
{
    return (magic[0] & 0x8f) == DEFLATE_METHOD && !(magic[1] & ZLIB_HAS_DICTIONARY) &&
           load_be16(magic) % ZLIB_HEADER_DIVISOR == 0;
}

static void *gzip_open(void)
{
    return inflater_open(WRAPPER_GZIP);
}

static void *zlib_open(void)
{
    return inflater_open(WRAPPER_ZLIB);
}

static void *deflate_open(void)
{
    return inflater_open(WRAPPER_NONE);
}

static bool gzip_decode_whole(struct codec_step *step)
{
    /* libdeflate does not verify a header's checksum. */
    struct libdeflate_decompressor *inflater =
        step->in[3] & HAS_HEADER_CRC ? NULL : libdeflate_alloc_decompressor();
    size_t used = 0;
    size_t produced = 0;
    const bool is_whole = inflater && libdeflate_gzip_decompress_ex(
                                          inflater, step->in, step->in_size, step->out,
                                          step->out_size, &used, &produced) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    if (is_whole)
        codec_advance(step, used, produced);
    return is_whole;
}

static void gzip_compress(const uint8_t *bytes, size_t size, struct buffer *out)
{
    gzip_append_header(out);
    deflate_piece(bytes, size, DEFLATE_NORMAL, true, out);
    gzip_append_trailer(libdeflate_crc32(0, bytes, size), size, out);
}

const struct codec gzip_codec = {
    .name = "gzip",
    .extension = ".gz",
    .tar_extension = ".tgz",
    .max_padding = 16 * KIB, /* Tapes and dd pad the last block with zeros. */
    .starts_member = gzip_starts_member,
    .open = gzip_open,
    .restart = inflater_restart,
    .decode = inflater_decode,
    .decode_whole = gzip_decode_whole,
    .close = inflater_close,
    .compress = gzip_compress,
};

const struct codec zlib_codec = {
    .name = "zlib",
    .starts_member = zlib_starts_member,
    .open = zlib_open,
    .restart = inflater_restart,
    .decode = inflater_decode,
    .close = inflater_close,
};

const struct codec deflate_codec = {
    .name = "deflate",
    .open = deflate_open,
    .restart = inflater_restart,
    .decode = inflater_decode,
    .close = inflater_close,
};
