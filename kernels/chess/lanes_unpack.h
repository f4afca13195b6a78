/* Unpacks one fixed-size record into each lane. This is the vector form of record.h. */
#ifndef KERNELS_CHESS_LANES_UNPACK_H
#define KERNELS_CHESS_LANES_UNPACK_H

#include "kernels/chess/lanes.h"
#include "kernels/chess/record.h"

enum {
    POSITION_WORDS = 4,
    PLANES = 5,
};

struct lane_record {
    struct lane_position position;
    vboards score, skips, ply, move;
    vboards faults; /* The faults of the encoding. */
    /* Nonzero for a rare or invalid encoding. The other members may then be meaningless. */
    vboards undecided;
};

/* Loads the first two 64-bit words of each record. */
static ALWAYS_INLINE void load_word_pairs(const uint8_t *records, size_t size, vboards *words)
{
    const vraw even = load_strided(records, 2 * size);
    const vraw odd = load_strided(records + size, 2 * size);
    words[0] = (vboards)INTRINSIC(unpacklo_epi64)(even, odd);
    words[1] = (vboards)INTRINSIC(unpackhi_epi64)(even, odd);
}

/* Writes the occupied squares, followed by one plane for each bit of the pieces' codes. It handles
 * one record at a time, because PDEP has no vector form. */
static ALWAYS_INLINE void read_planes_singly(enum chess_packing packing, const uint8_t *records,
                                             vboards *planes)
{
    uint64_t by_lane[PLANES][BOARD_LANES];
    for (size_t lane = 0; lane < BOARD_LANES; lane++, records += chess_record_size(packing)) {
        uint64_t occupied = load_le64(records);
        const struct chess_planes codes =
            packing == CHESS_BIN ? chess_read_squares(records, &occupied)
                                 : chess_planes_at(occupied, records + CHESS_BULLET_NIBBLES);
        by_lane[0][lane] = occupied;
        UNROLL_ON_HOST
        for (int bit = 1; bit < PLANES; bit++)
            by_lane[bit][lane] = codes.bits[bit - 1];
    }
    memcpy(planes, by_lane, sizeof by_lane);
}

/* Returns CHESS_UNUSED_BITS in the lanes where any bit from `end` on is set in `count` words. */
static ALWAYS_INLINE vboards stray_bits(const vboards *words, unsigned count, vboards end)
{
    vboards stray = {0};
    UNROLL_ON_HOST
    for (unsigned word = 0; word < count; word++)
        stray |= boards_down(words[word], (vboards)INTRINSIC(subs_epu16)(
                                              (vraw)end, (vraw)boards_of(UINT64_C(64) * word)));
    return if_any(stray, boards_of(CHESS_UNUSED_BITS));
}

/* The vector form of chess_set_board. `enemy` holds the pieces of the side that is not to move. */
static ALWAYS_INLINE void set_lane_board(struct lane_position *position, vboards occupied,
                                         const vboards *type_bits, vboards enemy)
{
    const vboards ones = type_bits[0];
    const vboards twos = type_bits[1];
    const vboards fours = type_bits[2];
    position->pawns = occupied & ~(ones | twos | fours);
    position->knights = ones & ~(twos | fours);
    position->diagonal = (twos | fours) & ~ones;
    position->straight = (ones & twos) | (fours & ~ones);
    position->kings = fours & ones;
    position->own = occupied & ~enemy;
    position->enemy = enemy;
}

/* Returns the 64 bits from offset `start` on. `start` is at most `latest` in every lane. */
static ALWAYS_INLINE vboards stream_at(const vboards *words, vboards start, unsigned latest)
{
    vboards bits = boards_down(words[0], start);
    UNROLL_ON_HOST
    for (uint64_t word = 1; word < POSITION_WORDS; word++) {
        if (latest + 64 > 64 * word)
            bits |= boards_up(words[word], 64 * word - start);
        if (latest > 64 * word)
            bits |= boards_down(words[word], start - 64 * word);
    }
    return bits;
}

#if LANES == 64
/* Decodes the planes of .bin records in stream order. The eight bits that start at each square are
 * collected in one word for each file. A plane is then the same bit of all those bytes. */
static ALWAYS_INLINE void read_lane_squares(const uint8_t *records, const vboards *words,
                                            vboards *planes)
{
    (void)records;
    vboards files[8] = {{0}};
    vboards start = boards_of(CHESS_BIN_FIRST_SQUARE);
    UNROLL_ON_HOST
    for (unsigned rank = 0; rank < 8; rank++) {
        vboards bits = stream_at(words, start, CHESS_BIN_FIRST_SQUARE + 40 * rank);
        UNROLL_ON_HOST
        for (int file = 0; file < 8; file++) {
            const vboards width = (bits << 2 & 4) | 1;
            files[file] = (vboards)_mm512_shrdi_epi64((vraw)files[file], (vraw)bits, 8);
            bits = boards_down(bits, width);
            start += width;
        }
    }
    UNROLL_ON_HOST
    for (int bit = 0; bit < PLANES; bit++) {
        planes[bit] = boards_of(0);
        UNROLL_ON_HOST
        for (int file = 0; file < 8; file++)
            planes[bit] |=
                (file > bit ? files[file] << (file - bit) : files[file] >> (bit - file)) &
                CHESS_FILE_A << file;
        planes[bit] &= bit ? planes[0] : boards_of(UINT64_MAX >> 2);
    }
}
#else
/* AVX2 has half the lanes and half the registers, so decoding one record at a time is faster. */
static ALWAYS_INLINE void read_lane_squares(const uint8_t *records, const vboards *words,
                                            vboards *planes)
{
    (void)words;
    read_planes_singly(CHESS_BIN, records, planes);
}
#endif

/* The vector form of chess_rights_of. It reads the low four bits. */
static ALWAYS_INLINE vboards lanes_rights_of(vboards bits)
{
    return (bits & 1) << 7 | (bits >> 1 & 1) | (bits & 4) << 61 | (bits & 8) << 53;
}

static ALWAYS_INLINE struct lane_record unpack_bin_lanes(const uint8_t *records)
{
    vboards words[POSITION_WORDS + 1];
    vboards planes[PLANES];
    load_word_pairs(records, CHESS_BIN_SIZE, words);
    load_word_pairs(records + 16, CHESS_BIN_SIZE, words + 2);
    load_word_pairs(records + 24, CHESS_BIN_SIZE, words + 3);
    read_lane_squares(records, words, planes);
    const vboards start =
        CHESS_BIN_FIRST_SQUARE + CHESS_SQUARES - 2 + (count_squares(planes[0]) << 2);
    const vboards state = stream_at(words, start, 64 * POSITION_WORDS);
    const vboards black_king = square_bits(words[0] >> 7 & 63);
    const vboards kings = square_bits(words[0] >> 1 & 63) ^ black_king;
    const vboards first_king = flip_ranks(kings) & -flip_ranks(kings);
    UNROLL_ON_HOST
    for (int bit = 0; bit < PLANES; bit++) {
        planes[bit] += planes[bit] & -first_king;
        planes[bit] = flip_ranks(planes[bit] + (planes[bit] & -(flip_ranks(kings) ^ first_king)));
    }

    const vboards targets = words[POSITION_WORDS];
    struct lane_record record = {
        .position = {.castling = lanes_rights_of(state),
                     .turn = words[0] & 1,
                     .clock = (state >> 5 & 63) | (state >> 21 & 64)},
        .score = targets & UINT16_MAX,
        .skips = if_none((targets & UINT16_MAX) ^ CHESS_SKIP_SCORE, boards_of(1)),
        .ply = targets >> 32 & UINT16_MAX,
        .move = targets >> 16 & UINT16_MAX,
        .faults = stray_bits(words, POSITION_WORDS, start + 28),
    };
    const vboards has_en_passant = state & 16;
    record.undecided = has_en_passant | (record.ply & ~(uint64_t)CHESS_LAST_PLY) |
                       if_above(((targets >> 48) + 1) & UINT8_MAX, boards_of(2), boards_of(1)) |
                       (planes[3] & (planes[1] | planes[2])) | if_none(kings, boards_of(1));
    const vboards occupied = planes[0] | kings;
    planes[1] |= kings;
    planes[3] |= kings;
    set_lane_board(&record.position, occupied, planes + 1,
                   (planes[4] | black_king) ^ if_any(record.position.turn, occupied));
    return record;
}

static ALWAYS_INLINE struct lane_record unpack_bullet_lanes(const uint8_t *records)
{
    vboards words[POSITION_WORDS];
    vboards planes[PLANES];
    read_planes_singly(CHESS_BULLET, records, planes);
    load_word_pairs(records, CHESS_BULLET_SIZE, words);
    load_word_pairs(records + 16, CHESS_BULLET_SIZE, words + 2);
    const vboards targets = words[3];
    struct lane_record record = {
        .score = targets & UINT16_MAX,
        .faults = stray_bits(words + 1, 2, count_squares(words[0]) << 2),
    };
    set_lane_board(&record.position, planes[0], planes + 1, planes[4]);
    const vboards own_king = square_bits(targets >> 24 & UINT8_MAX);
    const vboards enemy_king = square_bits((targets >> 32 & UINT8_MAX) ^ 56);
    record.undecided = (planes[2] & planes[3]) | (targets >> 24 & 0xc0c0) |
                       if_above(targets >> 16 & UINT8_MAX, boards_of(2), boards_of(1)) |
                       (own_king ^ (record.position.kings & record.position.own)) |
                       (enemy_king ^ (record.position.kings & record.position.enemy));
    return record;
}

#endif
