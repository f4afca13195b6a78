/* Draws a shogi board with Black at the bottom, and each hand as a row beyond its player's edge. */
#include "src/report/html/boards.h"

enum {
    SIDE = 9,
    MAX_IN_HAND = 7,
};

static bool is_black(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static void print_piece(struct buffer *out, int x, int y, char letter, bool is_promoted)
{
    static const char letters[] = "PLNSGBRKplnsgbrk";
    const char *known = strchr(letters, letter);
    const char *side = is_black(letter) ? "black" : "white";
    buffer_printf(out,
                  "<g transform=\"translate(%d %d)\"><path class=\"%s\" d=\"%s\"/>"
                  "<text class=\"on-%s%s\" y=\"%d\" dy=\".35em\">%s%c</text></g>",
                  x, y, side,
                  is_black(letter) ? "M0 -12l8 4l3 19h-22l3 -19z" : "M0 12l8 -4l3 -19h-22l3 19z",
                  side, is_promoted ? " promoted" : "", is_black(letter) ? 2 : -2,
                  is_promoted ? "+" : "", known ? letters[(known - letters) % 8] : '?');
}

static void print_hand(struct buffer *out, const char *hands, bool of_black, bool is_to_move,
                       char dropped)
{
    const int y = of_black ? SIDE * SQUARE + HALF_SQUARE + 6 : -MARGIN - HALF_SQUARE;
    const int step = SQUARE + 4, left = SQUARE + 4;
    buffer_printf(
        out, "<rect class=\"wood\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"3\"/>",
        left - HALF_SQUARE - 2, y - HALF_SQUARE, SIDE * SQUARE - left + HALF_SQUARE + 2, SQUARE);
    board_label(out, -HALF_SQUARE / 2, y - (is_to_move ? 6 : 0), of_black ? "Black" : "White");
    if (is_to_move)
        board_label(out, -HALF_SQUARE / 2, y + 6, "to move");
    for (int held = 0; *hands && *hands != ' ' && *hands != '-' && held < MAX_IN_HAND;) {
        const size_t digits = strspn(hands, "0123456789");
        const char letter = hands[digits];
        if (letter && is_black(letter) == of_black) {
            const int x = left + step * held++;
            print_piece(out, x, y, letter, false);
            if (is_to_move && (letter | ' ') == (dropped | ' '))
                buffer_printf(out, "<circle class=\"move\" cx=\"%d\" cy=\"%d\" r=\"14\"/>", x, y);
            if (digits > 0)
                buffer_printf(out, "<text class=\"on-white held\" x=\"%d\" y=\"%d\">%.*s</text>",
                              x + HALF_SQUARE + 1, y - 4, (int)min_u64(digits, 3), hands);
        }
        hands += digits + (letter != 0);
    }
}

static bool parse_square(const char *text, struct square *square)
{
    if (text[0] < '1' || text[0] > '9' || text[1] < 'a' || text[1] > 'i')
        return false;
    *square = (struct square){.x = '9' - text[0], .y = text[1] - 'a'};
    return true;
}

static void print_grid(struct buffer *out)
{
    buffer_print(out, "<path class=\"ruled\" d=\"");
    for (int i = 0; i <= SIDE; i++)
        buffer_printf(out, "M0 %dh%dM%d 0v%d", i * SQUARE, SIDE * SQUARE, i * SQUARE,
                      SIDE * SQUARE);
    buffer_print(out, "\"/>");
    for (int i = 0; i < SIDE; i++) {
        board_label(out, centre_of(i), -MARGIN / 2, (char[]){(char)('9' - i), 0});
        board_label(out, SIDE * SQUARE + MARGIN / 2, centre_of(i), (char[]){(char)('a' + i), 0});
    }
}

void html_shogi_board(struct buffer *out, const json_t *fields)
{
    const char *sfen = text_at(fields, "sfen"), *move = text_at(fields, "move");
    const char *turn = strchr(sfen, ' ');
    if (!turn || strlen(turn) < strlen(" b -"))
        return;
    struct square from = {0}, to = {0};
    const bool has_origin = parse_square(move, &from) && parse_square(move + 2, &to);
    const bool is_drop = *move && move[1] == '*' && parse_square(move + 2, &to);

    board_open(out, "Shogi", SIDE, SIDE, SQUARE);
    if (has_origin || is_drop)
        board_fill(out, to, "touched");
    if (has_origin)
        board_fill(out, from, "touched");
    print_grid(out);
    struct placement placement = {.at = sfen};
    for (char letter; (letter = placement_next(&placement, SIDE));)
        print_piece(out, centre_of(placement.square.x), centre_of(placement.square.y), letter,
                    placement.is_promoted);
    if (has_origin)
        board_arrow(out, from, to);
    if (is_drop)
        board_fill(out, to, "move");
    const char dropped = (char)(is_drop ? move[0] : 0);
    print_hand(out, turn + 3, false, turn[1] == 'w', dropped);
    print_hand(out, turn + 3, true, turn[1] == 'b', dropped);
    buffer_print(out, "</svg>");
}
