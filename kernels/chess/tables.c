#include "kernels/chess/tables.h"

#include "kernels/chess/attack.h"

struct chess_tables chess_tables;

static void fill_square(unsigned square)
{
    chess_tables.squares[square].knight = chess_knight_attacks(chess_bit(square));
    chess_tables.squares[square].king = chess_king_attacks(chess_bit(square));
    for (enum chess_line line = 0; line < CHESS_LINES; line++) {
        const uint64_t squares = chess_line_through(square, line);
        chess_tables.squares[square].lines[line] = squares;
        chess_tables.squares[square].slides[line] =
            (uint16_t)(256 * count_bits(squares & (chess_bit(square) - 1)));
    }
}

static void fill_byte(unsigned byte)
{
    const unsigned most_carried = 5;
    for (unsigned place = 0; place < 8; place++)
        chess_tables.slides[256 * place + byte] = (uint8_t)chess_slide(place, CHESS_RANK, byte);
    for (unsigned carried = 0; carried <= most_carried; carried++) {
        uint64_t left = carried;
        for (unsigned bit = 0; bit < 8; bit++) {
            chess_tables.code_bits[byte] |= (uint64_t)(left > 0) << (8 * carried + bit);
            left = left > 0 ? left - 1 : 4 * (byte >> bit & 1);
        }
        chess_tables.carried[byte] |= 8 * left << 8 * carried;
    }
}

__attribute__((constructor)) static void fill_tables(void)
{
    for (unsigned square = 0; square < CHESS_SQUARES; square++)
        fill_square(square);
    for (unsigned byte = 0; byte < 256; byte++)
        fill_byte(byte);
}
