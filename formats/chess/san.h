/* Reads and writes moves in algebraic notation (SAN), and reads games' results. */
#ifndef FORMATS_CHESS_SAN_H
#define FORMATS_CHESS_SAN_H

#include "formats/common/lines.h"
#include "kernels/chess/prefilter.h"

/* This struct has 16 bytes, so that functions return it in registers. */
struct played_move {
    uint16_t move;
    uint16_t transient_faults; /* These are of the position before the move. */
    uint32_t fault;            /* CHESS_SYNTAX, CHESS_MOVE_ILLEGAL or 0. */
    const char *why;           /* It follows the word in a message about the fault. */
};

/* Plays the move that a word names, in SAN or in coordinates, if it is legal. The position must
 * suit kernels/chess/games.h. */
struct played_move play_word(const struct chess_kernels *kernels, struct span word,
                             struct chess_position *position);
/* Prints a legal move, and plays it. */
void print_san(struct buffer *out, struct chess_position *position, unsigned move);

/* Reads 1-0, 0-1 or 1/2-1/2 as 1, -1 or 0. */
bool read_game_result(struct span word, int *for_white);
const char *game_result_word(int for_white);

#endif
