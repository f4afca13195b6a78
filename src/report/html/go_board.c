/* Draws a Go board. Leela Zero names its points as GTP does. KataGo numbers them, and does not say
 * who is Black. */
#include <stdio.h>
#include <stdlib.h>

#include "src/report/html/boards.h"

enum {
    GTP_SIDE = 19,
    MAX_SIDE = 64,
};

static const char gtp_columns[] = "ABCDEFGHJKLMNOPQRST";

struct board {
    int width, height;
    uint64_t stride; /* It is 0 if points have names. */
};

/* Returns false for a pass. */
static bool parse_point(const struct board *board, const json_t *point, struct square *square)
{
    const char *name = text_of(point);
    const char *column = *name ? strchr(gtp_columns, *name) : NULL;
    const long row = column ? strtol(name + 1, NULL, 10) : 0;
    if (row >= 1 && row <= GTP_SIDE)
        *square = (struct square){.x = (int)(column - gtp_columns), .y = GTP_SIDE - (int)row};
    else if (json_is_integer(point) && count_of(point) < board->stride * board->stride)
        *square = (struct square){.x = (int)(count_of(point) % board->stride),
                                  .y = (int)(count_of(point) / board->stride)};
    else
        return false;
    return true;
}

static void print_grid(struct buffer *out, const struct board *board)
{
    char text[16];
    buffer_print(out, "<path class=\"ruled\" d=\"");
    for (int y = 0; y < board->height; y++)
        buffer_printf(out, "M%d %dH%d", HALF_SQUARE, centre_of(y), centre_of(board->width - 1));
    for (int x = 0; x < board->width; x++)
        buffer_printf(out, "M%d %dV%d", centre_of(x), HALF_SQUARE, centre_of(board->height - 1));
    buffer_printf(out, "\"/><g class=\"%s\">", board->width > 13 ? "large" : "");
    for (int x = 0; x < board->width; x++) {
        if (board->stride)
            snprintf(text, sizeof text, "%d", x);
        else
            snprintf(text, sizeof text, "%c", x < GTP_SIDE ? gtp_columns[x] : ' ');
        board_label(out, centre_of(x), 1 - MARGIN * 2 / 3, text);
    }
    for (int y = 0; y < board->height; y++) {
        snprintf(text, sizeof text, "%d", board->stride ? y : GTP_SIDE - y);
        board_label(out, -MARGIN, centre_of(y), text);
    }
    buffer_print(out, "</g>");
}

static void print_circle(struct buffer *out, struct square square, const char *style, int radius)
{
    buffer_printf(out, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"%d\"/>", style,
                  centre_of(square.x), centre_of(square.y), radius);
}

void html_go_board(struct buffer *out, const json_t *fields, uint64_t stride)
{
    static const char *const styles[] = {NULL, "black", "white", "clash"};
    const bool white_moves = strcmp(text_at(fields, "turn"), "White") == 0;
    const json_t *lists[] = {json_object_get(fields, white_moves ? "opponent" : "own"),
                             json_object_get(fields, white_moves ? "own" : "opponent")};
    if (!json_is_array(lists[0]) || !json_is_array(lists[1]) || stride > MAX_SIDE)
        return;
    struct board board = {.width = GTP_SIDE, .height = GTP_SIDE, .stride = stride};
    if (stride) {
        board.width = (int)max_u64(min_u64(count_at(fields, "width"), stride), 1);
        board.height = (int)max_u64(min_u64(count_at(fields, "height"), stride), 1);
    }
    /* A faulty record may have stones beyond its board. They are drawn where there are no lines. */
    uint8_t stones[MAX_SIDE][MAX_SIDE] = {0};
    struct square square, corner = {.x = board.width - 1, .y = board.height - 1};
    for (size_t colour = 0; colour < COUNT_OF(lists); colour++) {
        for (size_t i = 0; i < json_array_size(lists[colour]); i++) {
            if (!parse_point(&board, json_array_get(lists[colour], i), &square))
                continue;
            stones[square.y][square.x] |= 1 << colour;
            corner.x = square.x > corner.x ? square.x : corner.x;
            corner.y = square.y > corner.y ? square.y : corner.y;
        }
    }
    board_open(out, "Go", corner.x + 1, corner.y + 1, 4);
    print_grid(out, &board);
    for (square.y = 0; square.y <= corner.y; square.y++) {
        for (square.x = 0; square.x <= corner.x; square.x++) {
            if (stones[square.y][square.x])
                print_circle(out, square, styles[stones[square.y][square.x]], HALF_SQUARE - 1);
        }
    }
    const json_t *likeliest = json_array_get(json_object_get(fields, "policy"), 0);
    const bool has_move = parse_point(&board, json_array_get(likeliest, 0), &square);
    if (has_move)
        print_circle(out, square, "move", HALF_SQUARE);
    buffer_printf(out, "</svg><p><small>%s%s</small></p>",
                  stride ? "Black stands for the side to move. " : "",
                  has_move ? "The ring is the policy's first choice." : "");
}
