/* Reads positions in FEN and moves in UCI. */
#ifndef FORMATS_CHESS_FEN_H
#define FORMATS_CHESS_FEN_H

#include "formats/common/lines.h"
#include "kernels/chess/sample.h"

/* The two counters may be left out. K and Q name the outermost rooks, and A to H name files. */
struct text_error read_fen(struct span text, struct chess_sample *sample);
/* Returns false if the word is not spelt like a move. The position need not be legal. */
bool read_uci(struct span word, const struct chess_position *position, uint16_t *move);
/* Reads the points 1.0, 0.5 or 0.0 as the result 1, 0 or -1. */
bool read_points(struct span word, int *result);

#endif
