/* Names Go points, draws boards, lists policies and words findings. */
#include <stdio.h>

#include "formats/go/go.h"

enum {
    MAX_SHOWN_MOVES = 8,
};

static char column_letter(int x)
{
    return (char)('A' + x + (x >= 'I' - 'A'));
}

struct go_point_name {
    char text[48];
};

/* Names a point for a message. The point just past the board is the pass. */
static struct go_point_name go_point_name(struct go_grid grid, int point)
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

/* In a message, # stands for the finding's part, @ for its point, $ for its value, and ~ for its
 * part as a number of plies ago. */
static const struct {
    enum array_fault fault;
    const char *words;
} messages[GO_FINDING_KINDS] = {
    [GO_BOARD_EMPTY] = {FAULT_OFF_BOARD, "plane 0 marks no point as on the board"},
    [GO_BOARD_SHAPE] = {FAULT_OFF_BOARD, "plane 0 is no rectangle in the top left corner"},
    [GO_PADDING] = {FAULT_OFF_BOARD, "plane # has bits set after its last point"},
    [GO_PLANE_OFF_BOARD] = {FAULT_OFF_BOARD, "plane # is set at @, which is off the board"},
    [GO_PLANES_OVERLAP] = {FAULT_STONE_OVERLAP, "plane # and the next give @ to both sides"},
    [GO_LIBERTY_PLANE] = {FAULT_FEATURE_MISMATCH,
                          "plane #, of stones whose liberties number $, is wrong at @"},
    [GO_KO_ON_STONE] = {FAULT_FEATURE_MISMATCH, "plane # has a ko ban at @, where a stone stands"},
    [GO_KO_BLOCK_OFF_STONE] = {FAULT_FEATURE_MISMATCH,
                               "plane # blocks the capture of @, which is empty"},
    [GO_PLANE_UNUSED] = {FAULT_FEATURE_MISMATCH, "plane # is unused, and is set at @"},
    [GO_PLANE_OUT_OF_PHASE] = {FAULT_FEATURE_MISMATCH,
                               "plane # is set at @ before the encore that it belongs to"},
    [GO_LADDER] = {FAULT_FEATURE_MISMATCH,
                   "plane # has a ladder at @, where no group has one or two liberties"},
    [GO_STONES_OVERLAP] = {FAULT_STONE_OVERLAP, "both sides have a stone at @~"},
    [GO_NO_LIBERTY] = {FAULT_NO_LIBERTY, "the group at @ has no liberty~"},
    [GO_HISTORY_MOVES] = {FAULT_HISTORY_MISMATCH, "the history has $ moves for one turn~"},
    [GO_HISTORY_HOLE] = {FAULT_HISTORY_MISMATCH,
                         "the history has a move~, and none for the turn after"},
    [GO_HISTORY_JUMP] =
        {FAULT_HISTORY_JUMP,
         "neither a pass nor a move of the side to play leads on from the position~"},
    [GO_INPUT_RANGE] = {FAULT_FEATURE_MISMATCH, "global input # is $, which is out of its range"},
    [GO_INPUT_PAIR] = {FAULT_FEATURE_MISMATCH,
                       "global input # is $, which does not go with the one before it"},
    [GO_TARGET_RANGE] = {FAULT_TARGET_RANGE, "global target # is $, which is out of its range"},
    [GO_OUTCOME_SUM] = {FAULT_TARGET_RANGE,
                        "win, loss and no result, from global target # on, add up to $"},
    [GO_TARGET_UNWEIGHTED] = {FAULT_TARGET_RANGE, "global target # is $, though its weight is 0"},
    [GO_HISTORY_MASK] =
        {FAULT_TARGET_RANGE,
         "global target # switches on a history move that lies behind one switched off"},
    [GO_KOMI] = {FAULT_TARGET_RANGE,
                 "the komi in global target # is $, which is not that of global input 5"},
    [GO_ZERO_WEIGHT] = {FAULT_ZERO_WEIGHT, "the row's weight, global target #, is 0"},
    [GO_POLICY_NEGATIVE] = {FAULT_POLICY_RANGE, "policy channel # has $ at @"},
    [GO_POLICY_EMPTY] = {FAULT_POLICY_SUM,
                         "policy channel # is all zeros, and the trainer divides by its sum"},
    [GO_POLICY_OFF_BOARD] = {FAULT_POLICY_ILLEGAL,
                             "policy channel # has $ at @, which is off the board"},
    [GO_VALUE_RANGE] = {FAULT_TARGET_RANGE, "value plane # has $ at @, which is out of its range"},
    [GO_VALUE_OFF_BOARD] = {FAULT_OFF_BOARD, "value plane # has $ at @, which is off the board"},
    [GO_VALUE_UNWEIGHTED] = {FAULT_TARGET_RANGE,
                             "value plane # has $ at @, though its weight is 0"},
    [GO_OWNED_SEKI] = {FAULT_TARGET_RANGE,
                       "value plane # has @ as unowned, and plane 0 gives it an owner"},
    [GO_Q_RANGE] = {FAULT_TARGET_RANGE, "Q channel # has $ at @, which is out of its range"},
    [GO_Q_UNVISITED] = {FAULT_TARGET_RANGE, "Q channel # has $ at @, which has no visits"},
    [GO_Q_OFF_BOARD] = {FAULT_OFF_BOARD, "Q channel # has $ visits at @, which is off the board"},
    [GO_SCORE_NEGATIVE] = {FAULT_TARGET_RANGE, "score bin # holds $"},
    [GO_SCORE_SUM] = {FAULT_TARGET_RANGE, "the score bins add up to $, not to 100"},
    [GO_SCORE_SPREAD] = {FAULT_TARGET_RANGE,
                         "score bin # holds $, and the rest is not all in the next"},
    [GO_SCORE_MEAN] = {FAULT_TARGET_RANGE,
                       "the score bins give $, which is not the score in global target 20"},
    [GO_SCORE_UNWEIGHTED] = {FAULT_TARGET_RANGE, "the score bins give $, though their weight is 0"},
    [GO_POLICY_ON_STONE] = {FAULT_POLICY_ILLEGAL, "the policy has $ at @, where a stone stands"},
    [GO_POLICY_ON_KO] = {FAULT_POLICY_ILLEGAL, "the policy has $ at @, which the ko rule bars"},
    [GO_POLICY_SUICIDE] = {FAULT_POLICY_ILLEGAL, "the policy has $ at @, which is suicide"},
    [GO_PROBABILITY_RANGE] = {FAULT_POLICY_RANGE, "the policy has $ at @, outside 0..1"},
    [GO_PROBABILITY_SUM] = {FAULT_POLICY_SUM, "the policy adds up to $, not to 1"},
    [GO_TURN] = {FAULT_FEATURE_MISMATCH, "the side to move is $, not 0 or 1"},
    [GO_RESULT] = {FAULT_RESULT_RANGE, "the result is $, not 1 or -1"},
};

static void describe(const struct go_finding *finding, struct go_grid grid, struct buffer *out)
{
    for (const char *words = messages[finding->kind].words; *words; words += *words != '\0') {
        const size_t length = strcspn(words, "#@$~");
        buffer_append(out, words, length);
        words += length;
        if (*words == '#')
            buffer_printf(out, "%d", finding->part);
        else if (*words == '@')
            buffer_print(out, go_point_name(grid, finding->point).text);
        else if (*words == '$')
            buffer_printf(out, "%.7g", finding->value);
        else if (*words == '~' && finding->part > 0)
            buffer_printf(out, " %d %s ago", finding->part, finding->part == 1 ? "ply" : "plies");
    }
}

void go_report(struct table *table, size_t index, struct go_grid grid, struct go_findings *findings)
{
    for (const struct go_finding *finding = findings->found;
         finding < findings->found + findings->count; finding++) {
        struct buffer words = {0};
        describe(finding, grid, &words);
        table_fault(table, index, messages[finding->kind].fault, "%s", buffer_text(&words));
        table->arena.failed |= words.failed;
        buffer_free(&words);
    }
    findings->kinds = findings->count = 0;
}
