#include "kernels/lc0/board.h"

#include "kernels/chess/legality.h"

/* Swaps the squares of `upper` with those `distance` below them. */
static uint64_t swap_squares(uint64_t squares, uint64_t upper, int distance)
{
    const uint64_t differing = (squares ^ squares << distance) & upper;
    return squares ^ differing ^ differing >> distance;
}

static uint64_t reverse_files(uint64_t squares)
{
    squares = swap_squares(squares, CHESS_FILE_A * 0xaa, 1);
    squares = swap_squares(squares, CHESS_FILE_A * 0xcc, 2);
    return swap_squares(squares, CHESS_FILE_A * 0xf0, 4);
}

/* Reflects the board in the diagonal from a8 to h1. */
static uint64_t transpose(uint64_t squares)
{
    squares = swap_squares(squares, UINT64_C(0xf0f0f0f000000000), 36);
    squares = swap_squares(squares, UINT64_C(0xcccc0000cccc0000), 18);
    return swap_squares(squares, UINT64_C(0xaa00aa00aa00aa00), 9);
}

uint64_t lc0_apply_transform(uint64_t squares, unsigned transform)
{
    squares = transform & LC0_FLIP ? reverse_files(squares) : squares;
    squares = transform & LC0_MIRROR ? reverse_bytes(squares) : squares;
    return transform & LC0_TRANSPOSE ? transpose(squares) : squares;
}

static uint64_t undo_transform(uint64_t squares, unsigned transform)
{
    squares = transform & LC0_TRANSPOSE ? transpose(squares) : squares;
    return lc0_apply_transform(squares, transform & (LC0_FLIP | LC0_MIRROR));
}

unsigned lc0_proper_transform(const struct chess_position *position)
{
    const uint64_t *types = position->by_type;
    const unsigned file = chess_king(position, CHESS_WHITE) & 7;
    const unsigned rank = chess_king(position, CHESS_WHITE) >> 3;
    unsigned transform = file < 4 ? LC0_FLIP : 0;
    if (position->castling || types[CHESS_PAWN])
        return position->castling ? 0 : transform;
    transform |= rank >= 4 ? LC0_MIRROR : 0;
    const unsigned sum = (file < 4 ? 7 - file : file) + (rank >= 4 ? 7 - rank : rank);
    if (sum != 7)
        return transform | (sum > 7 ? LC0_TRANSPOSE : 0);

    const uint64_t sets[] = {chess_occupied(position), position->by_side[CHESS_WHITE],
                             types[CHESS_KING],        types[CHESS_QUEEN],
                             types[CHESS_ROOK],        types[CHESS_KNIGHT],
                             types[CHESS_BISHOP]};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        const uint64_t set = lc0_apply_transform(sets[i], transform);
        if (transpose(set) != set)
            return transform | (transpose(set) < set ? LC0_TRANSPOSE : 0);
    }
    return transform;
}

uint64_t lc0_read_slot(const struct lc0_sample *sample, unsigned slot,
                       struct chess_position *position)
{
    uint64_t sets[CHESS_TYPES + 2] = {0};
    uint64_t *sides = sets + CHESS_TYPES;
    uint64_t shared = 0;
    for (int side = CHESS_WHITE; side <= CHESS_BLACK; side++) {
        for (int type = 0; type < CHESS_TYPES; type++) {
            const uint64_t plane = load_le64(sample->planes[slot][side * CHESS_TYPES + type]);
            shared |= plane & (sides[CHESS_WHITE] | sides[CHESS_BLACK]);
            sets[type] |= plane;
            sides[side] |= plane;
        }
    }
    /* Lc0 stores file a in the top bit of each byte. */
    const unsigned transform = lc0_transform(sample);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i] = reverse_files(sets[i]);
    for (size_t i = 0; transform && i < COUNT_OF(sets); i++)
        sets[i] = undo_transform(sets[i], transform);
    *position = (struct chess_position){.en_passant = CHESS_NO_SQUARE};
    memcpy(position->by_type, sets, sizeof position->by_type);
    memcpy(position->by_side, sides, sizeof position->by_side);
    return shared ? undo_transform(reverse_files(shared), transform) : 0;
}

uint64_t lc0_rooks_of_right(const struct lc0_sample *sample, const struct chess_position *position,
                            unsigned right)
{
    const unsigned side = right / 2;
    const unsigned stored = sample->castling[right];
    const uint64_t home = position->by_side[side] & chess_back_rank(side);
    const uint64_t king = position->by_type[CHESS_KING] & home;
    const uint64_t rooks =
        king ? position->by_type[CHESS_ROOK] & home & (right % 2 ? ~(king - 1) : king - 1) : 0;
    if (sample->input_format == 1)
        return stored == 1 ? rooks : 0;
    return stored & (stored - 1) ? 0 : rooks & CHESS_FILE_A * stored;
}

/* Returns the en-passant file as a bit. Input formats 1 and 2 do not store it, so it is derived
 * from the previous position. */
static uint64_t en_passant_files(const struct lc0_sample *sample)
{
    if (lc0_is_canonical(sample))
        return undo_transform(sample->stm_or_ep, lc0_transform(sample) & LC0_FLIP);
    const uint64_t now = load_le64(sample->planes[0][CHESS_TYPES + CHESS_PAWN]);
    const uint64_t before = load_le64(sample->planes[1][CHESS_TYPES + CHESS_PAWN]);
    const uint64_t left = before & ~now & CHESS_RANK_8 >> 8;
    return (before ^ now) == (left | left >> 16) && now & left >> 16 && !(left & (left - 1))
               ? reverse_files(left) >> 48
               : 0;
}

unsigned lc0_read_position(const struct lc0_sample *sample, struct chess_position *position)
{
    if (lc0_read_slot(sample, 0, position) || (!lc0_is_canonical(sample) && sample->stm_or_ep > 1))
        return CHESS_POSITION_CODE;
    position->clock = sample->rule50;
    const unsigned faults = chess_layout_faults(position);
    for (unsigned right = 0; !faults && right < LC0_RIGHTS; right++) {
        const uint64_t rooks = lc0_rooks_of_right(sample, position, right);
        if (rooks)
            position->castling |=
                chess_bit((unsigned)(right % 2 ? highest_bit(rooks) : trailing_zeros(rooks)));
    }
    const uint64_t files = en_passant_files(sample);
    if (files)
        position->en_passant = (uint8_t)(40 + trailing_zeros(files));
    return faults;
}

unsigned lc0_real_position(const struct lc0_sample *sample, struct chess_position *position)
{
    const unsigned faults = lc0_read_position(sample, position);
    if (!faults)
        chess_normalise_en_passant(position);
    if (lc0_black_moves(sample))
        chess_exchange_colours(position);
    return faults;
}
