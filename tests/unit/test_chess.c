/* The chess move generator against known counts, and the agreement of all code paths. */
#include <stdlib.h>

#include "formats/chess/chess.h"
#include "formats/chess/fen.h"
#include "formats/chess/stockfish/block.h"
#include "kernels/chess/pack.h"
#include "kernels/chess/prefilter.h"
#include "tests/unit/damage.h"
#include "tests/unit/devices.h"
#include "tests/unit/suites.h"

/* The usual perft positions, and then three of Chess960. */
static const struct {
    const char *fen;
    int depth;
    uint64_t leaves;
} perfts[] = {
    {"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -", 4, 197281},
    {"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 4, 4085603},
    {"8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 5, 674624},
    {"r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 4, 422333},
    {"rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ -", 4, 2103487},
    {"r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - -", 3, 89890},
    {"bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf -", 4, 326672},
    {"2nnrbkr/p1qppppp/8/1ppb4/6PP/3PP3/PPP2P2/BQNNRBKR w HEhe -", 4, 667366},
    {"b1q1rrkb/pppppppp/3nn3/8/P7/1PPP4/4PPPP/BQNNRKRB w GE -", 4, 273318},
};

static uint64_t perft(const struct chess_position *position, int depth)
{
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    uint64_t leaves = 0;
    for (uint64_t own = position->by_side[position->turn]; own; own &= own - 1) {
        const unsigned from = (unsigned)trailing_zeros(own);
        for (uint64_t left = chess_legal_targets(position, attack_info, from); left;
             left &= left - 1) {
            const unsigned to = (unsigned)trailing_zeros(left);
            const unsigned kind = chess_kind_between(position, from, to);
            for (unsigned piece = 0; piece < (kind == CHESS_PROMOTION ? 4 : 1); piece++) {
                struct chess_position next = *position;
                if (depth > 1)
                    chess_play(&next, chess_move(from, to, kind, piece));
                leaves += depth > 1 ? perft(&next, depth - 1) : 1;
            }
        }
    }
    if (chess_persistent_faults(position) ||
        (depth == 1 && chess_has_legal_move(position, attack_info) != (leaves > 0)))
        ck_abort_msg("the rules disagree with the generator");
    return leaves;
}

START_TEST(the_move_generator_passes_perft)
{
    const uint8_t *fen = (const uint8_t *)perfts[_i].fen;
    struct chess_sample sample;
    ck_assert_ptr_null(read_fen((struct span){fen, fen + strlen(perfts[_i].fen)}, &sample).why);
    ck_assert_uint_eq(perft(&sample.position, perfts[_i].depth), perfts[_i].leaves);
}
END_TEST

/* To be freed. A quarter are left sound. */
static uint8_t *damaged_chess_records(enum chess_packing packing, size_t count)
{
    const size_t size = chess_record_size(packing);
    struct damager random = {.state = 1};
    struct buffer sound = {0};
    append_test_data(&sound, "gen_d3.bin");
    uint8_t *records = malloc(count * size);
    for (uint8_t *record = records; record < records + count * size; record += size) {
        struct chess_sample sample;
        chess_kernels(SIMD_PORTABLE)
            ->unpack(CHESS_BIN,
                     sound.data + (size_t)CHESS_BIN_SIZE *
                                      random_below(&random, sound.size / CHESS_BIN_SIZE),
                     &sample);
        chess_pack(packing, &sample, record);
        for (unsigned flips = random_below(&random, 4); flips > 0; flips--)
            record[random_below(&random, size)] ^= (uint8_t)(1 << random_below(&random, 8));
        if (random_below(&random, 20) == 0)
            memset(record + random_below(&random, size - 8), random_below(&random, 2) ? 0xff : 0,
                   8);
    }
    buffer_free(&sound);
    return records;
}

static void assert_agreement(enum simd_level level, enum chess_packing packing)
{
    enum {
        COUNT = 80001
    };
    static uint64_t expected[COUNT];
    static uint64_t found[COUNT];
    uint8_t *records = damaged_chess_records(packing, COUNT);
    chess_find_faults(SIMD_PORTABLE, packing, records, COUNT, expected);
    chess_find_faults(level, packing, records, COUNT, found);
    free(records);
    ck_assert_mem_eq(found, expected, sizeof found);
    uint64_t seen = 0;
    for (size_t i = 0; i < COUNT; i++)
        seen |= expected[i];
    ck_assert_int_ge(count_bits(seen), 12);
}

START_TEST(cpu_paths_agree_on_damaged_chess_records)
{
    for (enum simd_level level = SIMD_AVX2; level <= simd_best(); level++)
        assert_agreement(level, (enum chess_packing)_i);
}
END_TEST

START_TEST(the_vector_prefilters_settle_most_ordinary_records)
{
    struct buffer sound = {0};
    append_test_data(&sound, "gen_d3.bin");
    const size_t groups = sound.size / CHESS_BIN_SIZE / CHESS_PREFILTER_GROUP;
    for (enum simd_level level = SIMD_AVX2; level <= simd_best(); level++) {
        size_t doubted = 0;
        for (size_t group = 0; group < groups; group++) {
            uint64_t faults[CHESS_PREFILTER_GROUP];
            doubted += (size_t)count_bits(chess_prefilters(level)->prefilter(
                CHESS_BIN, sound.data + group * CHESS_PREFILTER_GROUP * CHESS_BIN_SIZE, faults));
        }
        ck_assert_uint_lt(doubted, groups * CHESS_PREFILTER_GROUP / 25);
    }
    buffer_free(&sound);
}
END_TEST

static struct block *new_block(enum simd_level level)
{
    struct block *block = malloc(sizeof *block);
    *block = (struct block){chess_kernels(level), chess_prefilters(level), .end = BLOCK_ENDS};
    return block;
}

static void assert_same_entries(const struct block *found, const struct block *expected)
{
    const struct chess_entry_result *a =
        BUFFER_ITEMS(&found->entry_results, struct chess_entry_result);
    const struct chess_entry_result *b =
        BUFFER_ITEMS(&expected->entry_results, struct chess_entry_result);
    ck_assert_uint_eq(block_entries(found), block_entries(expected));
    ck_assert_uint_eq(block_chains(found), block_chains(expected));
    for (size_t i = 0; i < block_entries(found); i++) {
        if (memcmp(&a[i], &b[i], offsetof(struct chess_entry_result, turn) + 1) != 0)
            ck_abort_msg("entry %zu differs", i);
    }
}

/* The first round has no damage, and there nearly all chains must go through the lanes. */
START_TEST(chains_in_lockstep_agree_with_one_at_a_time)
{
    struct damager random = {.state = 1};
    struct buffer file = {0};
    append_test_data(&file, "gen_d3.binpack");
    const struct view view = {file.data + BINPACK_HEADER_SIZE, file.size - BINPACK_HEADER_SIZE,
                              true};
    struct block *expected = new_block(SIMD_PORTABLE);
    for (enum simd_level level = SIMD_AVX2; level <= simd_best(); level++) {
        struct block *found = new_block(level);
        for (int round = 0; round < 1000; round++) {
            uint8_t *byte = file.data + BINPACK_HEADER_SIZE + random_below(&random, view.size);
            const uint8_t flip = (uint8_t)((round > 0) << random_below(&random, 8));
            const size_t wanted = round % 4 == 3 ? random_below(&random, 3000) : SIZE_MAX;
            *byte ^= flip;
            const struct replayed a = block_replay(found, view, wanted);
            const struct replayed b = block_replay(expected, view, wanted);
            *byte ^= flip;
            ck_assert(a.size == b.size && a.cause == b.cause);
            assert_same_entries(found, expected);
            size_t finished = 0;
            for (size_t i = 0; round == 0 && i < found->speculation->count; i++)
                finished += found->speculation->guesses[i].bits / 8;
            ck_assert(round > 0 || finished > view.size * 3 / 4);
        }
        block_free(found);
    }
    block_free(expected);
    buffer_free(&file);
}
END_TEST

START_TEST(the_gpu_agrees_on_damaged_chess_records)
{
    const struct format *format = _i == CHESS_BIN ? &chess_bin_format : &bullet_format;
    const size_t count = GPU_QUEUE_INPUT_BYTES / format->record_size;
    uint8_t *records = damaged_chess_records((enum chess_packing)_i, count);
    assert_gpu_checks_alike(format, records, count);
    free(records);
}
END_TEST

void add_chess_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_move_generator_passes_perft, 0, COUNT_OF(perfts));
    tcase_add_test(tests, the_vector_prefilters_settle_most_ordinary_records);
    tcase_add_test(tests, chains_in_lockstep_agree_with_one_at_a_time);
    tcase_add_loop_test(tests, cpu_paths_agree_on_damaged_chess_records, CHESS_BIN,
                        CHESS_BULLET + 1);
}

void add_chess_gpu_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_agrees_on_damaged_chess_records, CHESS_BIN,
                        CHESS_BULLET + 1);
}
