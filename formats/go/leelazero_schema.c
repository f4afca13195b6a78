/* Leela Zero's fields: their rules, and how a record is shown. */
#include "formats/go/leelazero.h"

static const struct go_grid grid = {LEELA_SIDE, true};

const struct known_field leela_fields[LEELA_FIELDS] = {
    [LEELA_FIELD_PLANES] = {"planes", DTYPE_U8, false, {2, {LEELA_PLANES, LEELA_PLANE_SIZE}}},
    [LEELA_FIELD_POLICY] = {"policy", DTYPE_F32, false, {1, {LEELA_MOVES}}},
    [LEELA_FIELD_TURN] = {"turn", DTYPE_U8, false, {0}},
    [LEELA_FIELD_RESULT] = {"result", DTYPE_I8, false, {0}},
};

static bool fits(const struct schema *schema, struct error *problem)
{
    return schema_has_only(schema, leela_fields, LEELA_FIELDS, problem);
}

static struct leela_record record_of(const struct table *table, size_t index)
{
    const uint8_t *at[LEELA_FIELDS];
    for (size_t i = 0; i < LEELA_FIELDS; i++)
        at[i] = table_numbers(table, leela_fields[i].name, index);
    return (struct leela_record){.planes = at[LEELA_FIELD_PLANES],
                                 .policy = at[LEELA_FIELD_POLICY],
                                 .turn = *at[LEELA_FIELD_TURN],
                                 .result = (int8_t)*at[LEELA_FIELD_RESULT]};
}

static void check_table(struct table *table)
{
    struct go_findings findings = {0};
    for (size_t i = 0; i < table->count; i++) {
        if (table->faults[i] & ARRAY_UNDECODABLE)
            continue;
        const struct leela_record record = record_of(table, i);
        leela_check(&record, &findings);
        go_report(table, i, grid, &findings);
        if (table->format == &leelazero_format)
            leela_cut_game(table, i, &record);
    }
}

static struct leela_record record_in(struct leela_slot slot)
{
    return (struct leela_record){.planes = slot.planes,
                                 .policy = slot.policy,
                                 .turn = *slot.turn,
                                 .result = (int8_t)*slot.result};
}

static bool has_bad_stones(const struct leela_record *record)
{
    struct go_findings findings = {0};
    leela_check(record, &findings);
    return findings.kinds >> GO_STONES_OVERLAP & 1 || findings.kinds >> GO_NO_LIBERTY & 1;
}

void check_leela_sequence(struct table *table, size_t index, struct leela_slot before,
                          struct leela_slot slot)
{
    static const char *const words[] = {
        [LEELA_REPEATS] = "it has the same position and history as the record before",
        [LEELA_SKIPS] = "plies are missing between the record before and this one",
        [LEELA_OTHER_HISTORY] = "only part of its history is that of the record before",
        [LEELA_SAME_TURN] = "it follows the record before, and has the same side to move",
        [LEELA_SAME_RESULT] = "it follows the record before, and both sides have the same result",
    };
    const struct leela_record earlier = record_in(before), record = record_in(slot);
    const enum leela_relation relation = leela_relation(&earlier, &record);
    /* Impossible stones get their own finding, which also explains the broken sequence. */
    if (relation > LEELA_FOLLOWS && !has_bad_stones(&earlier) && !has_bad_stones(&record))
        table_fault(table, index, FAULT_GAME_SEQUENCE, "%s", words[relation]);
}

static bool show(const struct table *table, size_t index, json_t **values, struct buffer *picture)
{
    const struct leela_record record = record_of(table, index);
    struct go_plane board, own, opponent;
    go_rectangle(LEELA_SIDE, LEELA_SIDE, LEELA_SIDE, &board);
    go_unpack(LEELA_SIDE, record.planes, &own);
    go_unpack(LEELA_SIDE, record.planes + LEELA_PLANES_SIZE / 2, &opponent);
    json_put(values, "turn",
             json_string(record.turn == 0   ? "Black"
                         : record.turn == 1 ? "White"
                                            : "invalid"));
    go_show_position(grid,
                     &(struct go_position){
                         .side = LEELA_SIDE, .board = &board, .own = &own, .opponent = &opponent},
                     values, picture);
    json_put(values, "policy",
             go_policy_to_json(grid, (struct numbers){DTYPE_F32, record.policy, LEELA_MOVES}));
    json_put(values, "result",
             json_string(record.result == 1    ? "win"
                         : record.result == -1 ? "loss"
                                               : "invalid"));
    return true;
}

static bool starts_game(const struct table *table, size_t index)
{
    return all_zero(table_numbers(table, "planes", index), LEELA_PLANES_SIZE);
}

const struct known_schema leelazero_known_schema = {
    .name = "leelazero",
    .starts_game = starts_game,
    .inputs = (const char *const[]){"planes", "turn", NULL},
    .policy = "policy",
    .fits = fits,
    .check_whole = check_table,
    .show = show,
};
