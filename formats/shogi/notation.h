/* Positions and moves as text: SFEN, USI and a diagram. */
#ifndef FORMATS_SHOGI_NOTATION_H
#define FORMATS_SHOGI_NOTATION_H

#include "base/buffer.h"
#include "kernels/shogi/position.h"

struct shogi_word {
    char text[8];
};

struct shogi_word shogi_square_word(int square);
/* The move must be in range. The codes for no move give "none", "null", "resign" and "win". */
struct shogi_word shogi_move_word(unsigned move);

const char *shogi_side_name(int side);
const char *shogi_type_name(int type);

void shogi_print_sfen(struct buffer *out, const struct shogi_position *position, unsigned ply);
void shogi_print_diagram(struct buffer *out, const struct shogi_position *position);

#endif
