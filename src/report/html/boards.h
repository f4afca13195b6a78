/* Draws positions as SVG, from the fields that `show` gives. Pieces are shapes and ASCII letters,
 * because a machine may have no font with kanji or chess pieces. */
#ifndef SRC_REPORT_HTML_BOARDS_H
#define SRC_REPORT_HTML_BOARDS_H

#include "src/report/html/markup.h"

/* These functions print nothing if the fields hold no position. */
void html_shogi_board(struct buffer *out, const json_t *fields);
void html_chess_board(struct buffer *out, const json_t *fields);
/* A point that is given as a number is x + y * stride. */
void html_go_board(struct buffer *out, const json_t *fields, uint64_t stride);

/* The three boards share the rest of this file. The top left corner of a board is at 0, 0. */
enum {
    SQUARE = 28,
    HALF_SQUARE = SQUARE / 2,
    MARGIN = 16, /* The coordinates are written here. */
};

struct square {
    int x, y; /* Counted from the top left. */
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

/* An iterator over the pieces of a FEN or an SFEN. Initialise it with {.at = text}. */
struct placement {
    const char *at;
    struct square next, square;
    bool is_promoted;
};

/* Returns the next piece's letter, or 0 after the last. It skips pieces that are off the board. */
char placement_next(struct placement *placement, int side);

#endif
