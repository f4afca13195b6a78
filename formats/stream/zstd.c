#include "formats/stream/codec.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    LARGEST_WINDOW_LOG = 31, /* What `zstd --long=31` writes. */
};

static bool zstd_starts_member(const uint8_t *magic)
{
    uint32_t number;
    memcpy(&number, magic, sizeof number);
    return number == ZSTD_MAGICNUMBER ||
           (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void *zstd_open(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    return context;
}

static void zstd_restart(void *decoder)
{
    ZSTD_DCtx_reset(decoder, ZSTD_reset_session_only);
}

static enum codec_status zstd_decode(void *decoder, struct codec_step *step)
{
    ZSTD_inBuffer in = {step->in, step->in_size, 0};
    ZSTD_outBuffer out = {step->out, step->out_size, 0};
    size_t status = ZSTD_decompressStream(decoder, &out, &in);
    *step = (struct codec_step){step->in + in.pos, in.size - in.pos, step->out + out.pos,
                                out.size - out.pos, ZSTD_getErrorName(status)};
    if (!ZSTD_isError(status))
        return status == 0 ? CODEC_MEMBER_END : CODEC_GOING;
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? CODEC_NO_MEMORY
                                                                     : CODEC_BROKEN;
}

static void zstd_close(void *decoder)
{
    ZSTD_freeDCtx(decoder);
}

static void zstd_compress(const uint8_t *bytes, size_t size, struct buffer *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t bound = ZSTD_compressBound(size);
    void *room = buffer_reserve(out, bound);
    bool done = false;
    if (context && room) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size_t written = ZSTD_compress2(context, room, bound, bytes, size);
        done = !ZSTD_isError(written);
        out->size += done ? written : 0;
    }
    out->failed |= !done;
    ZSTD_freeCCtx(context);
}

const struct codec zstd_codec = {
    "zstd",       ".zst",      zstd_starts_member, zstd_open,
    zstd_restart, zstd_decode, zstd_close,         zstd_compress,
};
