/* The rules on a record's numbers. A column's summary screens it, so that sound records are not
 * looked at one by one. */
#include <math.h>
#include <stdio.h>

#include "formats/arrays/table_check.h"

#define SUM_TOLERANCE 1e-3
#define NARROW_SUM_TOLERANCE 1e-2

struct channels channels_of(const struct field *field, const struct shape *shape)
{
    const bool is_picture = field->role == ROLE_DATA || field->form == FORM_IMAGE;
    return is_picture ? shape_channels(shape) : (struct channels){1, 1};
}

struct element_name {
    char text[2 * NAME_SIZE + sizeof(struct shape_text)];
};

static struct element_name name_element(const struct table_check *table_check,
                                        const struct field_state *field_state,
                                        const struct value *value, size_t element)
{
    const json_t *columns =
        field_state->field->role == ROLE_DATA ? table_check->table->schema.columns : NULL;
    const char *column = json_string_value(json_array_get(columns, element));
    struct element_name name;
    if (column)
        snprintf(name.text, sizeof name.text, "column \"%.200s\"", column);
    else
        snprintf(name.text, sizeof name.text, "\"%s\"%s%s", field_state->field->name,
                 value->shape.rank ? " at element " : "",
                 shape_index_text(&value->shape, element).text);
    return name;
}

static void check_finite(struct table_check *table_check, const struct field_state *field_state,
                         size_t index, const struct value *value)
{
    const struct numbers numbers = value->numbers;
    size_t at = numeric_find_non_finite(numbers);
    /* A blank cell is a NaN that has its finding already. */
    if (table_check->table->faults[index] & FAULT_BIT(FAULT_BLANK_CELL)) {
        while (at < numbers.count && !isinf(numeric_value(numbers, at)))
            at++;
    }
    if (at == numbers.count)
        return;
    const double number = numeric_value(numbers, at);
    table_fault(table_check->table, index, FAULT_NON_FINITE, "%s is %s",
                name_element(table_check, field_state, value, at).text,
                isnan(number) ? "NaN"
                : number > 0  ? "+Inf"
                              : "-Inf");
}

static double rounded_to(const struct compute *compute, enum dtype dtype, double number)
{
    uint8_t bytes[sizeof number];
    const struct numbers exact = {DTYPE_F64, (const uint8_t *)&number, 1};
    return dtype_is_float(dtype) && isfinite(number) &&
                   numeric_cast(compute, exact, 1, dtype, bytes) == 1
               ? numeric_value((struct numbers){dtype, bytes, 1}, 0)
               : number;
}

/* 0.1 as a float32 is a little more than 0.1, and still inside 0..0.1. */
static struct bounds range_for(const struct table_check *table_check,
                               const struct field_state *field_state, enum dtype dtype)
{
    const struct bounds range = field_state->expected->range;
    return (struct bounds){fmin(range.low, rounded_to(table_check->compute, dtype, range.low)),
                           fmax(range.high, rounded_to(table_check->compute, dtype, range.high))};
}

static void check_range(struct table_check *table_check, const struct field_state *field_state,
                        size_t index, const struct value *value, struct bounds range)
{
    const size_t at = numeric_find_outside(value->numbers, range);
    if (at < value->numbers.count)
        table_fault(table_check->table, index, FAULT_VALUE_RANGE, "%s is %.9g, outside %g..%g",
                    name_element(table_check, field_state, value, at).text,
                    numeric_value(value->numbers, at), field_state->expected->range.low,
                    field_state->expected->range.high);
}

static void check_sum(struct table_check *table_check, const struct field_state *field_state,
                      size_t index, const struct value *value, double sum)
{
    const struct expectation *expected = field_state->expected;
    const enum dtype dtype = value->numbers.dtype;
    const double share = !dtype_is_float(dtype)   ? 0
                         : dtype_size(dtype) <= 2 ? NARROW_SUM_TOLERANCE
                                                  : SUM_TOLERANCE;
    const double tolerance =
        expected->has_tolerance ? expected->tolerance : share * fmax(1, fabs(expected->sum));
    if (fabs(sum - expected->sum) <= tolerance ||
        (!isfinite(sum) && numeric_find_non_finite(value->numbers) < value->numbers.count))
        return;
    table_fault(table_check->table, index, FAULT_VALUE_SUM,
                "\"%s\" adds up to %.7g, not to %g within %g", field_state->field->name, sum,
                expected->sum, tolerance);
}

static bool repeats(const uint8_t *bytes, size_t size, size_t period)
{
    return memcmp(bytes, bytes + period, size - period) == 0;
}

static void check_constant(struct table_check *table_check, size_t index, const struct value *value,
                           const struct geometry *geometry)
{
    const size_t element = dtype_size(value->numbers.dtype);
    const size_t planes = geometry->channels_first ? geometry->channels : 1;
    const size_t plane_size = value->numbers.count / planes * element;
    for (size_t i = 0; i < planes; i++) {
        if (!repeats(value->numbers.bytes + i * plane_size, plane_size,
                     geometry->channels / planes * element))
            return;
    }
    if (isfinite(numeric_value(value->numbers, 0)))
        table_fault(table_check->table, index, FAULT_CONSTANT, "every pixel is %s%g",
                    geometry->channels > 1 ? "the same; its first channel is " : "",
                    numeric_value(value->numbers, 0));
}

/* A picture's shape may be given without its channels, and an image file's in either layout. */
static bool fits(const struct field *field, const struct shape *shape, const struct shape *expected)
{
    const struct geometry geometry = shape_geometry(shape);
    const struct shape plane = {2, {geometry.height, geometry.width}};
    const struct shape planar = {3, {geometry.channels, geometry.height, geometry.width}};
    if (shape_fits(shape, expected))
        return true;
    if (field->form == FORM_IMAGE)
        return shape_fits(&plane, expected) || shape_fits(&planar, expected);
    return field_is_picture(field) && expected->rank == 2 && shape_fits(&plane, expected);
}

/* Returns the shape that it fails to have, or NULL. */
static const struct shape *unmet_shape(const struct table_check *table_check,
                                       const struct field_state *field_state,
                                       const struct shape *shape)
{
    const struct array_options *options = table_check->table->dataset->options;
    if (field_state->expected->has_shape &&
        !fits(field_state->field, shape, &field_state->expected->shape))
        return &field_state->expected->shape;
    const bool is_meant = options->has_shape && field_state->field->role == ROLE_DATA;
    return is_meant && !fits(field_state->field, shape, &options->shape) ? &options->shape : NULL;
}

void check_shape(struct table_check *table_check, const struct field_state *field_state,
                 size_t index, const struct shape *shape)
{
    const struct shape *unmet = unmet_shape(table_check, field_state, shape);
    if (unmet)
        table_fault(table_check->table, index, FAULT_SHAPE, "\"%s\" has the shape %s, not %s",
                    field_state->field->name, shape_text(shape).text, shape_text(unmet).text);
}

void check_value(struct table_check *table_check, const struct field_state *field_state,
                 size_t index, const struct value *value)
{
    if (!field_state->field->allows_nan)
        check_finite(table_check, field_state, index, value);
    if (field_state->expected->has_range)
        check_range(table_check, field_state, index, value,
                    range_for(table_check, field_state, value->numbers.dtype));
    if (field_state->expected->has_sum) {
        double sum = 0;
        if (value->numbers.count > 0)
            numeric_row_sums(table_check->compute, value->numbers, value->numbers.count, &sum);
        check_sum(table_check, field_state, index, value, sum);
    }
    const struct geometry geometry = shape_geometry(&value->shape);
    if (field_state->field->form == FORM_LIST && field_is_picture(field_state->field) &&
        geometry.is_picture)
        check_constant(table_check, index, value, &geometry);
}

static bool may_leave(const struct summary *summary, struct bounds range)
{
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
        const struct moments *channel = &summary->channels[i];
        if (channel->count && (channel->min < range.low || channel->max > range.high))
            return true;
    }
    return false;
}

void check_column(struct table_check *table_check, struct field_state *field_state)
{
    struct table *table = table_check->table;
    const struct field *field = field_state->field;
    struct value value = dense_value(field_state, 0);
    const size_t width = value.numbers.count;
    const struct numbers all = {field->dtype, field_state->column->values, table->count * width};
    field_state->summary =
        numeric_summarize(table_check->compute, all, channels_of(field, &field->shape));

    const struct bounds range = range_for(table_check, field_state, field->dtype);
    const struct geometry geometry = shape_geometry(&field->shape);
    const bool of_finite = field_state->summary.non_finite > 0 && !field->allows_nan;
    const bool of_range =
        field_state->expected->has_range && may_leave(&field_state->summary, range);
    const bool of_shape = unmet_shape(table_check, field_state, &field->shape) != NULL;
    const bool of_constant = field_is_picture(field);
    double *sums = field_state->expected->has_sum
                       ? arena_zeros(&table->arena, table->count * sizeof *sums)
                       : NULL;
    if (sums && width > 0)
        numeric_row_sums(table_check->compute, all, width, sums);

    for (size_t i = 0;
         (of_finite || of_range || of_shape || of_constant || sums) && i < table->count; i++) {
        const fault_set known = table->faults[i];
        value.numbers.bytes = all.bytes + i * width * dtype_size(field->dtype);
        if (of_finite && !(known & MEANINGLESS))
            check_finite(table_check, field_state, i, &value);
        if (known & HOLLOW)
            continue;
        if (of_shape)
            check_shape(table_check, field_state, i, &field->shape);
        if (of_range)
            check_range(table_check, field_state, i, &value, range);
        if (sums)
            check_sum(table_check, field_state, i, &value, sums[i]);
        if (of_constant)
            check_constant(table_check, i, &value, &geometry);
    }
}
