/* Holds the bitboards of several positions in one vector, each in a 64-bit lane. The including
 * file first includes a header from kernels/simd, and defines `vboards` and these functions:
 *
 *     if_any(test, a), if_none(test, a)    `a` in the lanes where `test` is or is not zero, else 0
 *     if_above(a, b, c)                    `c` where a > b, both under 2^63
 *     any_lanes(a)                         a bit for each lane that is not zero
 *     count_squares(a)                     the number of set bits in each lane
 *     gather(bytes, offsets)               eight bytes from each offset
 */
#ifndef KERNELS_CHESS_LANES_H
#define KERNELS_CHESS_LANES_H

#include "kernels/chess/sample.h"

enum {
    BOARD_LANES = LANES / 8,
};

static ALWAYS_INLINE vboards boards_of(uint64_t value)
{
    return (vboards){0} + value;
}

/* In these two shifts, a count of 64 or more gives 0. */
static ALWAYS_INLINE vboards boards_up(vboards a, vboards count)
{
    return (vboards)INTRINSIC(sllv_epi64)((vraw)a, (vraw)count);
}

static ALWAYS_INLINE vboards boards_down(vboards a, vboards count)
{
    return (vboards)INTRINSIC(srlv_epi64)((vraw)a, (vraw)count);
}

static ALWAYS_INLINE vboards square_bits(vboards squares)
{
    return boards_up(boards_of(1), squares);
}

static ALWAYS_INLINE vboards flip_ranks(vboards a)
{
    return (vboards)look_up((vbytes)a,
                            BYTE_TABLE(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
}

/* One position in each lane. Queens are in both `diagonal` and `straight`. */
struct lane_position {
    vboards pawns, knights, diagonal, straight, kings;
    vboards own, enemy;
    vboards castling, turn, clock;
};

static ALWAYS_INLINE vboards lanes_forward(vboards squares, vboards side)
{
    return boards_down(boards_up(squares, (side ^ 1) << 3), side << 3);
}

static ALWAYS_INLINE vboards lanes_beside(vboards squares)
{
    return (squares & ~CHESS_FILE_H) << 1 | (squares & ~CHESS_FILE_A) >> 1;
}

static ALWAYS_INLINE vboards lanes_knight_attacks(vboards knights)
{
    const vboards near = lanes_beside(knights);
    const vboards far = (knights & ~(CHESS_FILE_H | CHESS_FILE_H >> 1)) << 2 |
                        (knights & ~(CHESS_FILE_A | CHESS_FILE_A << 1)) >> 2;
    return near << 16 | near >> 16 | far << 8 | far >> 8;
}

/* Returns the squares of a ray up to its first piece. The ray must lead to higher squares. */
static ALWAYS_INLINE vboards slide_up(vboards ray, vboards occupied)
{
    const vboards blockers = ray & occupied;
    return ray & (blockers ^ (blockers - 1));
}

static ALWAYS_INLINE vboards slide_west(vboards bit, vboards occupied)
{
    vboards open = ~(occupied | CHESS_FILE_H);
    bit |= open & bit >> 1;
    open &= open >> 1;
    bit |= open & bit >> 2;
    bit |= open & open >> 2 & bit >> 4;
    return bit >> 1 & ~CHESS_FILE_H;
}

/* The squares that each kind of piece would attack from one square. */
struct lane_view {
    vboards straight, diagonal, knight, king, pawn;
};

/* The pawn belongs to `side`. Rays towards lower ranks are computed on a flipped board. */
static ALWAYS_INLINE struct lane_view view_from(vboards square, vboards side, vboards occupied)
{
    const vboards bit = square_bits(square);
    const vboards file = boards_up(boards_of(CHESS_FILE_A), square & 7);
    const vboards west = file - CHESS_FILE_A;
    const vboards east = ~(west | file);
    vboards straight[2];
    vboards diagonal[2];
    UNROLL_ON_HOST
    for (int is_flipped = 0; is_flipped < 2; is_flipped++) {
        const vboards start = is_flipped ? square ^ 56 : square;
        const vboards pieces = is_flipped ? flip_ranks(occupied) : occupied;
        straight[is_flipped] = slide_up(boards_up(boards_of(CHESS_FILE_A << 8), start), pieces);
        diagonal[is_flipped] =
            slide_up(boards_up(boards_of(UINT64_C(0x8040201008040200)), start) & east, pieces) |
            slide_up(boards_up(boards_of(UINT64_C(0x0102040810204080)), start) & west, pieces);
    }
    const vboards beside = lanes_beside(bit);
    return (struct lane_view){
        .straight = straight[0] | flip_ranks(straight[1]) | slide_west(bit, occupied) |
                    slide_up(boards_up(boards_of(0xfe), square) & east, occupied),
        .diagonal = diagonal[0] | flip_ranks(diagonal[1]),
        .knight = lanes_knight_attacks(bit),
        .king = beside | (beside | bit) << 8 | (beside | bit) >> 8,
        .pawn = lanes_forward(beside, side),
    };
}

/* The vector form of struct chess_attack_info. */
struct lane_attack_info {
    vboards rays, attackers;
};

static ALWAYS_INLINE struct lane_attack_info
lanes_king_attack_info(const struct lane_position *position, bool is_of_mover)
{
    const vboards friends = is_of_mover ? position->own : position->enemy;
    const vboards occupied = position->own | position->enemy;
    const struct lane_view view =
        view_from(count_squares((position->kings & friends) - 1),
                  is_of_mover ? position->turn : position->turn ^ 1, occupied);
    const vboards attackers = (view.straight & position->straight) |
                              (view.diagonal & position->diagonal) |
                              (view.knight & position->knights) | (view.king & position->kings) |
                              (view.pawn & position->pawns);
    return (struct lane_attack_info){.rays = view.straight | view.diagonal,
                                     .attackers = attackers & ~friends};
}

/* The vector form of chess_reach. It ignores en passant. */
static ALWAYS_INLINE vboards lanes_reach(const struct lane_position *position, vboards from)
{
    const vboards bit = square_bits(from);
    const vboards side = position->turn;
    const vboards occupied = position->own | position->enemy;
    const struct lane_view view = view_from(from, side, occupied);
    const vboards step = lanes_forward(bit, side) & ~occupied;
    const vboards third_rank =
        boards_up(boards_of(CHESS_RANK_1 << 16), if_any(side, boards_of(24)));
    const vboards of_pawn =
        step | (lanes_forward(step & third_rank, side) & ~occupied) | (view.pawn & position->enemy);
    return (if_any(position->pawns & bit, of_pawn) | if_any(position->knights & bit, view.knight) |
            if_any(position->diagonal & bit, view.diagonal) |
            if_any(position->straight & bit, view.straight) |
            if_any(position->kings & bit, view.king)) &
           ~position->own;
}

static ALWAYS_INLINE vboards carry_piece(vboards pieces, vboards from, vboards to)
{
    return (pieces & ~(from | to)) | if_any(pieces & from, to);
}

/* Plays a move that the piece reaches. `from` and `to` have one bit each. The move is treated as an
 * ordinary one, and sets no en-passant square. The result is nonzero where the move is a promotion
 * or leaves the king in check. */
static ALWAYS_INLINE vboards lanes_play(struct lane_position *position, vboards from, vboards to)
{
    const struct lane_position old = *position;
    *position = (struct lane_position){
        .pawns = carry_piece(old.pawns, from, to),
        .knights = carry_piece(old.knights, from, to),
        .diagonal = carry_piece(old.diagonal, from, to),
        .straight = carry_piece(old.straight, from, to),
        .kings = carry_piece(old.kings, from, to),
        .own = old.enemy & ~to,
        .enemy = (old.own & ~from) | to,
        .castling = old.castling & ~(from | to | if_any(old.kings & from, old.own)),
        .turn = old.turn ^ 1,
        .clock = if_none((old.pawns & from) | (old.enemy & to), old.clock + 1),
    };
    return (position->pawns & CHESS_END_RANKS) | lanes_king_attack_info(position, false).attackers;
}

/* Returns the faults of chess_ply_faults that are among CHESS_PREFILTERED_FAULTS and do not depend
 * on the move. `score` has 16 bits. `skips` is nonzero where the score is CHESS_SKIP_SCORE. */
static ALWAYS_INLINE vboards lanes_ply_faults(const struct lane_position *position, vboards score,
                                              vboards skips, vboards ply)
{
    const vboards mismatch = boards_of(CHESS_PLY_MISMATCH);
    return if_above(position->clock, boards_of(CHESS_LAST_CLOCK), boards_of(CHESS_CLOCK_RANGE)) |
           if_none((position->own | position->enemy) ^ position->kings,
                   boards_of(CHESS_BARE_KINGS)) |
           if_above((score + CHESS_MAX_SCORE) & UINT16_MAX,
                    boards_of(UINT64_C(2) * CHESS_MAX_SCORE),
                    if_none(skips, boards_of(CHESS_SCORE_RANGE))) |
           if_any((ply ^ position->turn) & 1, mismatch) | if_above(position->clock, ply, mismatch);
}

#endif
