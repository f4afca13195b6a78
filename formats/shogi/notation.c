#include "formats/shogi/notation.h"

#include <stdio.h>

#include "kernels/shogi/move.h"

struct shogi_word shogi_square_word(int square)
{
    return (struct shogi_word){{(char)('1' + square / 9), (char)('a' + square % 9)}};
}

static struct shogi_word piece_word(int piece)
{
    const char *letters = shogi_side_of(piece) == SHOGI_BLACK ? "KPLNSBRG" : "kplnsbrg";
    const char letter = letters[shogi_kind_of(piece)];
    if (shogi_type_of(piece) > SHOGI_KING)
        return (struct shogi_word){{'+', letter}};
    return (struct shogi_word){{letter}};
}

struct shogi_word shogi_move_word(unsigned move)
{
    static const struct shogi_word missing[] = {{"none"}, {"null"}, {"resign"}, {"win"}};
    if (shogi_move_is_missing(move))
        return missing[move & 3];

    struct shogi_word word = shogi_square_word(shogi_move_from(move));
    if (shogi_move_is_drop(move)) {
        word = piece_word(shogi_move_from(move) - SHOGI_DROP_ORIGIN);
        word.text[1] = '*';
    }
    memcpy(word.text + 2, shogi_square_word(shogi_move_to(move)).text, 2);
    if (move & SHOGI_APERY_PROMOTES)
        word.text[4] = '+';
    return word;
}

const char *shogi_side_name(int side)
{
    return side == SHOGI_BLACK ? "Black" : "White";
}

const char *shogi_type_name(int type)
{
    static const char *const names[SHOGI_LAST_TYPE + 1] = {
        "",
        "pawn",
        "lance",
        "knight",
        "silver",
        "bishop",
        "rook",
        "gold",
        "king",
        "promoted pawn",
        "promoted lance",
        "promoted knight",
        "promoted silver",
        "horse",
        "dragon",
    };
    return names[type];
}

/* Returns whether the side holds anything. */
static bool print_hand(struct buffer *out, const struct shogi_position *position, int side)
{
    for (int index = SHOGI_HAND_KINDS - 1; index >= 0; index--) {
        int count = position->hands[side][index];
        if (count > 1)
            buffer_printf(out, "%d", count);
        if (count > 0)
            buffer_print(out, piece_word(shogi_piece(side, shogi_hand_kind(index))).text);
    }
    return !all_zero(position->hands[side], SHOGI_HAND_KINDS);
}

static void print_sfen_rank(struct buffer *out, const uint8_t *board, int rank)
{
    int empties = 0;
    for (int file = 8; file >= 0; file--) {
        int piece = board[9 * file + rank];
        empties += piece == 0;
        if (empties > 0 && (piece != 0 || file == 0))
            buffer_printf(out, "%d", empties);
        if (piece != 0) {
            buffer_print(out, piece_word(piece).text);
            empties = 0;
        }
    }
}

void shogi_print_sfen(struct buffer *out, const struct shogi_position *position, unsigned ply)
{
    for (int rank = 0; rank < 9; rank++) {
        print_sfen_rank(out, position->board, rank);
        buffer_print(out, rank < 8 ? "/" : " ");
    }
    buffer_print(out, position->turn == SHOGI_BLACK ? "b " : "w ");
    bool black_holds = print_hand(out, position, SHOGI_BLACK);
    bool white_holds = print_hand(out, position, SHOGI_WHITE);
    buffer_printf(out, "%s %u", black_holds || white_holds ? "" : "-", ply > 0 ? ply : 1);
}

static void print_hand_line(struct buffer *out, const struct shogi_position *position, int side)
{
    buffer_printf(out, "%s holds: ", shogi_side_name(side));
    buffer_print(out, print_hand(out, position, side) ? "\n" : "nothing\n");
}

void shogi_print_diagram(struct buffer *out, const struct shogi_position *position)
{
    const char *edge = "+----------------------------+\n";
    print_hand_line(out, position, SHOGI_WHITE);
    buffer_printf(out, "   9  8  7  6  5  4  3  2  1\n%s", edge);
    for (int rank = 0; rank < 9; rank++) {
        buffer_print(out, "|");
        for (int file = 8; file >= 0; file--) {
            int piece = position->board[9 * file + rank];
            buffer_printf(out, "%3s", piece ? piece_word(piece).text : ".");
        }
        buffer_printf(out, " | %c\n", 'a' + rank);
    }
    buffer_print(out, edge);
    print_hand_line(out, position, SHOGI_BLACK);
}
