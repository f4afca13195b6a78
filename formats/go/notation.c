#include "formats/go/notation.h"

#include <stdio.h>

#include "formats/arrays/known_schema.h"

enum {
    MAX_SHOWN_MOVES = 8,
};

static char column_letter(int x)
{
    return (char)('A' + x + (x >= 'I' - 'A'));
}

struct go_point_name go_point_name(struct go_grid grid, int point)
{
    struct go_point_name name = {"pass"};
    const int x = point % grid.side, y = point / grid.side;
    if (y < grid.side && grid.is_gtp)
        snprintf(name.text, sizeof name.text, "%c%d", column_letter(x), y + 1);
    else if (y < grid.side)
        snprintf(name.text, sizeof name.text, "point %d (x %d, y %d)", point, x, y);
    return name;
}

json_t *go_point_to_json(struct go_grid grid, int point)
{
    return grid.is_gtp ? json_string(go_point_name(grid, point).text) : json_integer(point);
}

static json_t *stones_to_json(struct go_grid grid, const struct go_plane *stones)
{
    json_t *list = json_array();
    for (int point = 0; point < grid.side * grid.side; point++) {
        if (go_has(grid.side, stones, point))
            json_push(&list, go_point_to_json(grid, point));
    }
    return list;
}

static char symbol_at(const struct go_position *position, int point)
{
    const int side = position->side;
    const int stones =
        go_has(side, position->own, point) + 2 * go_has(side, position->opponent, point);
    return " .XO?"[stones || go_has(side, position->board, point) ? 1 + stones : 0];
}

static void draw(struct go_grid grid, const struct go_position *position, struct buffer *picture)
{
    int width = 0, height = 0;
    for (int point = 0; point < grid.side * grid.side; point++) {
        if (symbol_at(position, point) == ' ')
            continue;
        width = point % grid.side < width ? width : point % grid.side + 1;
        height = point / grid.side + 1;
    }
    buffer_print(picture, "  ");
    for (int x = 0; x < width; x++) {
        if (grid.is_gtp)
            buffer_printf(picture, "%3c", column_letter(x));
        else
            buffer_printf(picture, "%3d", x);
    }
    for (int line = 0; line < height; line++) {
        const int y = grid.is_gtp ? height - 1 - line : line;
        buffer_printf(picture, "\n%2d", y + grid.is_gtp);
        for (int x = 0; x < width; x++)
            buffer_printf(picture, "%3c", symbol_at(position, y * grid.side + x));
    }
    buffer_print(picture, "\nX is to move.\n");
}

void go_show_position(struct go_grid grid, const struct go_position *position, json_t **values,
                      struct buffer *picture)
{
    json_put(values, "own", stones_to_json(grid, position->own));
    json_put(values, "opponent", stones_to_json(grid, position->opponent));
    draw(grid, position, picture);
}

json_t *go_policy_to_json(struct go_grid grid, struct numbers policy)
{
    json_t *list = json_array();
    bool is_shown[GO_MAX_POINTS + 1] = {0};
    for (int shown = 0; shown < MAX_SHOWN_MOVES; shown++) {
        size_t best = 0;
        double most = 0;
        for (size_t move = 0; move < policy.count; move++) {
            if (!is_shown[move] && numeric_value(policy, move) > most) {
                best = move;
                most = numeric_value(policy, move);
            }
        }
        if (most == 0)
            break;
        is_shown[best] = true;
        json_push(&list, json_pack("[oo]", go_point_to_json(grid, (int)best),
                                   number_to_json(policy, best)));
    }
    return list;
}
