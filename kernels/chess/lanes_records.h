/* The vector prefilter for .bin and bullet records. It finds the faults of ordinary records, and
 * leaves all others undecided. Each suspect_ function returns nonzero in the lanes that may break
 * its rule. */
#ifndef KERNELS_CHESS_LANES_RECORDS_H
#define KERNELS_CHESS_LANES_RECORDS_H

#include "kernels/chess/lanes_unpack.h"
#include "kernels/chess/prefilter.h"

static ALWAYS_INLINE vboards surplus_of(vboards pieces, uint64_t usual)
{
    return (vboards)subtract_to_zero((vbytes)count_squares(pieces), (vbytes)boards_of(usual));
}

static ALWAYS_INLINE vboards suspect_material(const struct lane_position *position, vboards side)
{
    const vboards queens = position->diagonal & position->straight;
    const vboards pawns_needed =
        count_squares(position->pawns & side) + surplus_of(position->knights & side, 2) +
        surplus_of(position->diagonal & ~queens & side, 2) +
        surplus_of(position->straight & ~queens & side, 2) + surplus_of(queens & side, 1);
    return if_above(pawns_needed, boards_of(8), pawns_needed);
}

static ALWAYS_INLINE vboards suspect_rights(const struct lane_position *position)
{
    const vboards own_rank = CHESS_RANK_1 ^ if_any(position->turn, boards_of(CHESS_END_RANKS));
    const vboards home =
        (position->own & own_rank) | (position->enemy & (own_rank ^ CHESS_END_RANKS));
    const vboards kings = position->kings & home & CHESS_FILE_A << 4;
    return position->castling &
           ~(position->straight & ~position->diagonal & home & (kings >> 4 | kings << 3));
}

/* Applies the first two tests of chess_has_legal_move in the lanes where `asked` is nonzero. The
 * result is nonzero where they find no legal move. */
static ALWAYS_INLINE vboards suspect_mobility(const struct lane_position *position,
                                              struct lane_attack_info attack_info, vboards asked)
{
    const vboards unpinned = position->own & ~attack_info.rays;
    const vboards pushes = lanes_forward(unpinned & position->pawns, position->turn);
    const vboards steps = lanes_knight_attacks(unpinned & position->knights) |
                          lanes_beside(unpinned & position->straight);
    vboards undecided = if_none(
        if_none(attack_info.attackers, ((pushes & ~position->enemy) | steps) & ~position->own),
        asked);
    const vboards king = position->kings & position->own;
    const vboards row = king | lanes_beside(king);
    for (vboards left = (row << 8 | row | row >> 8) & ~position->own;
         any_lanes(if_any(undecided, left)); left &= left - 1) {
        struct lane_position after = *position;
        undecided =
            if_any(lanes_play(&after, king, left & -left) | if_none(left, undecided), undecided);
    }
    return undecided;
}

static ALWAYS_INLINE vboards suspect_move(struct lane_position position, vboards move)
{
    const vboards from = square_bits(move >> 6 & 63);
    const vboards to = square_bits(move & 63);
    const vboards undecided =
        move >> 12 | (from & ~position.own) | (to & ~lanes_reach(&position, move >> 6 & 63));
    return undecided | lanes_play(&position, from, to);
}

/* Writes the faults, and returns a bit for each undecided lane. It need not count the pieces,
 * because the limits on material allow no more than 32. */
static ALWAYS_INLINE uint64_t prefilter_lanes(struct lane_record record, bool has_moves,
                                              uint64_t *faults)
{
    const struct lane_position *position = &record.position;
    const struct lane_attack_info attack_info = lanes_king_attack_info(position, true);
    const vboards found = record.faults | if_none(record.move, boards_of(CHESS_MOVE_MISSING)) |
                          lanes_ply_faults(position, record.score, record.skips, record.ply);
    memcpy(faults, &found, sizeof found);
    return any_lanes(
        record.undecided | (position->pawns & CHESS_END_RANKS) | suspect_rights(position) |
        suspect_material(position, position->own) | suspect_material(position, position->enemy) |
        surplus_of(attack_info.attackers, 2) | lanes_king_attack_info(position, false).attackers |
        suspect_mobility(position, attack_info, found & CHESS_MOVE_MISSING) |
        (has_moves ? if_any(record.move, suspect_move(*position, record.move)) : boards_of(0)));
}

static uint64_t prefilter_records(enum chess_packing packing, const uint8_t *records,
                                  uint64_t *faults)
{
    uint64_t undecided = 0;
    for (size_t i = 0; packing == CHESS_BIN && i < CHESS_PREFILTER_GROUP; i += BOARD_LANES)
        undecided |=
            prefilter_lanes(unpack_bin_lanes(records + i * CHESS_BIN_SIZE), true, faults + i) << i;
    for (size_t i = 0; packing == CHESS_BULLET && i < CHESS_PREFILTER_GROUP; i += BOARD_LANES)
        undecided |=
            prefilter_lanes(unpack_bullet_lanes(records + i * CHESS_BULLET_SIZE), false, faults + i)
            << i;
    return undecided;
}

#endif
