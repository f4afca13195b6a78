/* Tells chess records apart. */
#ifndef FORMATS_CHESS_IDENTITY_H
#define FORMATS_CHESS_IDENTITY_H

#include "formats/common/identity.h"
#include "kernels/chess/position.h"

/* Whatever its clock. With `board_alone`, it is what bullet keeps of it. */
static inline struct digest chess_position_digest(struct chess_position position, bool board_alone)
{
    if (board_alone && position.turn == CHESS_BLACK)
        chess_exchange_colours(&position);
    if (board_alone)
        position.castling = 0;
    return digest_of(&position, offsetof(struct chess_position, clock),
                     board_alone ? CHESS_NO_SQUARE : position.en_passant | position.turn << 8);
}

#endif
