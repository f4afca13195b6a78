#include "formats/io/codec.h"

#include <bzlib.h>
#include <limits.h>
#include <stdlib.h>

enum {
    BLOCK_SIZE = 9, /* It counts 100 kB. */
};

struct decoder {
    bz_stream stream;
    bool is_ready;
};

static bool bzip2_starts_member(const uint8_t *magic)
{
    return memcmp(magic, "BZh", 3) == 0 && magic[3] >= '1' && magic[3] <= '9';
}

static void *bzip2_open(void)
{
    return calloc(1, sizeof(struct decoder));
}

static void bzip2_restart(void *opaque)
{
    struct decoder *decoder = opaque;
    if (decoder->is_ready)
        BZ2_bzDecompressEnd(&decoder->stream);
    decoder->is_ready = BZ2_bzDecompressInit(&decoder->stream, 0, 0) == BZ_OK;
}

static enum codec_status bzip2_decode(void *opaque, struct codec_step *step)
{
    struct decoder *decoder = opaque;
    bz_stream *stream = &decoder->stream;
    const unsigned given = stream->avail_in = (unsigned)min_u64(step->in_size, UINT_MAX);
    const unsigned room = stream->avail_out = (unsigned)min_u64(step->out_size, UINT_MAX);
    stream->next_in = (char *)step->in;
    stream->next_out = (char *)step->out;
    const int status = decoder->is_ready ? BZ2_bzDecompress(stream) : BZ_MEM_ERROR;
    codec_advance(step, given - stream->avail_in, room - stream->avail_out);
    step->cause = status == BZ_DATA_ERROR ? "bad data or checksum" : "bad or unknown header";
    return status == BZ_OK           ? CODEC_CONTINUE
           : status == BZ_STREAM_END ? CODEC_MEMBER_END
           : status == BZ_MEM_ERROR  ? CODEC_NO_MEMORY
                                     : CODEC_BROKEN;
}

static void bzip2_close(void *opaque)
{
    struct decoder *decoder = opaque;
    if (decoder->is_ready)
        BZ2_bzDecompressEnd(&decoder->stream);
    free(decoder);
}

static void bzip2_compress(const uint8_t *bytes, size_t size, struct buffer *out)
{
    unsigned room = (unsigned)(size + size / 100 + 600); /* libbz2's manual gives this bound. */
    if (buffer_reserve(out, room) &&
        BZ2_bzBuffToBuffCompress((char *)out->data + out->size, &room, size ? (char *)bytes : "",
                                 (unsigned)size, BLOCK_SIZE, 0, 0) == BZ_OK)
        out->size += room;
    else
        out->failed = true;
}

const struct codec bzip2_codec = {
    .name = "bzip2",
    .extension = ".bz2",
    .tar_extension = ".tbz2",
    .starts_member = bzip2_starts_member,
    .open = bzip2_open,
    .restart = bzip2_restart,
    .decode = bzip2_decode,
    .close = bzip2_close,
    .compress = bzip2_compress,
};
