/* The statements that place a CSA game's pieces. */
#include "formats/shogi/games/csa.h"

enum {
    ITEM_SIZE = 4, /* A square and a piece. */
    CELL_SIZE = 3, /* A sign and a piece. */
};

static const char *place(struct shogi_position *position, int square, int side, int type)
{
    if (position->board[square])
        return "puts a piece on a square that has one";
    position->board[square] = (uint8_t)shogi_piece(side, type);
    return NULL;
}

static const char *read_opening(struct csa_game *csa, struct span items)
{
    struct shogi_position *position = &csa->game->start.shogi;
    if (csa->has_pieces)
        return "follows other pieces";
    *position = *standard_opening();
    csa->ranks_given = CSA_ALL_RANKS;
    for (; items.at < items.end; items.at += ITEM_SIZE) {
        const int square = span_size(items) >= ITEM_SIZE ? csa_square(items.at) : SHOGI_NO_SQUARE;
        if (square == SHOGI_NO_SQUARE || !csa_type(items.at + 2))
            return "does not list squares and pieces, like 82HI";
        if (shogi_type_of(position->board[square]) != csa_type(items.at + 2))
            return "takes away a piece that is not there";
        position->board[square] = 0;
    }
    return NULL;
}

/* Editors trim and collapse the spaces around an empty square's star. */
static const char *read_rank(struct csa_game *csa, int rank, struct span cells)
{
    const char *malformed = "is no rank of 9 squares, each like +FU, -FU or *";
    if (csa->ranks_given >> rank & 1)
        return "gives a rank for the second time";
    csa->ranks_given |= 1u << rank;
    for (int file = 8; file >= 0; file--) {
        cells = span_trim(cells);
        if (span_take(&cells, "*"))
            continue;
        const uint8_t sign = span_byte(cells, 0);
        const int type = span_size(cells) >= CELL_SIZE ? csa_type(cells.at + 1) : 0;
        if (!type || (sign != '+' && sign != '-'))
            return malformed;
        const char *why = place(&csa->game->start.shogi, 9 * file + rank, sign == '-', type);
        if (why)
            return why;
        cells.at += CELL_SIZE;
    }
    return cells.at < cells.end ? malformed : NULL;
}

static void give_the_rest(struct shogi_position *position, int side)
{
    const uint64_t piece_counts = shogi_piece_counts(position);
    for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++) {
        const int left = shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, kind) -
                         shogi_count_of_kind(piece_counts, kind);
        position->hands[side][shogi_hand_index(kind)] += (uint8_t)(left > 0 ? left : 0);
    }
}

static const char *read_item(struct shogi_position *position, int side, struct span item)
{
    if (span_starts(item, "00AL")) {
        give_the_rest(position, side);
        return NULL;
    }
    const int type = span_size(item) >= ITEM_SIZE ? csa_type(item.at + 2) : 0;
    if (type && csa_square(item.at) != SHOGI_NO_SQUARE)
        return place(position, csa_square(item.at), side, type);
    if (!type || !span_starts(item, "00"))
        return "does not list squares and pieces, like 63TO or 00FU";
    if (type >= SHOGI_KING)
        return "puts a king or a promoted piece in hand";
    uint8_t *held = &position->hands[side][shogi_hand_index(type)];
    *held += *held < MAX_HELD;
    return NULL;
}

const char *read_csa_pieces(struct csa_game *csa, struct span text)
{
    const uint8_t kind = span_byte(text, 1);
    struct span rest = {text.at + min_u64(2, span_size(text)), text.end};
    const char *why = NULL;
    if (kind == 'I') {
        why = read_opening(csa, rest);
    } else if (kind >= '1' && kind <= '9') {
        why = read_rank(csa, kind - '1', rest);
    } else if (kind == '+' || kind == '-') {
        for (; !why && rest.at < rest.end; rest.at += why ? 0 : ITEM_SIZE)
            why = read_item(&csa->game->start.shogi, kind == '-', rest);
    } else {
        why = "is no CSA statement";
    }
    csa->has_pieces = true;
    return why;
}
