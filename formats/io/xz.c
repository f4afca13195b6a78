#include "formats/io/codec.h"

#include <lzma.h>
#include <stdlib.h>

#define MEMORY_LIMIT (512 * MIB) /* `xz -9` needs 65 MiB. */

enum {
    FAST_PRESET = 1,
};

struct decoder {
    lzma_stream stream;
    bool is_ready;
};

static bool xz_starts_member(const uint8_t *magic)
{
    return memcmp(magic, "\xfd\x37zX", CODEC_MAGIC_SIZE) == 0;
}

static void *xz_open(void)
{
    return calloc(1, sizeof(struct decoder));
}

static void xz_restart(void *opaque)
{
    struct decoder *decoder = opaque;
    decoder->is_ready = lzma_stream_decoder(&decoder->stream, MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum codec_status xz_decode(void *opaque, struct codec_step *step)
{
    struct decoder *decoder = opaque;
    lzma_stream *stream = &decoder->stream;
    stream->next_in = step->in;
    stream->avail_in = step->in_size;
    stream->next_out = step->out;
    stream->avail_out = step->out_size;
    const lzma_ret status = decoder->is_ready ? lzma_code(stream, LZMA_RUN) : LZMA_MEM_ERROR;
    codec_advance(step, step->in_size - stream->avail_in, step->out_size - stream->avail_out);
    step->cause = status == LZMA_DATA_ERROR ? "bad data or checksum" : "bad or unknown header";
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return CODEC_CONTINUE;
    case LZMA_STREAM_END:
        return CODEC_MEMBER_END;
    case LZMA_MEMLIMIT_ERROR:
        step->cause = "its dictionary needs more memory than the limit of 512 MiB";
        return CODEC_TOO_LARGE;
    default:
        return status == LZMA_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_BROKEN;
    }
}

static void xz_close(void *decoder)
{
    lzma_end(&((struct decoder *)decoder)->stream);
    free(decoder);
}

static void xz_compress(const uint8_t *bytes, size_t size, struct buffer *out)
{
    const size_t bound = lzma_stream_buffer_bound(size);
    if (!buffer_reserve(out, bound) ||
        lzma_easy_buffer_encode(FAST_PRESET, LZMA_CHECK_CRC64, NULL, bytes, size, out->data,
                                &out->size, out->size + bound) != LZMA_OK)
        out->failed = true;
}

const struct codec xz_codec = {
    .name = "xz",
    .extension = ".xz",
    .tar_extension = ".txz",
    .max_padding = 16 * KIB, /* xz sets no limit, but more zeros are likely an unwritten part. */
    .padding_unit = 4,
    .starts_member = xz_starts_member,
    .open = xz_open,
    .restart = xz_restart,
    .decode = xz_decode,
    .close = xz_close,
    .compress = xz_compress,
};
