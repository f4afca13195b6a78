/* Decodes boards that are stored as a bitboard of the occupied squares, and a 4-bit code (a nibble)
 * for each piece. */
#ifndef KERNELS_CHESS_NIBBLES_H
#define KERNELS_CHESS_NIBBLES_H

#include "kernels/chess/tables.h"

enum {
    CHESS_NIBBLE_BYTES = CHESS_MAX_PIECES / 2,
};

/* bits[i] holds the squares whose piece has bit i set in its code. */
struct chess_planes {
    uint64_t bits[4];
};

CHESS_INLINE void chess_planes_add(struct chess_planes *planes, unsigned square, uint64_t code)
{
    UNROLL_ON_HOST
    for (int bit = 0; bit < 4; bit++)
        planes->bits[bit] |= (code >> bit & 1) << square;
}

/* The lowest nibble comes first. Pieces after the 32nd get the code 0. */
CHESS_INLINE struct chess_planes chess_planes_of(uint64_t occupied, uint64_t low, uint64_t high)
{
    struct chess_planes planes = {{0, 0, 0, 0}};

#ifdef CHESS_HAS_BMI2
    UNROLL_ON_HOST
    for (int bit = 0; bit < 4; bit++) {
        const uint64_t mask = UINT64_C(0x1111111111111111) << bit;
        planes.bits[bit] = _pdep_u64(_pext_u64(low, mask) | _pext_u64(high, mask) << 16, occupied);
    }
#else
    for (; occupied; occupied &= occupied - 1, low = low >> 4 | high << 60, high >>= 4)
        chess_planes_add(&planes, (unsigned)trailing_zeros(occupied), low);
#endif
    return planes;
}

CHESS_INLINE struct chess_planes chess_planes_at(uint64_t occupied, const uint8_t *nibbles)
{
    return chess_planes_of(occupied, load_le64(nibbles), load_le64(nibbles + 8));
}

/* Treats `word` as word `index` of a longer number, and returns the position just above its highest
 * set bit. Returns 0 if the word is 0. */
CHESS_INLINE int chess_bits_taken(uint64_t word, int index)
{
    return (64 * index + highest_bit(word | 1) + 1) & -(int)(word != 0);
}

CHESS_INLINE bool chess_has_stray_nibbles(uint64_t occupied, const uint8_t *nibbles)
{
    const int used = 4 * count_bits(occupied);
    const int low = chess_bits_taken(load_le64(nibbles), 0);
    const int high = chess_bits_taken(load_le64(nibbles + 8), 1);
    return (low > used) | (high > used);
}

/* Fills in the board from the three bit planes of the pieces' types. The invalid types 6 and 7
 * appear in no by_type bitboard. */
CHESS_INLINE void chess_set_board(struct chess_position *position, uint64_t occupied,
                                  const uint64_t *type_bits, uint64_t black)
{
    const uint64_t ones = type_bits[0];
    const uint64_t twos = type_bits[1];
    const uint64_t fours = type_bits[2];
    position->by_type[CHESS_PAWN] = occupied & ~(ones | twos | fours);
    position->by_type[CHESS_KNIGHT] = ones & ~(twos | fours);
    position->by_type[CHESS_BISHOP] = twos & ~(ones | fours);
    position->by_type[CHESS_ROOK] = ones & twos & ~fours;
    position->by_type[CHESS_QUEEN] = fours & ~(ones | twos);
    position->by_type[CHESS_KING] = fours & ones & ~twos;
    position->by_side[CHESS_WHITE] = occupied & ~black;
    position->by_side[CHESS_BLACK] = black;
}

/* Returns set bit `number` (from 0) of `squares`, which must have that many. */
CHESS_INLINE uint64_t chess_nth_bit(uint64_t squares, unsigned number)
{
#ifdef CHESS_HAS_BMI2
    return _pdep_u64(UINT64_C(1) << number, squares);
#else
    for (; number > 0; number--)
        squares &= squares - 1;
    return squares & (0 - squares);
#endif
}

#endif
