/* Draws a chess board with White at the bottom. */
#include "src/report/html/boards.h"

enum {
    SIDE = 8,
};

/* These are SVG paths. Each piece has its base at y = 8 and is centred on x = 0. */
static const char pawn[] = "M-5 8Q-2 4 -2 0H-4L-2 -2.5A3.6 3.6 0 1 1 2 -2.5L4 0H2Q2 4 5 8z";
static const char knight[] = "M-5 8Q-5 3 0 -1L-3 -1L-6 2L-9 -1L-4 -8L-3 -11L0 -8.5Q8 -7 7 8z";
static const char bishop[] =
    "M-4 8L-2.5 3Q-9 -2 -1 -8.5A1.7 1.7 0 1 1 1 -8.5L2 -7.5L-1 -3L0 -2L3.5 -6Q7 -1 2.5 3L4 8z";
static const char rook[] =
    "M-5.5 8L-4.5 -3L-7 -5V-10H-4V-7.5H-1.5V-10H1.5V-7.5H4V-10H7V-5L4.5 -3L5.5 8z";
static const char queen[] = "M-6 8L-11 -6L-5.5 0L-6 -10L-2 -1L0 -12L2 -1L6 -10L5.5 0L11 -6L6 8z";
static const char king[] =
    "M-5 8L-8.5 0Q-9 -6 -1.2 -3.5V-7.5H-3.5V-10H-1.2V-12.5H1.2V-10H3.5V-7.5H1.2V-3.5Q9 -6 8.5 0L5 "
    "8z";

static void print_piece(struct buffer *out, struct square square, char letter)
{
    static const char letters[] = "PNBRQKpnbrqk";
    static const char *const outlines[] = {pawn, knight, bishop, rook, queen, king};
    const char *known = strchr(letters, letter);
    if (!known)
        return;
    const size_t index = (size_t)(known - letters), types = COUNT_OF(outlines);
    buffer_printf(out, "<path class=\"%s\" transform=\"translate(%d %d)\" d=\"%sM-8 8H8v3H-8z\"/>",
                  index < types ? "white" : "black", centre_of(square.x), centre_of(square.y),
                  outlines[index % types]);
}

static bool parse_square(const char *text, struct square *square)
{
    if (text[0] < 'a' || text[0] > 'h' || text[1] < '1' || text[1] > '8')
        return false;
    *square = (struct square){.x = text[0] - 'a', .y = '8' - text[1]};
    return true;
}

void html_chess_board(struct buffer *out, const json_t *fields)
{
    struct placement placement = {.at = text_at(fields, "fen")};
    const char *move = text_at(fields, json_object_get(fields, "move") ? "move" : "played_move");
    struct square from, to;
    const bool has_move = parse_square(move, &from) && parse_square(move + 2, &to);
    if (!*placement.at)
        return;

    board_open(out, "Chess", SIDE, SIDE, 0);
    for (int i = 0; i < SIDE * SIDE; i++)
        board_fill(out, (struct square){.x = i % SIDE, .y = i / SIDE},
                   (i + i / SIDE) % 2 ? "dark" : "light");
    for (int i = 0; i < SIDE; i++) {
        board_label(out, centre_of(i), SIDE * SQUARE + MARGIN / 2, (char[]){(char)('a' + i), 0});
        board_label(out, -MARGIN / 2, centre_of(i), (char[]){(char)('8' - i), 0});
    }
    if (has_move) {
        board_fill(out, from, "touched");
        board_fill(out, to, "touched");
    }
    for (char letter; (letter = placement_next(&placement, SIDE));)
        print_piece(out, placement.square, letter);
    if (has_move)
        board_arrow(out, from, to);
    buffer_print(out, "</svg>");
}
