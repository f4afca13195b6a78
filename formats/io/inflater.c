/* ISA-L and libdeflate accept some block headers that zlib, and so Python, refuses. Therefore zlib
 * reads every header, and ISA-L then decodes that one block, which it is told is the last. If ISA-L
 * fails, or the input ends inside the block, zlib decodes the block again from its start and skips
 * the bytes that were already given out. So every failure is zlib's, at zlib's place. */
#include "formats/io/inflater.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#define HISTORY_SIZE (32 * KIB)
/* zlib takes over a longer block, so that its input need not be kept. */
#define MAX_KEPT_INPUT (2 * MIB)

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* The 16 asks for the gzip wrapper. */
    /* ISA-L takes longer to start a block than zlib takes to decode one of this many bytes. */
    SMALL_BLOCK = 512,
    MAX_SMALL_BLOCKS = 3, /* After so many in a row, the next block is taken to be small too. */
    /* zlib's `data_type`. */
    UNUSED_BITS = 7,
    IN_LAST_BLOCK = 64,
    AFTER_BLOCK = 128,
    AFTER_BLOCK_HEADER = 256,
};

enum stage {
    IN_HEADER,
    BEFORE_BLOCK,
    IN_ISAL_BLOCK,
    IN_ZLIB_BLOCK,
    IN_TRAILER,
    FAILED,
};

struct progress {
    enum stage stage;
    enum codec_status failure;
    const char *cause;
    uint64_t consumed, produced;
    uint32_t checksum;
    uint8_t last_byte; /* The last one that was consumed. */
    size_t recent_size;
    bool is_zlib_behind; /* zlib has not decoded the previous block. */
    unsigned small_blocks;
    size_t trailer_size;
    uint8_t trailer[8];

    struct bit_range block;
    uint8_t first_bits; /* The block's bits in the byte that it shares with the previous block. */
    bool is_last_block;
    size_t history_size;
    uint64_t block_produced; /* ISA-L's output, less what zlib has since decoded again. */
    size_t replayed;         /* How much of `block_input` zlib has read. */
};

struct inflater {
    enum wrapper wrapper;
    struct progress now;
    z_stream zlib;
    struct buffer block_input; /* What ISA-L has consumed of the block. */
    struct inflate_state isal;
    uint8_t recent[2 * HISTORY_SIZE]; /* It ends with the latest output. */
    uint8_t history[HISTORY_SIZE];    /* The output before the block. */
};

void *inflater_open(enum wrapper wrapper)
{
    struct inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        return NULL;
    inflater->wrapper = wrapper;
    inflater->zlib = (z_stream){0};
    inflater->block_input = (struct buffer){0};
    if (inflateInit(&inflater->zlib) != Z_OK) {
        free(inflater);
        return NULL;
    }
    inflater_restart(inflater);
    return inflater;
}

void inflater_restart(void *decoder)
{
    static const int window_bits[] = {
        [WRAPPER_NONE] = -MAX_WBITS, [WRAPPER_ZLIB] = MAX_WBITS, [WRAPPER_GZIP] = GZIP_WINDOW_BITS};
    struct inflater *inflater = decoder;
    inflateReset2(&inflater->zlib, window_bits[inflater->wrapper]);
    inflater->now =
        (struct progress){.stage = inflater->wrapper == WRAPPER_NONE ? BEFORE_BLOCK : IN_HEADER,
                          .checksum = inflater->wrapper == WRAPPER_ZLIB};
}

void inflater_close(void *decoder)
{
    struct inflater *inflater = decoder;
    inflateEnd(&inflater->zlib);
    buffer_free(&inflater->block_input);
    free(inflater);
}

struct bit_range inflater_last_block(const void *decoder)
{
    return ((const struct inflater *)decoder)->now.block;
}

static bool stop(struct progress *now, enum codec_status failure, const char *cause)
{
    now->stage = FAILED;
    now->failure = failure;
    now->cause = cause ? cause : "bad data";
    return false;
}

static void remember_output(struct inflater *inflater, const uint8_t *bytes, size_t size)
{
    size_t *held = &inflater->now.recent_size;
    const size_t count = min_u64(size, HISTORY_SIZE);
    if (*held + count > sizeof inflater->recent) {
        const size_t kept = HISTORY_SIZE - count;
        memmove(inflater->recent, inflater->recent + *held - kept, kept);
        *held = kept;
    }
    memcpy(inflater->recent + *held, bytes + size - count, count);
    *held += count;
}

static void advance(struct inflater *inflater, struct codec_step *step, size_t used,
                    size_t produced)
{
    struct progress *now = &inflater->now;
    if (used > 0)
        now->last_byte = step->in[used - 1];
    if (produced > 0) {
        if (inflater->wrapper == WRAPPER_GZIP)
            now->checksum = crc32_gzip_refl(now->checksum, step->out, produced);
        else if (inflater->wrapper == WRAPPER_ZLIB)
            now->checksum = libdeflate_adler32(now->checksum, step->out, produced);
        remember_output(inflater, step->out, produced);
    }
    now->consumed += used;
    now->produced += produced;
    codec_advance(step, used, produced);
}

static void end_block(struct progress *now, unsigned unused_bits)
{
    now->block.end = 8 * now->consumed - unused_bits;
    const bool is_small = (now->block.end - now->block.start) / 8 < SMALL_BLOCK;
    now->small_blocks = is_small ? now->small_blocks + 1 : 0;
    now->stage = now->is_last_block ? IN_TRAILER : BEFORE_BLOCK;
}

static int first_bit_count(const struct progress *now)
{
    return (int)(-now->block.start % 8);
}

/* Leaves `step` with what zlib has not used. */
static int run_zlib(z_stream *zlib, struct codec_step *step, int flush)
{
    zlib->next_in = step->in;
    zlib->avail_in = (uInt)step->in_size;
    zlib->next_out = step->out;
    zlib->avail_out = (uInt)step->out_size;
    const int status = inflate(zlib, flush);
    codec_advance(step, step->in_size - zlib->avail_in, step->out_size - zlib->avail_out);
    return status;
}

static bool check_zlib(struct inflater *inflater, int status)
{
    return status == Z_OK || status == Z_BUF_ERROR ||
           stop(&inflater->now, status == Z_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_BROKEN,
                inflater->zlib.msg);
}

static void put_zlib_before_block(struct inflater *inflater)
{
    inflateReset2(&inflater->zlib, -MAX_WBITS);
    inflatePrime(&inflater->zlib, first_bit_count(&inflater->now), inflater->now.first_bits);
    inflater->now.is_zlib_behind = true;
}

/* This function and those of the other stages return true if the next stage can go on. */
static bool give_block_to_zlib(struct inflater *inflater)
{
    struct progress *now = &inflater->now;
    now->stage = IN_ZLIB_BLOCK;
    if (!now->is_zlib_behind)
        return true;
    put_zlib_before_block(inflater);
    now->is_zlib_behind = false;
    return check_zlib(inflater, inflateSetDictionary(&inflater->zlib, inflater->history,
                                                     (uInt)now->history_size));
}

static bool read_header(struct inflater *inflater, struct codec_step *step)
{
    struct progress *now = &inflater->now;
    struct codec_step left = *step;
    const int status = run_zlib(&inflater->zlib, &left, Z_BLOCK);
    advance(inflater, step, step->in_size - left.in_size, 0);
    if (!check_zlib(inflater, status) || !(inflater->zlib.data_type & AFTER_BLOCK))
        return false;
    now->block.end = 8 * now->consumed;
    now->is_zlib_behind = true;
    now->stage = BEFORE_BLOCK;
    return true;
}

/* True if the block has Huffman codes, and zlib accepts them. */
static bool has_sound_codes(struct inflater *inflater, const struct codec_step *step)
{
    struct progress *now = &inflater->now;
    const unsigned bits = now->first_bits | (unsigned)step->in[0] << first_bit_count(now);
    now->is_last_block = bits & 1;
    if (!(bits & 6))
        return false;
    struct codec_step trial = {.in = step->in, .in_size = step->in_size, .out = step->out};
    put_zlib_before_block(inflater);
    return run_zlib(&inflater->zlib, &trial, Z_TREES) == Z_OK &&
           inflater->zlib.data_type & AFTER_BLOCK_HEADER;
}

static bool begin_block(struct inflater *inflater, struct codec_step *step)
{
    struct progress *now = &inflater->now;
    now->block.start = now->block.end;
    now->first_bits = (uint8_t)(now->last_byte >> (8 - first_bit_count(now)));
    now->block_produced = now->replayed = inflater->block_input.size = 0;
    const bool is_for_isal = step->in_size >= SMALL_BLOCK && step->out_size > 0 &&
                             now->small_blocks < MAX_SMALL_BLOCKS &&
                             has_sound_codes(inflater, step);
    if (now->is_zlib_behind) {
        now->history_size = min_u64(now->recent_size, HISTORY_SIZE);
        memcpy(inflater->history, inflater->recent + now->recent_size - now->history_size,
               now->history_size);
    }
    if (!is_for_isal)
        return give_block_to_zlib(inflater);

    struct inflate_state *isal = &inflater->isal;
    isal_inflate_init(isal);
    isal_inflate_set_dict(isal, inflater->history, (uint32_t)now->history_size);
    /* The lowest bit marks the last block. */
    isal->read_in = now->first_bits | (uint64_t)step->in[0] << first_bit_count(now) | 1;
    isal->read_in_length = first_bit_count(now) + 8;
    buffer_append(&inflater->block_input, step->in, 1);
    advance(inflater, step, 1, 0);
    now->stage = IN_ISAL_BLOCK;
    return !inflater->block_input.failed || stop(now, CODEC_NO_MEMORY, NULL);
}

static bool decode_with_isal(struct inflater *inflater, struct codec_step *step)
{
    struct progress *now = &inflater->now;
    struct inflate_state *isal = &inflater->isal;
    /* A call without room for output asks whether the stream ends here, which zlib can tell. */
    if (step->out_size == 0 || inflater->block_input.size > MAX_KEPT_INPUT)
        return give_block_to_zlib(inflater);
    isal->next_in = (uint8_t *)step->in;
    isal->avail_in = (uint32_t)step->in_size;
    isal->next_out = step->out;
    isal->avail_out = (uint32_t)step->out_size;
    if (isal_inflate(isal) != ISAL_DECOMP_OK)
        return give_block_to_zlib(inflater);

    const bool has_ended = isal->block_state == ISAL_BLOCK_FINISH;
    const bool needs_input = !has_ended && isal->avail_out > 0;
    const size_t produced = step->out_size - isal->avail_out;
    size_t used = step->in_size - isal->avail_in;
    if (!needs_input) { /* ISA-L has read up to 8 bytes ahead, which it must give back. */
        const size_t ahead = min_u64((size_t)isal->read_in_length / 8, used);
        used -= ahead;
        isal->read_in_length -= 8 * (int)ahead;
        if (isal->read_in_length < 64)
            isal->read_in &= (UINT64_C(1) << isal->read_in_length) - 1;
    }
    if (needs_input && !step->has_more)
        return give_block_to_zlib(inflater);
    if (!has_ended)
        buffer_append(&inflater->block_input, step->in, used);
    if (inflater->block_input.failed)
        return stop(now, CODEC_NO_MEMORY, NULL);
    now->block_produced += produced;
    advance(inflater, step, used, produced);
    if (has_ended)
        end_block(now, (unsigned)isal->read_in_length);
    return has_ended;
}

static bool decode_with_zlib(struct inflater *inflater, struct codec_step *step)
{
    struct progress *now = &inflater->now;
    z_stream *zlib = &inflater->zlib;
    const struct buffer *kept = &inflater->block_input;
    const bool reads_again = now->replayed<kept->size, discards = now->block_produced> 0;
    struct codec_step offer = *step;
    if (reads_again) {
        offer.in = kept->data + now->replayed;
        offer.in_size = kept->size - now->replayed;
    }
    if (discards) { /* zlib has its own copy of the history by now. */
        offer.out = inflater->history;
        offer.out_size = min_u64(now->block_produced, HISTORY_SIZE);
    }
    struct codec_step left = offer;
    const int status = run_zlib(zlib, &left, Z_BLOCK);
    const size_t used = offer.in_size - left.in_size, produced = offer.out_size - left.out_size;
    now->replayed += reads_again ? used : 0;
    now->block_produced -= discards ? produced : 0;
    advance(inflater, step, reads_again ? 0 : used, discards ? 0 : produced);
    if (!check_zlib(inflater, status))
        return false;
    if (!(zlib->data_type & AFTER_BLOCK))
        return (reads_again && left.in_size == 0) || (discards && left.out_size == 0);
    now->is_last_block = zlib->data_type & IN_LAST_BLOCK;
    end_block(now, zlib->data_type & UNUSED_BITS);
    return true;
}

/* Returns true if the trailer is complete and right. */
static bool read_trailer(struct inflater *inflater, struct codec_step *step)
{
    static const size_t sizes[] = {[WRAPPER_NONE] = 0, [WRAPPER_ZLIB] = 4, [WRAPPER_GZIP] = 8};
    struct progress *now = &inflater->now;
    const uint8_t *trailer = now->trailer;
    while (now->trailer_size < sizes[inflater->wrapper] && step->in_size > 0) {
        now->trailer[now->trailer_size++] = *step->in;
        advance(inflater, step, 1, 0);
        const uint32_t checksum =
            inflater->wrapper == WRAPPER_ZLIB ? load_be32(trailer) : load_le32(trailer);
        if (now->trailer_size == 4 && checksum != now->checksum)
            return stop(now, CODEC_BROKEN, "incorrect data check");
        if (now->trailer_size == 8 && load_le32(trailer + 4) != (uint32_t)now->produced)
            return stop(now, CODEC_BROKEN, "incorrect length check");
    }
    return now->trailer_size == sizes[inflater->wrapper];
}

enum codec_status inflater_decode(void *decoder, struct codec_step *step)
{
    static bool (*const stages[])(struct inflater *, struct codec_step *) = {
        [IN_HEADER] = read_header,
        [BEFORE_BLOCK] = begin_block,
        [IN_ISAL_BLOCK] = decode_with_isal,
        [IN_ZLIB_BLOCK] = decode_with_zlib,
    };
    struct inflater *inflater = decoder;
    const struct progress *now = &inflater->now;
    while (now->stage < IN_TRAILER && stages[now->stage](inflater, step))
        continue;
    if (now->stage == IN_TRAILER && read_trailer(inflater, step))
        return CODEC_MEMBER_END;
    step->cause = now->cause;
    return now->stage == FAILED ? now->failure : CODEC_CONTINUE;
}
