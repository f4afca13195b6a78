/* Why a chess position or a move is wrong, in words. */
#ifndef FORMATS_CHESS_MESSAGES_H
#define FORMATS_CHESS_MESSAGES_H

#include "base/buffer.h"
#include "kernels/chess/position.h"

/* `fault` is one bit that kernels/chess/legality.h gives, or CHESS_NO_LEGAL_MOVE. */
void chess_describe_position(const struct chess_position *position, uint64_t fault,
                             struct buffer *out);
/* Starts with the move. Each side has one king. */
void chess_describe_move(const struct chess_position *position, unsigned move, struct buffer *out);

#endif
