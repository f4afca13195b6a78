/* The inflater and the deflater, against zlib. */
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/digest.h"
#include "formats/io/deflater.h"
#include "formats/io/inflater.h"
#include "tests/unit/suites.h"

#ifndef STREAMS
#define STREAMS 36
#endif

enum {
    DAMAGES = 50,
    ROOM = 1 << 22,
};

static const int window_bits[] = {[WRAPPER_NONE] = -15, [WRAPPER_ZLIB] = 15, [WRAPPER_GZIP] = 31};
static uint8_t plain[ROOM], stream[ROOM], expected[ROOM], found[ROOM];
static uint64_t draws;

static size_t below(size_t limit)
{
    return random_draw(1, DRAW_SAMPLE, draws++) % limit;
}

/* Mixes noise, runs and copies. */
static void make_plain(size_t size)
{
    const size_t alphabet = 1 + below(256), longest = 3 + below(2) * below(600) + below(8);
    for (size_t at = 0; at < size;) {
        const size_t distance = at && below(2) ? 1 + below(min_u64(at, 1U << below(16))) : 0;
        for (size_t left = 1 + below(longest); left > 0 && at < size; left--, at++)
            plain[at] = distance ? plain[at - distance] : (uint8_t)below(1 + below(alphabet));
    }
}

/* Gives the stream blocks of all kinds and sizes. `starts` gets offsets at which blocks begin. */
static size_t make_stream(enum wrapper wrapper, size_t size, size_t starts[static 4])
{
    z_stream zlib = {.next_in = plain, .next_out = stream, .avail_out = ROOM};
    deflateInit2(&zlib, 6, Z_DEFLATED, window_bits[wrapper], 1 + (int)below(9), 0);
    for (size_t part = 0; part < 4; part++) {
        deflateParams(&zlib, (int)below(7), (int)below(Z_FIXED + 1));
        starts[part] = zlib.total_out;
        zlib.avail_in = (uInt)(part < 3 ? below(size / 3) : size - zlib.total_in);
        deflate(&zlib, part == 3 ? Z_FINISH : below(2) ? Z_BLOCK : Z_SYNC_FLUSH);
    }
    deflateEnd(&zlib);
    return zlib.total_out;
}

/* Returns true if the stream is sound. */
static bool compare_with_zlib(void *inflater, enum wrapper wrapper, size_t size)
{
    z_stream zlib = {
        .next_in = stream, .avail_in = (uInt)size, .next_out = expected, .avail_out = ROOM};
    inflateInit2(&zlib, window_bits[wrapper]);
    const int verdict = inflate(&zlib, Z_NO_FLUSH);
    const char *cause = zlib.msg ? zlib.msg : "bad data";
    inflateEnd(&zlib);

    const size_t in_step = (size_t)4 << below(18), out_step = (size_t)16 << below(18);
    struct codec_step step = {.in = stream, .out = found};
    enum codec_status status;
    inflater_restart(inflater);
    do {
        const size_t unread = (size_t)(stream + size - step.in);
        if (step.in_size == 0)
            step.in_size = min_u64(unread, below(50) ? 1 + below(in_step) : 2000);
        if (step.out_size == 0)
            step.out_size = min_u64((size_t)(found + ROOM - step.out), 1 + below(out_step));
        step.has_more = step.in_size < unread;
        status = inflater_decode(inflater, &step);
    } while (status == CODEC_CONTINUE && (step.has_more || step.out_size == 0) &&
             step.out < found + ROOM);

    const size_t used = (size_t)(step.in - stream);
    const bool is_broken = verdict == Z_DATA_ERROR || verdict == Z_NEED_DICT;
    ck_assert_int_eq(status, verdict == Z_STREAM_END ? CODEC_MEMBER_END
                             : is_broken             ? CODEC_BROKEN
                                                     : CODEC_CONTINUE);
    ck_assert_uint_eq(step.out - found, zlib.next_out - expected);
    ck_assert(memcmp(found, expected, (size_t)(step.out - found)) == 0);
    ck_assert_uint_eq(used, zlib.next_in - stream);
    if (is_broken)
        ck_assert_str_eq(step.cause, cause);
    return status == CODEC_MEMBER_END;
}

START_TEST(damaged_streams_end_as_in_zlib)
{
    size_t refused = 0;
    for (size_t i = 0; i < STREAMS; i++) {
        const enum wrapper wrapper = (enum wrapper)(i % 3);
        const size_t plain_size = 100 + below((size_t)2000 << below(8));
        size_t starts[4];
        make_plain(plain_size);
        const size_t size = make_stream(wrapper, plain_size, starts);
        void *inflater = inflater_open(wrapper);
        for (size_t j = 0; j < DAMAGES; j++) {
            if (j % 10 == 0) { /* Other bytes follow the stream. */
                ck_assert(compare_with_zlib(inflater, wrapper, size + below(1000)));
            } else if (j % 10 < 3) {
                ck_assert(!compare_with_zlib(inflater, wrapper, below(size)));
            } else {
                const size_t at = below(2) ? below(size) : starts[below(4)] + below(80);
                const uint8_t flip = (uint8_t)(below(2) ? 1U << below(8) : below(256));
                stream[at] ^= flip;
                refused += !compare_with_zlib(inflater, wrapper, size);
                stream[at] ^= flip;
            }
        }
        inflater_close(inflater);
    }
    ck_assert_uint_gt(refused, STREAMS * DAMAGES / 3);
}
END_TEST

START_TEST(pieces_join_into_one_stream)
{
    struct buffer out = {0};
    size_t total = 0;
    for (size_t i = 0; i < 40; i++) {
        const size_t size = i % 10 == 3 ? 0 : below((size_t)1000 << i % 9);
        make_plain(size);
        deflate_piece(plain, size, (enum deflate_effort)(i % 2), i == 39, &out);
        memcpy(expected + total, plain, size);
        total += size;
    }
    z_stream zlib = {
        .next_in = out.data, .avail_in = (uInt)out.size, .next_out = found, .avail_out = ROOM};
    inflateInit2(&zlib, window_bits[WRAPPER_NONE]);
    ck_assert_int_eq(inflate(&zlib, Z_FINISH), Z_STREAM_END);
    ck_assert_uint_eq(zlib.avail_in, 0);
    ck_assert_uint_eq(zlib.total_out, total);
    ck_assert(memcmp(found, expected, total) == 0);
    inflateEnd(&zlib);
    buffer_free(&out);
}
END_TEST

void add_inflater_tests(TCase *tests)
{
    tcase_add_test(tests, damaged_streams_end_as_in_zlib);
    tcase_add_test(tests, pieces_join_into_one_stream);
}
