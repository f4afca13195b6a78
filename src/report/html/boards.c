#include "src/report/html/boards.h"

#include <math.h>

void board_open(struct buffer *out, const char *game, int columns, int rows, int extra)
{
    const int width = columns * SQUARE, height = rows * SQUARE;
    buffer_printf(out,
                  "<svg class=\"board\" role=\"img\" aria-label=\"%s position\" "
                  "viewBox=\"%d %d %d %d\"><rect class=\"wood\" width=\"%d\" height=\"%d\"/>",
                  game, -2 * MARGIN, -MARGIN - extra, width + 4 * MARGIN,
                  height + 2 * (MARGIN + extra), width, height);
}

void board_label(struct buffer *out, int x, int y, const char *text)
{
    buffer_printf(out, "<text x=\"%d\" y=\"%d\" dy=\".35em\">%s</text>", x, y, text);
}

void board_fill(struct buffer *out, struct square square, const char *style)
{
    buffer_printf(out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", style,
                  square.x * SQUARE, square.y * SQUARE, SQUARE, SQUARE);
}

/* The arrow stops short of both centres, so that it does not hide the pieces. */
void board_arrow(struct buffer *out, struct square from, struct square to)
{
    const double dx = to.x - from.x, dy = to.y - from.y;
    /* With hypot, the packages would need glibc 2.35. */
    const double tip = SQUARE * sqrt(dx * dx + dy * dy) - 5;
    if (tip > 0)
        buffer_printf(out,
                      "<path class=\"arrow\" transform=\"translate(%d %d) rotate(%.1f)\" "
                      "d=\"M7 -2H%.1fv-4l9 6l-9 6v-4H7z\"/>",
                      centre_of(from.x), centre_of(from.y), atan2(dy, dx) * 180 / M_PI, tip - 9);
}

char placement_next(struct placement *placement, int side)
{
    struct square *next = &placement->next;
    placement->is_promoted = false;
    while (*placement->at && *placement->at != ' ' && next->y < side) {
        const char letter = *placement->at++;
        if (letter == '/') {
            *next = (struct square){.x = 0, .y = next->y + 1};
        } else if (next->x >= side) {
            continue;
        } else if (letter == '+') {
            placement->is_promoted = true;
        } else if (letter >= '1' && letter <= '9') {
            next->x += letter - '0';
        } else {
            placement->square = *next;
            next->x++;
            return letter;
        }
    }
    return 0;
}
