#include "formats/chess/notation.h"

#include "kernels/chess/moves.h"

enum {
    MAX_FEN = 128,
};

const char *chess_side_name(unsigned side)
{
    return side == CHESS_WHITE ? "White" : "Black";
}

const char *chess_type_name(unsigned type)
{
    static const char *const names[CHESS_TYPES] = {"pawn", "knight", "bishop",
                                                   "rook", "queen",  "king"};
    return names[type];
}

struct chess_word chess_square_word(unsigned square)
{
    return (struct chess_word){{(char)('a' + square % 8), (char)('1' + square / 8)}};
}

struct chess_word chess_move_word(unsigned move)
{
    const unsigned from = chess_move_from(move);
    unsigned to = chess_move_to(move);
    if (chess_move_kind(move) == CHESS_CASTLING && from % 8 == 4 && CHESS_CORNERS >> to & 1)
        to = chess_castled_king(from, to);
    struct chess_word word = chess_square_word(from);
    memcpy(word.text + 2, chess_square_word(to).text, 2);
    if (chess_move_kind(move) == CHESS_PROMOTION)
        word.text[4] = "nbrq"[chess_move_promotion(move)];
    return word;
}

/* Returns a dot for an empty square. */
static char letter_on(const struct chess_position *position, unsigned square)
{
    const unsigned side = position->by_side[CHESS_BLACK] >> square & 1;
    if (!(chess_occupied(position) >> square & 1))
        return '.';
    return CHESS_PIECE_LETTERS[(side * CHESS_TYPES + chess_type_on(position, square)) %
                               (2 * CHESS_TYPES)];
}

static char *spell_board(char *at, const struct chess_position *position)
{
    for (unsigned rank = 8; rank-- > 0;) {
        unsigned file = 0;
        for (unsigned row = chess_occupied(position) >> 8 * rank & 0xff;; row &= row - 1) {
            const unsigned next = (unsigned)trailing_zeros(row | 0x100);
            if (next > file)
                *at++ = (char)('0' + next - file);
            if (!row)
                break;
            *at++ = letter_on(position, 8 * rank + next);
            file = next + 1;
        }
        *at++ = rank ? '/' : ' ';
    }
    return at;
}

static char *spell_rights(char *at, uint64_t castling)
{
    if (!(castling & CHESS_END_RANKS))
        *at++ = '-';
    for (unsigned side = CHESS_WHITE; side <= CHESS_BLACK; side++) {
        for (unsigned file = 8; file-- > 0;) {
            if (castling >> (56 * side + file) & 1)
                *at++ = (side == CHESS_WHITE ? "QBCDEFGK" : "qbcdefgk")[file];
        }
    }
    return at;
}

void chess_print_epd(struct buffer *out, const struct chess_position *position)
{
    char fen[MAX_FEN];
    char *at = spell_board(fen, position);
    *at++ = position->turn == CHESS_WHITE ? 'w' : 'b';
    *at++ = ' ';
    at = spell_rights(at, position->castling);
    buffer_append(out, fen, (size_t)(at - fen));
    buffer_printf(out, " %s",
                  position->en_passant < CHESS_NO_SQUARE
                      ? chess_square_word(position->en_passant).text
                      : "-");
}

void chess_print_fen(struct buffer *out, const struct chess_position *position)
{
    chess_print_epd(out, position);
    buffer_printf(out, " %u", position->clock);
}

void chess_print_diagram(struct buffer *out, const struct chess_position *position)
{
    for (unsigned rank = 8; rank-- > 0;) {
        buffer_printf(out, "%u ", rank + 1);
        for (unsigned file = 0; file < 8; file++)
            buffer_printf(out, " %c", letter_on(position, 8 * rank + file));
        buffer_print(out, "\n");
    }
    buffer_print(out, "   a b c d e f g h\n");
}
