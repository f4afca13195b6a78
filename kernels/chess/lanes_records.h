/* The vector screen of unpacked records. It settles ordinary ones, and doubts all else. */
#ifndef KERNELS_CHESS_LANES_RECORDS_H
#define KERNELS_CHESS_LANES_RECORDS_H

#include "kernels/chess/lanes.h"
#include "kernels/chess/screen.h"

static ALWAYS_INLINE vboards surplus_of(vboards pieces, uint64_t usual)
{
    return (vboards)subtract_to_zero((vbytes)count_squares(pieces), (vbytes)boards_of(usual));
}

static ALWAYS_INLINE vboards doubt_material(const struct lane_position *position, vboards side)
{
    const vboards queens = position->slanted & position->straight;
    const vboards pawns_needed =
        count_squares(position->pawns & side) + surplus_of(position->knights & side, 2) +
        surplus_of(position->slanted & ~queens & side, 2) +
        surplus_of(position->straight & ~queens & side, 2) + surplus_of(queens & side, 1);
    return if_above(pawns_needed, boards_of(8), pawns_needed);
}

static ALWAYS_INLINE vboards doubt_rights(const struct lane_position *position)
{
    const vboards own_rank = CHESS_RANK_1 ^ if_any(position->turn, boards_of(CHESS_END_RANKS));
    const vboards home =
        (position->own & own_rank) | (position->enemy & (own_rank ^ CHESS_END_RANKS));
    const vboards kings = position->kings & home & CHESS_FILE_A << 4;
    return position->castling &
           ~(position->straight & ~position->slanted & home & (kings >> 4 | kings << 3));
}

/* As the first test of chess_has_legal_move. */
static ALWAYS_INLINE vboards doubt_mobility(const struct lane_position *position,
                                            struct lane_sight sight)
{
    const vboards unpinned = position->own & ~sight.rays;
    const vboards pushes = lanes_forward(unpinned & position->pawns, position->turn);
    const vboards steps = lanes_knight_attacks(unpinned & position->knights) |
                          lanes_beside(unpinned & position->straight);
    return sight.attackers |
           if_none(((pushes & ~position->enemy) | steps) & ~position->own, boards_of(1));
}

static ALWAYS_INLINE vboards doubt_move(struct lane_position position, vboards move)
{
    const vboards from = square_bits(move >> 6 & 63);
    const vboards to = square_bits(move & 63);
    const vboards doubts =
        move >> 12 | (from & ~position.own) | (to & ~lanes_reach(&position, move >> 6 & 63));
    return doubts | lanes_play(&position, from, to);
}

static ALWAYS_INLINE struct lane_position position_in(const struct chess_columns *columns,
                                                      size_t first)
{
    const vboards queens = load_boards(columns->by_type[CHESS_QUEEN] + first);
    const vboards white = load_boards(columns->by_side[CHESS_WHITE] + first);
    const vboards black = load_boards(columns->by_side[CHESS_BLACK] + first);
    const vboards turn = load_boards(columns->turn + first);
    const vboards exchange = if_any(turn, white ^ black);
    return (struct lane_position){
        load_boards(columns->by_type[CHESS_PAWN] + first),
        load_boards(columns->by_type[CHESS_KNIGHT] + first),
        load_boards(columns->by_type[CHESS_BISHOP] + first) | queens,
        load_boards(columns->by_type[CHESS_ROOK] + first) | queens,
        load_boards(columns->by_type[CHESS_KING] + first),
        white ^ exchange,
        black ^ exchange,
        load_boards(columns->castling + first),
        turn,
        load_boards(columns->clock + first),
    };
}

static ALWAYS_INLINE vboards screen_lanes(const struct chess_columns *columns, size_t first)
{
    const struct lane_position position = position_in(columns, first);
    const struct lane_sight sight = lanes_king_sight(&position, true);
    const vboards move = load_boards(columns->move + first);
    const vboards faults =
        load_boards(columns->faults + first) | if_none(move, boards_of(CHESS_MOVE_MISSING)) |
        lanes_ply_faults(&position, load_boards(columns->score + first),
                         load_boards(columns->skips + first), load_boards(columns->ply + first));
    vboards doubts = (faults & ~(uint64_t)CHESS_SCREENED_FAULTS) |
                     (position.pawns & CHESS_END_RANKS) | doubt_rights(&position) |
                     doubt_material(&position, position.own) |
                     doubt_material(&position, position.enemy) | surplus_of(sight.attackers, 2) |
                     lanes_king_sight(&position, false).attackers |
                     if_none(move, doubt_mobility(&position, sight));
    if (any_lanes(move))
        doubts |= if_any(move, doubt_move(position, move));
    return if_none(doubts, faults) | if_any(doubts, boards_of(CHESS_LOOK_CLOSER));
}

static uint64_t screen_columns(struct chess_columns *columns)
{
    uint64_t doubted = 0;
    for (size_t first = 0; first < CHESS_COLUMN_LENGTH; first += BOARD_LANES) {
        const vboards marks = screen_lanes(columns, first);
        memcpy(columns->faults + first, &marks, sizeof marks);
        doubted |= any_lanes(marks & CHESS_LOOK_CLOSER) << first;
    }
    return doubted;
}

#endif
