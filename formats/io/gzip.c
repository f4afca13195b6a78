#include "formats/io/codec.h"

#include <libdeflate.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* The 16 asks for the gzip wrapper. */
    RESERVED_FLAGS = 0xe0,
    HAS_HEADER_CRC = 0x02,
    ZLIB_HAS_DICTIONARY = 0x20,
    ZLIB_HEADER_DIVISOR = 31,
    MEMORY_LEVEL = 8,
};

static bool gzip_starts_member(const uint8_t *magic)
{
    return magic[0] == 0x1f && magic[1] == 0x8b && magic[2] == Z_DEFLATED &&
           !(magic[3] & RESERVED_FLAGS);
}

static bool zlib_starts_member(const uint8_t *magic)
{
    return (magic[0] & 0x8f) == Z_DEFLATED && !(magic[1] & ZLIB_HAS_DICTIONARY) &&
           load_be16(magic) % ZLIB_HEADER_DIVISOR == 0;
}

static void *inflater_open(int window_bits)
{
    z_stream *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit2(inflater, window_bits) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

static void *gzip_open(void)
{
    return inflater_open(GZIP_WINDOW_BITS);
}

static void *zlib_open(void)
{
    return inflater_open(MAX_WBITS);
}

static void *deflate_open(void)
{
    return inflater_open(-MAX_WBITS);
}

static void inflater_restart(void *decoder)
{
    inflateReset(decoder);
}

static enum codec_status inflater_decode(void *decoder, struct codec_step *step)
{
    z_stream *inflater = decoder;
    inflater->next_in = step->in;
    inflater->avail_in = (uInt)step->in_size;
    inflater->next_out = step->out;
    inflater->avail_out = (uInt)step->out_size;
    int status = inflate(inflater, Z_NO_FLUSH);
    codec_advance(step, step->in_size - inflater->avail_in, step->out_size - inflater->avail_out);
    step->cause = inflater->msg ? inflater->msg : "bad data";
    switch (status) {
    case Z_OK:
    case Z_BUF_ERROR:
        return CODEC_CONTINUE;
    case Z_STREAM_END:
        return CODEC_MEMBER_END;
    default:
        return status == Z_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_BROKEN;
    }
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

static void inflater_close(void *decoder)
{
    inflateEnd(decoder);
    free(decoder);
}

static void gzip_compress(const uint8_t *bytes, size_t size, struct buffer *out)
{
    z_stream deflater = {.next_in = bytes, .avail_in = (uInt)size};
    if (deflateInit2(&deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        out->failed = true;
        return;
    }
    deflater.avail_out = (uInt)deflateBound(&deflater, size);
    deflater.next_out = buffer_reserve(out, deflater.avail_out);
    if (deflate(&deflater, Z_FINISH) == Z_STREAM_END)
        out->size += deflater.total_out;
    else
        out->failed = true;
    deflateEnd(&deflater);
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
