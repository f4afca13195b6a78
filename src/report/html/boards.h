/* Positions as SVG, from the values of `show`. Pieces are shapes and ASCII letters, as a machine
 * may have no font with kanji or chessmen. */
#ifndef SRC_REPORT_HTML_BOARDS_H
#define SRC_REPORT_HTML_BOARDS_H

#include "src/report/html/markup.h"

/* These print nothing for fields that hold no position. */
void html_shogi_board(struct buffer *out, const json_t *fields);
void html_chess_board(struct buffer *out, const json_t *fields);
/* Points that are numbers count along rows of `stride`. */
void html_go_board(struct buffer *out, const json_t *fields, uint64_t stride);

/* What the three share. The board's corner is at 0, 0, and its squares are SQUARE wide. */
enum {
    SQUARE = 28,
    HALF_SQUARE = SQUARE / 2,
    MARGIN = 16, /* For coordinates. */
};

struct square {
    int x, y; /* From the top left. */
};

static inline int centre_of(int coordinate)
{
    return coordinate * SQUARE + HALF_SQUARE;
}

/* `extra` is room above and below the margins. */
void board_open(struct buffer *out, const char *game, int columns, int rows, int extra);
void board_label(struct buffer *out, int x, int y, const char *text);
void board_fill(struct buffer *out, struct square square, const char *style);
void board_arrow(struct buffer *out, struct square from, struct square to);

/* Walks the placement of a FEN or an SFEN. Starts as {text}. */
struct placement {
    const char *at;
    struct square next, square;
    bool is_promoted;
};

/* Returns the next piece's letter, or 0 after the last. Those off the board are passed over. */
char placement_next(struct placement *placement, int side);

#endif
