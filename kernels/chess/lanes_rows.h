/* The vector prefilter for rows of shards. */
#ifndef KERNELS_CHESS_LANES_ROWS_H
#define KERNELS_CHESS_LANES_ROWS_H

#include "kernels/chess/lanes_records.h"

/* Writes the occupied squares, followed by one plane for each bit of the type and for Black. A
 * square with an invalid code gets the type 7, which no piece has. */
static ALWAYS_INLINE void read_row_planes(const struct chess_row *rows, vboards *planes)
{
    const vbytes pieces = BYTE_TABLE(0, 0, 1, 2, 3, 4, 5, 7, 7, 8, 9, 10, 11, 12, 13, 7);
    uint64_t by_lane[PLANES][BOARD_LANES] = {{0}};
    UNROLL_ON_HOST
    for (size_t lane = 0; lane < BOARD_LANES; lane++) {
        UNROLL_ON_HOST
        for (size_t first = 0; first < CHESS_SQUARES; first += LANES) {
            const vbytes codes = load_bytes(rows[lane].board + first);
            const vbytes piece =
                look_up(pieces, (vbytes)INTRINSIC(min_epu8)((vraw)codes, (vraw)splat(15)));
            by_lane[0][lane] |= lane_bits(nonzero(codes)) << first;
            UNROLL_ON_HOST
            for (int bit = 0; bit < PLANES - 1; bit++)
                by_lane[1 + bit][lane] |= lane_bits(negative((vbytes)((vboards)piece << (7 - bit))))
                                          << first;
        }
    }
    memcpy(planes, by_lane, sizeof by_lane);
}

static ALWAYS_INLINE void unpack_row_lanes(const struct chess_row *rows, struct lane_record *record)
{
    const uint8_t *bytes = (const uint8_t *)rows;
    vboards planes[PLANES];
    vboards head[2];
    vboards tail[2];
    read_row_planes(rows, planes);
    load_word_pairs(bytes + offsetof(struct chess_row, ply), sizeof *rows, head);
    load_word_pairs(bytes + sizeof *rows - 16, sizeof *rows, tail);
    /* The bytes of `state` are the turn, the rights, the en-passant square, the result and `known`.
     */
    const vboards state = tail[1] >> 24;
    const vboards fullmove = head[1] & UINT32_MAX;
    struct lane_position *position = &record->position;
    position->castling = lanes_rights_of(state >> 8);
    position->turn = state & 1;
    position->clock = head[0] >> 32;
    set_lane_board(position, planes[0], planes + 1, planes[4] ^ if_any(position->turn, planes[0]));
    record->score = head[1] >> 48;
    record->skips = ~state >> 32 & CHESS_KNOWS_SCORE;
    record->ply = head[0] & UINT32_MAX;
    record->move = head[1] >> 32 & UINT16_MAX;
    record->faults = boards_of(0);
    const vboards is_unusual =
        (state & 0xfff0fe) ^ 0xff0000; /* Also set for an en-passant square. */
    record->undecided = is_unusual | (planes[2] & planes[3]) |
                        (record->ply & ~(uint64_t)CHESS_LAST_PLY) |
                        (position->clock | fullmove) >> 16 |
                        if_above(((state >> 24) + 1) & UINT8_MAX, boards_of(2), boards_of(1)) |
                        (count_squares(position->kings & position->own) ^ 1) |
                        (count_squares(position->kings & position->enemy) ^ 1);
}

static uint64_t prefilter_rows(const struct chess_row *rows, uint64_t *faults)
{
    /* Unpacking all rows first lets the CPU work on several vectors at once. */
    struct lane_record records[CHESS_PREFILTER_GROUP / BOARD_LANES];
    for (size_t i = 0; i < COUNT_OF(records); i++)
        unpack_row_lanes(rows + i * BOARD_LANES, &records[i]);
    uint64_t undecided = 0;
    for (size_t i = 0; i < CHESS_PREFILTER_GROUP; i += BOARD_LANES) {
        /* A block's rows are too many for the nearer caches. Prefetching past the end is harmless.
         */
        for (size_t at = 0; at < BOARD_LANES * sizeof *rows; at += 64)
            __builtin_prefetch((const uint8_t *)(rows + CHESS_PREFILTER_GROUP + i) + at);
        const struct lane_record *record = &records[i / BOARD_LANES];
        undecided |= prefilter_lanes(*record, any_lanes(record->move), faults + i) << i;
    }
    return undecided;
}

#endif
