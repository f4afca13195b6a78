#include "kernels/shogi/codebook.h"

#include <pthread.h>

/* Each string gives a token's bits in stream order. c is the colour bit, p the promotion bit. */
struct spelling {
    const char *board, *hand, *box;
};

static const struct spelling spellings[2][SHOGI_KING] = {
    [SHOGI_HCP][SHOGI_PAWN] = {"0cp", "00c", "010"},
    [SHOGI_HCP][SHOGI_LANCE] = {"100cp", "1000c", "10010"},
    [SHOGI_HCP][SHOGI_KNIGHT] = {"110cp", "1100c", "11010"},
    [SHOGI_HCP][SHOGI_SILVER] = {"101cp", "1010c", "10110"},
    [SHOGI_HCP][SHOGI_GOLD] = {"1110c", "1110c", "10111"},
    [SHOGI_HCP][SHOGI_BISHOP] = {"11110cp", "111110c", "1111000"},
    [SHOGI_HCP][SHOGI_ROOK] = {"11111cp", "111111c", "1111010"},

    [SHOGI_PSFEN][SHOGI_PAWN] = {"0pc", "00c", "010"},
    [SHOGI_PSFEN][SHOGI_LANCE] = {"100pc", "1000c", "10010"},
    [SHOGI_PSFEN][SHOGI_KNIGHT] = {"101pc", "1010c", "10110"},
    [SHOGI_PSFEN][SHOGI_SILVER] = {"110pc", "1100c", "11010"},
    [SHOGI_PSFEN][SHOGI_GOLD] = {"1110c", "1110c", "11011"},
    [SHOGI_PSFEN][SHOGI_BISHOP] = {"11110pc", "111100c", "1111010"},
    [SHOGI_PSFEN][SHOGI_ROOK] = {"11111pc", "111110c", "1111110"},
};

static struct shogi_codebook codebooks[2];

/* Stores `piece` at every index of `table` that starts with its token, and returns the token. */
static uint8_t assign_token(uint8_t *table, const char *spelling, int piece)
{
    unsigned token = 0;
    unsigned length = 0;
    for (; spelling[length]; length++) {
        char letter = spelling[length];
        if (letter == '1' || (letter == 'c' && shogi_side_of(piece) == SHOGI_WHITE) ||
            (letter == 'p' && shogi_type_of(piece) > SHOGI_KING))
            token |= 1U << length;
    }
    for (unsigned index = token; index < SHOGI_TOKEN_VALUES; index += 1U << length)
        table[index] = (uint8_t)piece;
    return (uint8_t)token;
}

static void add_board_piece(struct shogi_codebook *book, const char *spelling, int piece)
{
    unsigned token = assign_token(book->decoder.on_board, spelling, piece);
    book->board_code[piece] = (uint8_t)(token << 1 | 1);
    book->board_code_length[piece] = (uint8_t)(1 + strlen(spelling));
}

static void add_kind(struct shogi_codebook *book, const struct spelling *spelling, int kind)
{
    for (int side = SHOGI_BLACK; side <= SHOGI_BOX; side++) {
        int piece = shogi_piece(side, kind);
        const uint64_t token = assign_token(
            book->decoder.off_board, side == SHOGI_BOX ? spelling->box : spelling->hand, piece);
        for (size_t shift = 0; shift < 64; shift += strlen(spelling->hand))
            book->hand_run[side][shogi_hand_index(kind)] |= token << shift;
        if (side == SHOGI_BOX)
            break;
        add_board_piece(book, spelling->board, piece);
        if (kind != SHOGI_GOLD)
            add_board_piece(book, spelling->board, piece + SHOGI_PROMOTED);
    }
}

static void build_codebooks(void)
{
    for (int packing = SHOGI_HCP; packing <= SHOGI_PSFEN; packing++) {
        struct shogi_codebook *book = &codebooks[packing];
        for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++)
            add_kind(book, &spellings[packing][kind], kind);
        book->board_code_length[0] = 1;
        book->decoder.gold_may_be_last = packing == SHOGI_PSFEN;
    }
}

const struct shogi_codebook *shogi_codebook(enum shogi_packing packing)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_codebooks);
    return &codebooks[packing];
}
