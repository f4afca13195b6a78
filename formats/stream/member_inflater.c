#include "formats/stream/member_inflater.h"

#ifdef SHARDVET_ISAL

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

static void *open_inflater(void)
{
    struct inflate_state *state = malloc(sizeof *state);
    if (state)
        isal_inflate_init(state);
    return state;
}

static enum codec_status decode(void *decoder, struct codec_step *step)
{
    struct inflate_state *state = decoder;
    state->next_in = (uint8_t *)step->in;
    state->avail_in = (uint32_t)step->in_size;
    state->next_out = step->out;
    state->avail_out = (uint32_t)step->out_size;
    const int status = isal_inflate(state);
    *step = (struct codec_step){state->next_in, state->avail_in, state->next_out, state->avail_out,
                                "it does not inflate"};
    return status != ISAL_DECOMP_OK                  ? CODEC_BROKEN
           : state->block_state == ISAL_BLOCK_FINISH ? CODEC_MEMBER_END
                                                     : CODEC_GOING;
}

/* ISA-L takes a Huffman table with gaps, which zlib and so NumPy refuse. The CRC shows such damage
 * unless it hits a code that is never used, and those are written for constant data. */
const struct codec *member_inflater(const struct place *place)
{
    static const struct codec isal_codec = {
        .name = "deflate", .open = open_inflater, .decode = decode, .close = free};
    const uint64_t ratio_of_constants = 512;
    return place->size / ratio_of_constants > place->stored_size ? &deflate_codec : &isal_codec;
}

#else

const struct codec *member_inflater(const struct place *place)
{
    (void)place;
    return &deflate_codec;
}

#endif
