/* Unpacks marlinformat's 32-byte record, with which each game in viriformat starts too. */
#ifndef KERNELS_CHESS_MARLIN_H
#define KERNELS_CHESS_MARLIN_H

#include "kernels/chess/nibbles.h"
#include "kernels/chess/sample.h"

enum {
    CHESS_MARLIN_SIZE = 32,
    CHESS_MARLIN_NIBBLES = 8,
    CHESS_MARLIN_STATE = 24, /* The turn is in bit 7, and the en-passant square below it. */
    CHESS_MARLIN_CLOCK = 25,
    CHESS_MARLIN_FULLMOVE = 26,
    CHESS_MARLIN_SCORE = 28,
    CHESS_MARLIN_RESULT = 30,
    CHESS_MARLIN_CASTLING_ROOK = 6,
};

/* Returns the faults of the encoding, which chess_sample_faults cannot see. */
CHESS_INLINE unsigned chess_unpack_marlin(const uint8_t *record, struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    const uint64_t occupied = load_le64(record);
    const struct chess_planes planes = chess_planes_at(occupied, record + CHESS_MARLIN_NIBBLES);
    const unsigned passed = record[CHESS_MARLIN_STATE] & 127;
    const unsigned result = record[CHESS_MARLIN_RESULT];
    chess_set_board(position, occupied, planes.bits, planes.bits[3]);
    position->castling = planes.bits[1] & planes.bits[2] & ~planes.bits[0];
    position->by_type[CHESS_ROOK] |= position->castling;
    position->turn = record[CHESS_MARLIN_STATE] >> 7;
    position->en_passant = (uint8_t)min_u64(passed, CHESS_NO_SQUARE);
    position->clock = record[CHESS_MARLIN_CLOCK];
    sample->move = CHESS_NO_MOVE;
    sample->fullmove = (uint16_t)max_u64(load_le16(record + CHESS_MARLIN_FULLMOVE), 1);
    sample->targets = (struct chess_targets){
        .score = chess_turn_score((int16_t)load_le16(record + CHESS_MARLIN_SCORE), position->turn),
        .ply = chess_ply_of(sample->fullmove, position->turn),
        .result = (int8_t)(result > 2 ? 2 : chess_turn_score((int)result - 1, position->turn))};
    if (planes.bits[0] & planes.bits[1] & planes.bits[2])
        return CHESS_POSITION_CODE;
    const unsigned layout = chess_layout_faults(position);
    return layout ? layout
                  : (passed > CHESS_NO_SQUARE ? CHESS_EN_PASSANT : 0) |
                        (chess_has_stray_nibbles(occupied, record + CHESS_MARLIN_NIBBLES)
                             ? CHESS_UNUSED_BITS
                             : 0);
}

#endif
