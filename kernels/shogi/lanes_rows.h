/* Prefilters rows of shards, one in each byte lane. This file is compiled once for each instruction
 * set. The including file first includes a header from kernels/simd, and then defines
 * find_squares and list_pieces. */
#ifndef KERNELS_SHOGI_LANES_ROWS_H
#define KERNELS_SHOGI_LANES_ROWS_H

#include "kernels/shogi/lanes_rules.h"
#include "kernels/shogi/row.h"

enum {
    LIST_SIZE = 128,    /* There is room for a piece on every square, and for a store after it. */
    LISTED_SLOTS = 48,  /* Only so many slots are read. */
    EARLY_SQUARES = 64, /* So many squares have their bits in the first word. */
};

/* One board's pieces other than kings, by rising square. */
struct board_list {
    _Alignas(64) uint8_t piece[LIST_SIZE];
    uint8_t square[LIST_SIZE];
};

struct square_bits {
    uint64_t early, late;
};

static ALWAYS_INLINE struct square_bits find_squares(const uint8_t *board, int piece);
/* Lists the pieces on the `chosen` squares, and sets `piece` to 0 in the other LISTED_SLOTS. */
static ALWAYS_INLINE void list_pieces(const uint8_t *board, struct square_bits chosen,
                                      struct board_list *list);

/* Returns SHOGI_NO_SQUARE unless exactly one bit is set. */
static ALWAYS_INLINE uint8_t only_square(struct square_bits squares)
{
    const unsigned square =
        (unsigned)(trailing_zeros(squares.early | squares.late | UINT64_C(1) << 63) +
                   (squares.late ? EARLY_SQUARES : 0));
    return (uint8_t)(square | (0U - (count_bits(squares.early) + count_bits(squares.late) != 1)));
}

/* Fills in the pieces on the board. The lists get no pieces from the hands. */
static ALWAYS_INLINE void read_boards(const struct shogi_row *rows, struct piece_lists *lists)
{
    struct board_list by_lane[LANES];
    uint8_t kings[2][LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        const uint8_t *board = rows[lane].board;
        const struct square_bits empty = find_squares(board, 0);
        const struct square_bits black = find_squares(board, shogi_piece(SHOGI_BLACK, SHOGI_KING));
        const struct square_bits white = find_squares(board, shogi_piece(SHOGI_WHITE, SHOGI_KING));
        const uint64_t all_late = (UINT64_C(1) << (SHOGI_SQUARES - EARLY_SQUARES)) - 1;
        list_pieces(board,
                    (struct square_bits){~(empty.early | black.early | white.early),
                                         all_late ^ (empty.late | black.late | white.late)},
                    &by_lane[lane]);
        kings[SHOGI_BLACK][lane] = only_square(black);
        kings[SHOGI_WHITE][lane] = only_square(white);
    }
    vbytes pieces[LISTED_SLOTS];
    vbytes squares[LISTED_SLOTS];
    for (int slot = 0; slot < LISTED_SLOTS; slot += 16) {
        load_byte_columns(by_lane->piece + slot, sizeof *by_lane, pieces + slot);
        load_byte_columns(by_lane->square + slot, sizeof *by_lane, squares + slot);
    }
    for (int slot = 0; slot < SHOGI_SET_SIZE; slot++) {
        lists->piece[slot] = pieces[slot];
        lists->square[slot] = pick(nonzero(pieces[slot]), squares[slot], splat(SHOGI_NO_SQUARE));
    }
    memcpy(lists->king, kings, sizeof kings);
    lists->unreadable = nonzero(pieces[SHOGI_SET_SIZE]) | negative(lists->king[0] | lists->king[1]);
}

/* Returns SHOGI_HANDICAP in the lanes that lack some pieces. A lane with too many, or with a code
 * that is no piece, becomes unreadable. `hands` has both hands, as a row has them. */
static ALWAYS_INLINE vbytes count_pieces(struct piece_lists *lists, const vbytes *hands)
{
    vbytes counts[SHOGI_HAND_KINDS] = {{0}};
    vbytes invalid = {0};
    for (int slot = 0; slot < SHOGI_SET_SIZE; slot++) {
        const vbytes type = lists->piece[slot] & (uint8_t)~shogi_piece(SHOGI_WHITE, 0);
        invalid |= subtract_to_zero(type, splat(SHOGI_LAST_TYPE)) |
                   keep(equal(type, splat(0)), lists->piece[slot]);
        UNROLL_ON_HOST
        for (int index = 0; index < SHOGI_HAND_KINDS; index++)
            counts[index] =
                count_where(equal(type & 7, splat(shogi_hand_kind(index))), counts[index]);
    }
    vbytes lacking = {0};
    UNROLL_ON_HOST
    for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
        const vbytes full =
            splat(shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, shogi_hand_kind(index)));
        const vbytes black = hands[index];
        const vbytes white = hands[SHOGI_HAND_KINDS + index];
        const vbytes total = counts[index] + black + white;
        /* The total cannot wrap around if each hand has under 32 pieces. */
        invalid |= subtract_to_zero(total, full) | subtract_to_zero(black | white, splat(31));
        lacking |= total ^ full;
    }
    lists->unreadable |= nonzero(invalid);
    return keep(nonzero(lacking), splat(SHOGI_HANDICAP));
}

static ALWAYS_INLINE vmask holds_dropped(const vbytes *hands, vmask turned, vbytes dropped)
{
    vmask held = no_lanes();
    UNROLL_ON_HOST
    for (int index = 0; index < SHOGI_HAND_KINDS; index++)
        held |= equal(dropped, splat(shogi_hand_kind(index))) &
                nonzero(pick(turned, hands[SHOGI_HAND_KINDS + index], hands[index]));
    return held;
}

static ALWAYS_INLINE void prefilter_rows(const struct shogi_row *rows, struct shogi_row_marks *out)
{
    for (size_t first = 0; first < SHOGI_ROW_GROUP; first += LANES, rows += LANES) {
        const uint8_t *bytes = (const uint8_t *)rows;
        struct piece_lists lists;
        vbytes hands[16]; /* The turn follows the hands. */
        read_boards(rows, &lists);
        load_byte_columns(bytes + offsetof(struct shogi_row, hands), sizeof *rows, hands);
        lists.turn = hands[sizeof rows->hands];
        lists.unreadable |= nonzero(lists.turn & (uint8_t)~SHOGI_WHITE);
        const vbytes found = count_pieces(&lists, hands);

        struct lane_boards boards;
        vmask undecided = find_undecided_positions(&lists, &boards);
        const struct lane_moves moves =
            read_moves(SHOGI_APERY_MOVE, bytes + offsetof(struct shogi_row, move), sizeof *rows,
                       boards.turned);
        undecided |= find_undecided_moves(&boards, &moves,
                                          holds_dropped(hands, boards.turned, moves.dropped));
        const vbytes marks = pick(undecided, splat(SHOGI_NEEDS_FULL_CHECK),
                                  found | keep(moves.missing, splat(SHOGI_MOVE_MISSING)));
        memcpy(out->marks + first, &marks, LANES);
        memcpy(out->kings[SHOGI_BLACK] + first, &lists.king[SHOGI_BLACK], LANES);
        memcpy(out->kings[SHOGI_WHITE] + first, &lists.king[SHOGI_WHITE], LANES);
    }
}

#endif
