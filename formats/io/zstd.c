#include "formats/io/codec.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    MAX_WINDOW_LOG = 31, /* What `zstd --long=31` writes. */
};

static bool zstd_starts_member(const uint8_t *magic)
{
    const uint32_t number = load_le32(magic);
    return number == ZSTD_MAGICNUMBER ||
           (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

struct decoder {
    ZSTD_DCtx *context;
    size_t wanted; /* How many input bytes complete the next block. */
};

static void zstd_restart(void *opaque)
{
    struct decoder *decoder = opaque;
    ZSTD_DCtx_reset(decoder->context, ZSTD_reset_session_only);
    decoder->wanted = CODEC_MAGIC_SIZE;
}

static void *zstd_open(void)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder)
        decoder->context = ZSTD_createDCtx();
    if (!decoder || !decoder->context) {
        free(decoder);
        return NULL;
    }
    ZSTD_DCtx_setParameter(decoder->context, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    return decoder;
}

/* Decodes one block at a time, so that the caller can tell which input produced no output. */
static enum codec_status zstd_decode(void *opaque, struct codec_step *step)
{
    struct decoder *decoder = opaque;
    ZSTD_inBuffer in = {step->in, min_u64(step->in_size, decoder->wanted), 0};
    ZSTD_outBuffer out = {step->out, step->out_size, 0};
    size_t status = ZSTD_decompressStream(decoder->context, &out, &in);
    codec_advance(step, in.pos, out.pos);
    step->cause = ZSTD_getErrorName(status);
    decoder->wanted = status;
    if (!ZSTD_isError(status))
        return status == 0 ? CODEC_MEMBER_END : CODEC_CONTINUE;
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? CODEC_NO_MEMORY
                                                                     : CODEC_BROKEN;
}

static void zstd_close(void *decoder)
{
    ZSTD_freeDCtx(((struct decoder *)decoder)->context);
    free(decoder);
}

const struct codec zstd_codec = {
    .name = "zstd",
    .extension = ".zst",
    .tar_extension = ".tzst",
    .starts_member = zstd_starts_member,
    .open = zstd_open,
    .restart = zstd_restart,
    .decode = zstd_decode,
    .close = zstd_close,
};
