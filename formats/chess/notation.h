/* Chess positions and moves as text: FEN, UCI and diagrams. */
#ifndef FORMATS_CHESS_NOTATION_H
#define FORMATS_CHESS_NOTATION_H

#include "base/buffer.h"
#include "kernels/chess/position.h"

#define CHESS_PIECE_LETTERS "PNBRQKpnbrqk"

struct chess_word {
    char text[6];
};

const char *chess_side_name(unsigned side);
const char *chess_type_name(unsigned type);
struct chess_word chess_square_word(unsigned square);
/* Castling from e to a corner is spelt e1g1, and any other as the king taking its rook. */
struct chess_word chess_move_word(unsigned move);

/* Prints all fields but the move number. A castling rook outside a corner is named by its file. */
void chess_print_fen(struct buffer *out, const struct chess_position *position);
/* Leaves out the clock too. */
void chess_print_epd(struct buffer *out, const struct chess_position *position);
void chess_print_diagram(struct buffer *out, const struct chess_position *position);

/* `fault` is one bit that kernels/chess/legality.h gives, or CHESS_NO_LEGAL_MOVE. */
void chess_describe_position(const struct chess_position *position, uint64_t fault,
                             struct buffer *out);
/* Says why a move is illegal, starting with the move itself. Each side must have one king. */
void chess_describe_move(const struct chess_position *position, unsigned move, struct buffer *out);

#endif
