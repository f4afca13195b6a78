/* KataGo's fields: their shapes in each release, their rules, and how a row is shown. */
#include <inttypes.h>

#include "base/words.h"
#include "formats/go/go.h"
#include "kernels/go/katago.h"

enum katago_array {
    PLANES,
    INPUTS,
    POLICIES,
    TARGETS,
    SCORES,
    VALUES,
    Q_VALUES,
    METADATA,
    BONUS_SCORES,
    ARRAYS,
};

enum {
    METADATA_COLUMNS = 192,
    FIRST_TARGETS = 56, /* Release 1.0 has this many global targets. */
};

static const char *const names[ARRAYS] = {
    [PLANES] = "binaryInputNCHWPacked", [INPUTS] = "globalInputNC",
    [POLICIES] = "policyTargetsNCMove", [TARGETS] = KATAGO_TARGET_ARRAY,
    [SCORES] = "scoreDistrN",           [VALUES] = "valueTargetsNCHW",
    [Q_VALUES] = KATAGO_Q_ARRAY,        [METADATA] = KATAGO_METADATA_ARRAY,
    [BONUS_SCORES] = "selfBonusScoreN",
};

bool is_katago_member(struct span name)
{
    for (size_t i = 0; i < ARRAYS; i++) {
        if (span_take(&name, names[i]))
            return span_size(name) == 0 || span_is(name, ".npy");
    }
    return false;
}

/* Returns the length of one of an array's dimensions, or 0 if there is none. */
static uint64_t size_of(const struct schema *schema, enum katago_array array, size_t dimension)
{
    const size_t index = schema_find(schema, names[array]);
    const struct shape *shape = index == NO_FIELD ? NULL : &field_at(schema, index)->shape;
    return shape && dimension < shape->rank ? shape->dims[dimension] : 0;
}

static bool has_known_encoding(const struct schema *schema, struct error *problem)
{
    static const uint64_t encodings[][2] = {
        {KATAGO_PLANES, KATAGO_INPUTS}, {22, 14}, {13, 12}, {22, 16}};
    const uint64_t planes = size_of(schema, PLANES, 0), inputs = size_of(schema, INPUTS, 0);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (planes == encodings[i][0] && inputs == encodings[i][1])
            return true;
    }
    return fail(problem, "no release has %" PRIu64 " input planes with %" PRIu64 " global inputs",
                planes, inputs);
}

static bool has_known_targets(const struct schema *schema, struct error *problem)
{
    const uint64_t columns = size_of(schema, TARGETS, 0), planes = size_of(schema, VALUES, 0);
    const bool is_known =
        planes == 1 ? columns == FIRST_TARGETS || columns == KATAGO_NARROW_TARGETS
                    : planes == KATAGO_VALUE_PLANES &&
                          (columns == KATAGO_NARROW_TARGETS || columns == KATAGO_WIDE_TARGETS);
    return is_known ||
           fail(problem, "no release has %" PRIu64 " global targets with %" PRIu64 " value planes",
                columns, planes);
}

static bool fits(const struct schema *schema, struct error *problem)
{
    const uint64_t side = size_of(schema, VALUES, 1), points = side * side;
    if (schema_find(schema, names[VALUES]) == NO_FIELD)
        return fail(problem, "\"%s\" is missing", names[VALUES]);
    if (side < 2 || side > GO_MAX_SIDE)
        return fail(problem, "\"%s\" holds no boards with sides from 2 to %d", names[VALUES],
                    GO_MAX_SIDE);
    const struct known_field known[ARRAYS] = {
        {names[VALUES], DTYPE_I8, false, {3, {ANY_SIZE, side, side}}},
        {names[PLANES], DTYPE_U8, false, {2, {ANY_SIZE, go_packed_size((int)side)}}},
        {names[INPUTS], DTYPE_F32, false, {1, {ANY_SIZE}}},
        {names[POLICIES], DTYPE_I16, false, {2, {KATAGO_POLICIES, points + 1}}},
        {names[TARGETS], DTYPE_F32, false, {1, {ANY_SIZE}}},
        {names[SCORES], DTYPE_I8, false, {1, {2 * (points + KATAGO_SCORE_MARGIN)}}},
        {names[Q_VALUES], DTYPE_I16, true, {2, {KATAGO_Q_CHANNELS, points + 1}}},
        {names[METADATA], DTYPE_F32, true, {1, {METADATA_COLUMNS}}},
        {names[BONUS_SCORES], DTYPE_I8, true, {1, {ANY_SIZE}}},
    };
    const bool may_have_bonus = size_of(schema, VALUES, 0) == 1;
    return schema_has_only(schema, known, may_have_bonus ? ARRAYS : ARRAYS - 1, problem) &&
           has_known_encoding(schema, problem) && has_known_targets(schema, problem);
}

bool katago_is_current(const struct schema *schema)
{
    return size_of(schema, INPUTS, 0) == KATAGO_INPUTS &&
           size_of(schema, VALUES, 0) == KATAGO_VALUE_PLANES;
}

/* A table's columns, found once for all of its rows. */
struct row_layout {
    int side;
    size_t target_count;
    const uint8_t *columns[Q_VALUES + 1];
    size_t sizes[Q_VALUES + 1];
};

static struct row_layout layout_of(const struct table *table)
{
    const struct schema *schema = &table->schema;
    struct row_layout layout = {.side = (int)size_of(schema, VALUES, 1),
                                .target_count = size_of(schema, TARGETS, 0)};
    for (size_t i = 0; i < COUNT_OF(layout.columns); i++) {
        layout.columns[i] = table_numbers(table, names[i], 0);
        if (layout.columns[i])
            layout.sizes[i] = field_size(field_at(schema, schema_find(schema, names[i])));
    }
    return layout;
}

static struct katago_row row_of(const struct row_layout *layout, size_t index)
{
    const uint8_t *at[COUNT_OF(layout->columns)];
    for (size_t i = 0; i < COUNT_OF(at); i++)
        at[i] = layout->columns[i] ? layout->columns[i] + index * layout->sizes[i] : NULL;
    return (struct katago_row){.side = layout->side,
                               .target_count = layout->target_count,
                               .planes = at[PLANES],
                               .inputs = at[INPUTS],
                               .policies = at[POLICIES],
                               .targets = at[TARGETS],
                               .scores = at[SCORES],
                               .values = at[VALUES],
                               .q_values = at[Q_VALUES]};
}

static void check_table(struct table *table)
{
    if (!katago_is_current(&table->schema))
        return;
    const struct row_layout layout = layout_of(table);
    struct katago_board board = {0};
    struct go_findings findings = {0};
    for (size_t i = 0; i < table->count; i++) {
        const struct katago_row row = row_of(&layout, i);
        katago_check(&row, &board, &findings);
        go_report(table, i, (struct go_grid){layout.side, false}, &findings);
    }
}

static bool version(const struct table *table, size_t index, unsigned *found)
{
    if (size_of(&table->schema, TARGETS, 0) <= KATAGO_VERSION)
        return false;
    const float stored = go_float_at(table_numbers(table, names[TARGETS], index), KATAGO_VERSION);
    const bool is_known = stored >= 0 && stored <= KATAGO_LATEST_VERSION;
    *found = is_known ? (unsigned)stored : 0;
    return is_known;
}

static bool game_id(const struct table *table, size_t index, uint64_t id[2])
{
    return katago_game_id(table_numbers(table, names[TARGETS], index), id);
}

static void show_position(const struct katago_row *row, json_t **values, struct buffer *picture)
{
    const int side = row->side;
    const struct go_grid grid = {side, false};
    struct go_plane planes[KATAGO_LAST_MOVE + 1];
    for (size_t i = 0; i < COUNT_OF(planes); i++)
        go_unpack(side, row->planes + i * go_packed_size(side), &planes[i]);
    int width, height;
    katago_measure(&planes[KATAGO_BOARD], &width, &height);
    json_put(values, "width", json_integer(width));
    json_put(values, "height", json_integer(height));
    go_show_position(grid,
                     &(struct go_position){.side = side,
                                           .board = &planes[KATAGO_BOARD],
                                           .own = &planes[KATAGO_OWN],
                                           .opponent = &planes[KATAGO_OPPONENT]},
                     values, picture);
    const int last = katago_input(row, KATAGO_LAST_PASS) == 1
                         ? side * side
                         : go_first(side, &planes[KATAGO_LAST_MOVE]);
    if (last != GO_NO_POINT)
        json_put(values, "last_move", go_point_to_json(grid, last));
}

static bool show(const struct table *table, size_t index, json_t **values, struct buffer *picture)
{
    static const struct {
        const char *name;
        enum katago_target column;
    } shown[] = {{"win", KATAGO_WIN},     {"loss", KATAGO_LOSS}, {"no_result", KATAGO_NO_RESULT},
                 {"score", KATAGO_SCORE}, {"komi", KATAGO_KOMI}, {"ply", KATAGO_TURN}};
    if (!katago_is_current(&table->schema))
        return false;
    const struct row_layout layout = layout_of(table);
    const struct katago_row row = row_of(&layout, index);
    show_position(&row, values, picture);

    const int moves = row.side * row.side + 1;
    json_int_t sum = 0;
    for (int move = 0; move < moves; move++)
        sum += katago_entry(row.policies, move);
    json_put(values, "policy",
             go_policy_to_json((struct go_grid){row.side, false},
                               (struct numbers){DTYPE_I16, row.policies, (size_t)moves}));
    json_put(values, "policy_sum", json_integer(sum));
    const struct numbers targets = {DTYPE_F32, row.targets, row.target_count};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_put(values, shown[i].name, number_to_json(targets, shown[i].column));
    uint64_t id[2];
    if (game_id(table, index, id))
        json_put(values, "game_id", json_sprintf("%016" PRIX64 "%016" PRIX64, id[1], id[0]));
    return true;
}

static uint64_t board_side(const struct schema *schema)
{
    return size_of(schema, VALUES, 1);
}

const struct known_schema katago_known_schema = {
    .name = "katago",
    .inputs = WORDS("binaryInputNCHWPacked", "globalInputNC", KATAGO_METADATA_ARRAY),
    .policy = "policyTargetsNCMove",
    .fits = fits,
    .check_whole = check_table,
    .show = show,
    .version = version,
    .game_id = game_id,
    .board_side = board_side,
};
