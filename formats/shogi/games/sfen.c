#include "formats/shogi/games/text.h"

#include "kernels/shogi/move.h"

#define BOTH_SIDES(capital, type) [capital] = (type), [(capital) + 'a' - 'A'] = 16 + (type)

static const uint8_t pieces[UINT8_MAX + 1] = {
    BOTH_SIDES('P', SHOGI_PAWN),   BOTH_SIDES('L', SHOGI_LANCE),  BOTH_SIDES('N', SHOGI_KNIGHT),
    BOTH_SIDES('S', SHOGI_SILVER), BOTH_SIDES('B', SHOGI_BISHOP), BOTH_SIDES('R', SHOGI_ROOK),
    BOTH_SIDES('G', SHOGI_GOLD),   BOTH_SIDES('K', SHOGI_KING),
};

static const char *read_rank(struct span text, int rank, uint8_t *board)
{
    const char *wrong_width = "is a rank that does not have 9 squares";
    int left = 9;
    for (; text.at < text.end; text.at++) {
        const bool is_promoted = span_take(&text, "+");
        const uint8_t letter = span_byte(text, 0);
        const bool is_run = !is_promoted && letter >= '1' && letter <= '9';
        if (!is_run && !pieces[letter])
            return "is no rank of an SFEN board";
        if (is_promoted && shogi_type_of(pieces[letter]) > SHOGI_ROOK)
            return "is a rank with a promoted gold or king";
        left -= is_run ? letter - '0' : 1;
        if (left < 0)
            return wrong_width;
        if (!is_run)
            board[9 * left + rank] = pieces[letter] + (is_promoted ? SHOGI_PROMOTED : 0);
    }
    return left ? wrong_width : NULL;
}

static struct text_error read_board(struct span text, uint8_t *board)
{
    size_t ranks = 1;
    for (const uint8_t *at = text.at; at < text.end; at++)
        ranks += *at == '/';
    if (ranks != 9)
        return (struct text_error){text, "is no SFEN board, which has 9 ranks"};
    struct text_error error = {0};
    for (int rank = 0; rank < 9 && !error.why; rank++) {
        error.text = take_until(&text, '/');
        error.why = read_rank(error.text, rank, board);
    }
    return error;
}

static bool read_hands(struct span text, struct shogi_position *position)
{
    if (span_is(text, "-"))
        return true;
    for (; text.at < text.end; text.at++) {
        int64_t count = 1;
        if (is_digit(*text.at))
            take_integer(&text, &count);
        const int piece = pieces[span_byte(text, 0)];
        if (!shogi_kind_of(piece))
            return false;
        uint8_t *held =
            &position->hands[shogi_side_of(piece)][shogi_hand_index(shogi_kind_of(piece))];
        *held = (uint8_t)min_u64(*held + (uint64_t)count, MAX_HELD);
    }
    return true;
}

struct text_error take_sfen(struct span *rest, struct shogi_position *position, uint16_t *number)
{
    const struct span whole = span_trim(*rest);
    *position = (struct shogi_position){0};
    *number = 0;
    const struct text_error board = read_board(take_word(rest), position->board);
    if (board.why)
        return board;
    const struct span side = take_word(rest);
    const struct span hands = take_word(rest);
    if (span_size(hands) == 0)
        return (struct text_error){whole, "ends before the side to move and the hands are given"};
    if (!span_is(side, "b") && !span_is(side, "w"))
        return (struct text_error){side, "is no side to move, which is b or w"};
    position->turn = span_is(side, "w");
    if (!read_hands(hands, position))
        return (struct text_error){hands, "is no list of pieces that can be in hand"};

    struct span after = *rest;
    const struct span word = take_word(&after);
    int64_t value;
    if (!read_integer(word, &value))
        return (struct text_error){0};
    if (value < 0 || value > UINT16_MAX)
        return (struct text_error){word, "is no move number from 0 to 65,535"};
    *number = (uint16_t)value;
    *rest = after;
    return (struct text_error){0};
}

static int read_square(const uint8_t *text)
{
    const unsigned file = text[0] - (unsigned)'1';
    const unsigned rank = text[1] - (unsigned)'a';
    return file < 9 && rank < 9 ? (int)(9 * file + rank) : SHOGI_NO_SQUARE;
}

static int read_origin(const uint8_t *text)
{
    if (text[1] != '*')
        return read_square(text);
    const int piece = pieces[text[0]];
    return piece && piece < SHOGI_KING ? SHOGI_DROP_ORIGIN + piece : SHOGI_NO_SQUARE;
}

void read_usi_move(struct game_table *table, struct span word, size_t index, struct ply *ply)
{
    const bool promotes = span_byte(word, 4) == '+';
    const int from = span_size(word) == 4u + promotes ? read_origin(word.at) : SHOGI_NO_SQUARE;
    const int to = from == SHOGI_NO_SQUARE ? SHOGI_NO_SQUARE : read_square(word.at + 2);
    if (to == SHOGI_NO_SQUARE)
        game_text_error(table, SHOGI_SYNTAX, index, ply->line, word,
                        "is no move like 7g7f, 8h2b+ or P*5e");
    else if (from == to) /* Some of these moves would have the same code as "no move". */
        game_text_error(table, SHOGI_MOVE_ILLEGAL, index, ply->line, word, "goes nowhere");
    else
        ply->move = (uint16_t)(to | from << 7 | (promotes ? SHOGI_APERY_PROMOTES : 0));
}
