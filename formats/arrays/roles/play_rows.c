#include "formats/arrays/roles/play_rows.h"

enum {
    OUTCOMES_IN_WDL = 3,
};

bool play_rows_begin(struct play_rows *rows, const struct checker *checker)
{
    const struct schema *schema = &checker->table->schema;
    bool has_any = false;
    *rows = (struct play_rows){0};
    for (size_t i = field_count(schema); i-- > 0;) {
        const enum play_role role = field_at(schema, i)->play_role;
        const struct checked_field **kept = &rows->fields[role];
        if (role && (!*kept || field_size(field_at(schema, i)) > field_size((*kept)->field)))
            *kept = &checker->fields[i];
        has_any |= role != NO_PLAY_ROLE;
    }
    return has_any;
}

static bool starts_with(const struct shape *shape, const struct shape *start)
{
    return shape->rank >= start->rank &&
           memcmp(shape->dims, start->dims, start->rank * sizeof *shape->dims) == 0;
}

/* A policy of several dimensions is one position's, unless the action or the value shows that its
 * first dimensions count positions. */
static size_t count_positions(const struct value *values, const struct shape *moves)
{
    const struct value *single =
        values[PLAY_ACTION].numbers.bytes ? &values[PLAY_ACTION] : &values[PLAY_VALUE];
    struct shape batch = single->shape;
    while (batch.rank > 0 && (batch.rank >= moves->rank || !starts_with(moves, &batch)))
        batch.rank--;
    const bool may_be_wdl = single == &values[PLAY_VALUE] &&
                            single->numbers.count == OUTCOMES_IN_WDL && moves->rank == 2 &&
                            moves->dims[1] == OUTCOMES_IN_WDL;
    const bool fits_position =
        !values[PLAY_POSITION].numbers.bytes || starts_with(&values[PLAY_POSITION].shape, &batch);
    return fits_position && !may_be_wdl ? max_u64(shape_elements(&batch), 1) : 1;
}

static double *as_doubles(struct checker *checker, enum play_role role, struct numbers numbers)
{
    double *doubles = buffer_reuse(&checker->play_numbers[role], numbers.count * sizeof *doubles);
    checker->table->arena.failed |= !doubles;
    if (doubles)
        numeric_to_doubles(numbers, doubles);
    return doubles;
}

static const float *as_floats(struct checker *checker, struct numbers numbers)
{
    if (numbers.dtype == DTYPE_F32 && (uintptr_t)numbers.bytes % sizeof(float) == 0)
        return (const float *)numbers.bytes;
    float *floats =
        buffer_reuse(&checker->play_numbers[PLAY_POLICY], numbers.count * sizeof *floats);
    checker->table->arena.failed |= !floats;
    if (!floats)
        return NULL;
    /* The cast stops at a number that is too large for a float. */
    for (size_t at = numeric_cast(checker->compute, numbers, 1, DTYPE_F32, (uint8_t *)floats);
         at < numbers.count; at++)
        floats[at] = (float)fmax(fmin(numeric_value(numbers, at), 1e30), -1e30);
    return floats;
}

static const uint8_t *as_mask(struct checker *checker, struct numbers numbers)
{
    if (numbers.dtype == DTYPE_BOOL || numbers.dtype == DTYPE_U8 || numbers.dtype == DTYPE_I8)
        return numbers.bytes;
    uint8_t *bytes = buffer_reuse(&checker->play_numbers[PLAY_LEGAL_MOVES], numbers.count);
    checker->table->arena.failed |= !bytes;
    if (!bytes)
        return NULL;
    for (size_t at = numeric_cast(checker->compute, numbers, 1, DTYPE_U8, bytes);
         at < numbers.count; at++) {
        const double number = numeric_value(numbers, at);
        bytes[at] = number == 0 ? 0 : number == 1 ? 1 : UINT8_MAX;
    }
    return bytes;
}

/* Dense fields are read for all records at once. */
static struct numbers of_all(const struct play_rows *rows, const struct value *value)
{
    return (struct numbers){value->numbers.dtype, value->numbers.bytes,
                            rows->records * value->numbers.count};
}

static void read_moves(struct play_rows *rows, struct checker *checker, const struct value *values)
{
    const struct value *policy = &values[PLAY_POLICY], *mask = &values[PLAY_LEGAL_MOVES],
                       *action = &values[PLAY_ACTION];
    const struct value *widest = policy->numbers.bytes ? policy : mask;
    rows->positions = count_positions(values, &widest->shape);
    rows->moves = widest->numbers.count / rows->positions;
    if (policy->numbers.bytes && rows->moves > 1) {
        const size_t count = rows->records * rows->positions;
        double *sums = buffer_reuse(&checker->play_numbers[PLAY_POSITION], count * sizeof *sums);
        checker->table->arena.failed |= !sums;
        if (sums)
            numeric_row_sums(checker->compute, of_all(rows, policy), rows->moves, sums);
        rows->sums = sums;
        rows->policies = as_floats(checker, of_all(rows, policy));
    }
    if (mask->numbers.bytes && mask->numbers.count == widest->numbers.count && rows->moves > 1)
        rows->masks = as_mask(checker, of_all(rows, mask));
    if (action->numbers.bytes && action->numbers.count == rows->positions && rows->moves > 1)
        rows->actions = as_doubles(checker, PLAY_ACTION, of_all(rows, action));
}

bool play_rows_next(struct play_rows *rows, struct checker *checker)
{
    const struct table *table = checker->table;
    struct value values[PLAY_ROLES] = {0};
    bool is_dense = true;
    rows->first += rows->records;
    if (rows->first >= table->count)
        return false;
    for (enum play_role role = PLAY_POSITION; role < PLAY_GAME; role++) {
        const struct checked_field *checked = rows->fields[role];
        if (checked && (checked->field->form == FORM_TEXT ||
                        !stored_value(checked->field, checked->column, rows->first, &values[role])))
            values[role] = (struct value){0};
        is_dense &= !checked || checked->field->form == FORM_DENSE || role == PLAY_POSITION;
    }
    rows->records = is_dense ? table->count : 1;
    rows->policies = NULL;
    rows->masks = NULL;
    rows->actions = rows->values = NULL;
    read_moves(rows, checker, values);
    rows->values_per_record = values[PLAY_VALUE].numbers.count;
    if (rows->values_per_record > 0 && values[PLAY_VALUE].numbers.bytes)
        rows->values = as_doubles(checker, PLAY_VALUE, of_all(rows, &values[PLAY_VALUE]));
    return !table->arena.failed;
}
