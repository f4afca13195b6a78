#include "formats/io/deflater.h"

#include <libdeflate.h>

#include "formats/io/inflater.h"

#define SAMPLE_SIZE (32 * KIB)
#define MIN_SAMPLED_SIZE (4 * SAMPLE_SIZE)
#define DISCARD_SIZE (256 * KIB)

enum {
    FASTEST_LEVEL = 1,
};

/* Returns the number of bytes appended. */
static size_t append_stream(const uint8_t *bytes, size_t size, int level, struct buffer *out)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    const size_t bound = deflater ? libdeflate_deflate_compress_bound(deflater, size) : 0;
    uint8_t *room = deflater ? buffer_reserve(out, bound) : NULL;
    const size_t count = room ? libdeflate_deflate_compress(deflater, bytes, size, room, bound) : 0;
    libdeflate_free_compressor(deflater);
    out->size += count;
    out->failed |= count == 0;
    return count;
}

/* The fastest level is within a few percent of the others, unless the data shrinks a lot. So the
 * level depends on how far a sample shrinks. The limits come from real games, images and tables. */
static int choose_level(const uint8_t *bytes, size_t size, enum deflate_effort effort,
                        struct buffer *scratch)
{
    size_t percent = 0;
    if (size >= MIN_SAMPLED_SIZE) {
        const size_t count = append_stream(bytes + size / 2, SAMPLE_SIZE, FASTEST_LEVEL, scratch);
        scratch->size -= count;
        percent = 100 * count / SAMPLE_SIZE;
    }
    if (effort == DEFLATE_QUICK)
        return percent < 7 ? 3 : FASTEST_LEVEL;
    return percent < 12 ? 7 : percent < 34 ? 5 : FASTEST_LEVEL;
}

/* libdeflate always ends its stream, and only decoding shows where the last block lies. This clears
 * that block's mark, and adds an empty stored block to reach a byte boundary. */
static void leave_stream_open(struct buffer *out, size_t start)
{
    const size_t size = out->size - start;
    uint8_t *discarded = buffer_reserve(out, DISCARD_SIZE);
    void *inflater = discarded ? inflater_open(WRAPPER_NONE) : NULL;
    if (!inflater) {
        out->failed = true;
        return;
    }
    uint8_t *stream = out->data + start;
    struct codec_step step = {.in = stream, .in_size = size};
    enum codec_status status;
    do {
        step.out = discarded;
        step.out_size = DISCARD_SIZE;
        status = inflater_decode(inflater, &step);
    } while (status == CODEC_CONTINUE && step.out_size == 0);
    const struct bit_range last = inflater_last_block(inflater);
    inflater_close(inflater);
    if (status != CODEC_MEMBER_END) {
        out->failed = true;
        return;
    }
    stream[last.start / 8] &= (uint8_t) ~(1U << last.start % 8);
    /* The block's three zero bits may fit into the zeros that pad the last byte. */
    static const uint8_t empty_block[] = {0, 0, 0, 0xff, 0xff};
    const size_t shared = 8 * size - last.end >= 3;
    buffer_append(out, empty_block + shared, sizeof empty_block - shared);
}

void deflate_piece(const uint8_t *bytes, size_t size, enum deflate_effort effort, bool is_last,
                   struct buffer *out)
{
    const size_t start = out->size;
    append_stream(size ? bytes : (const uint8_t *)"", size, choose_level(bytes, size, effort, out),
                  out);
    if (!is_last)
        leave_stream_open(out, start);
}

void gzip_append_header(struct buffer *out)
{
    /* It gives no name and no time, and says that the system is Unix. */
    static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    buffer_append(out, header, sizeof header);
}

void gzip_append_trailer(uint32_t crc, uint64_t plain_size, struct buffer *out)
{
    const uint32_t trailer[] = {crc, (uint32_t)plain_size};
    buffer_append(out, trailer, sizeof trailer);
}
