/* The rules about a record's numbers. A dense column is summarised first, and its records are
 * looked at one by one only for the rules that the summary cannot rule out. */
#include <math.h>
#include <stdio.h>

#include "formats/arrays/roles/checks.h"

#define SUM_TOLERANCE 1e-3
#define NARROW_SUM_TOLERANCE 1e-2 /* For floats of 16 bits or fewer. */

struct element_name {
    char text[2 * NAME_SIZE + sizeof(struct shape_text)];
};

static struct element_name name_element(const struct checker *checker,
                                        const struct checked_field *checked,
                                        const struct value *value, size_t element)
{
    const json_t *columns =
        checked->field->role == ROLE_DATA ? checker->table->schema.columns : NULL;
    const char *column = json_string_value(json_array_get(columns, element));
    struct element_name name;
    if (column)
        snprintf(name.text, sizeof name.text, "column \"%.200s\"", column);
    else
        snprintf(name.text, sizeof name.text, "\"%s\"%s%s", checked->field->name,
                 value->shape.rank ? " at element " : "",
                 shape_index_text(&value->shape, element).text);
    return name;
}

static void check_finite(struct checker *checker, const struct checked_field *checked, size_t index,
                         const struct value *value)
{
    const struct numbers numbers = value->numbers;
    size_t at = numeric_find_non_finite(numbers);
    /* Logits mark an illegal move with -Inf. In other policies it is a negative share. */
    while (checked->field->play_role == PLAY_POLICY && at < numbers.count &&
           (isfinite(numeric_value(numbers, at)) || numeric_value(numbers, at) == -INFINITY))
        at++;
    /* A blank cell is read as NaN and already has a finding, so only infinities count here. */
    if (checker->table->faults[index] & FAULT_BIT(FAULT_BLANK_CELL)) {
        while (at < numbers.count && !isinf(numeric_value(numbers, at)))
            at++;
    }
    if (at == numbers.count)
        return;
    const double number = numeric_value(numbers, at);
    table_fault(checker->table, index, FAULT_NON_FINITE, "%s is %s",
                name_element(checker, checked, value, at).text,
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

/* Widens the expected range to its bounds as `dtype` rounds them. As a float32, 0.1 is a little
 * more than 0.1, and must still be inside 0..0.1. */
static struct bounds range_for(const struct checker *checker, const struct checked_field *checked,
                               enum dtype dtype)
{
    const struct bounds range = checked->expected->range;
    return (struct bounds){fmin(range.low, rounded_to(checker->compute, dtype, range.low)),
                           fmax(range.high, rounded_to(checker->compute, dtype, range.high))};
}

static void check_range(struct checker *checker, const struct checked_field *checked, size_t index,
                        const struct value *value, struct bounds range)
{
    const size_t at = numeric_find_outside(value->numbers, range);
    if (at < value->numbers.count)
        table_fault(checker->table, index, FAULT_VALUE_RANGE, "%s is %.9g, outside %g..%g",
                    name_element(checker, checked, value, at).text,
                    numeric_value(value->numbers, at), checked->expected->range.low,
                    checked->expected->range.high);
}

static void check_allowed(struct checker *checker, const struct checked_field *checked,
                          size_t index, const struct value *value)
{
    const struct expectation *expected = checked->expected;
    double allowed[MAX_ALLOWED_VALUES];
    for (size_t i = 0; i < expected->value_count; i++)
        allowed[i] = rounded_to(checker->compute, value->numbers.dtype, expected->values[i]);
    for (size_t at = 0; at < value->numbers.count; at++) {
        const double number = numeric_value(value->numbers, at);
        bool is_allowed = !isfinite(number);
        for (size_t i = 0; i < expected->value_count; i++)
            is_allowed |= number == allowed[i];
        if (!is_allowed) {
            table_fault(checker->table, index, FAULT_VALUE_RANGE,
                        "%s is %.9g, which is none of the values that --expect lists",
                        name_element(checker, checked, value, at).text, number);
            return;
        }
    }
}

/* Returns how many numbers each sum has. */
static size_t summed_width(const struct checked_field *checked, const struct value *value)
{
    return checked->expected->sums_last_axis && value->shape.rank
               ? value->shape.dims[value->shape.rank - 1]
               : value->numbers.count;
}

static void check_sum(struct checker *checker, const struct checked_field *checked, size_t index,
                      const struct value *value, size_t first, double sum)
{
    const struct expectation *expected = checked->expected;
    const enum dtype dtype = value->numbers.dtype;
    const double relative_tolerance = !dtype_is_float(dtype)   ? 0
                                      : dtype_size(dtype) <= 2 ? NARROW_SUM_TOLERANCE
                                                               : SUM_TOLERANCE;
    const double tolerance = expected->has_tolerance
                                 ? expected->tolerance
                                 : relative_tolerance * fmax(1, fabs(expected->sum));
    if (fabs(sum - expected->sum) <= tolerance ||
        (!isfinite(sum) && numeric_find_non_finite(value->numbers) < value->numbers.count))
        return;
    const bool is_part = summed_width(checked, value) < value->numbers.count;
    table_fault(
        checker->table, index, FAULT_VALUE_SUM, "\"%s\"%s%s adds up to %.7g, not to %g within %g",
        checked->field->name, is_part ? " from element " : "",
        is_part ? shape_index_text(&value->shape, first).text : "", sum, expected->sum, tolerance);
}

static void check_constant(struct checker *checker, size_t index, const struct value *value,
                           const struct geometry *geometry)
{
    const size_t element = dtype_size(value->numbers.dtype);
    const size_t planes = geometry->channels_first ? geometry->channels : 1;
    const size_t plane_size = value->numbers.count / planes * element;
    const size_t pixel_size = geometry->channels / planes * element;
    for (size_t i = 0; i < planes; i++) {
        const uint8_t *plane = value->numbers.bytes + i * plane_size;
        if (memcmp(plane, plane + pixel_size, plane_size - pixel_size) != 0)
            return;
    }
    if (isfinite(numeric_value(value->numbers, 0)))
        table_fault(checker->table, index, FAULT_CONSTANT, "every pixel is %s%g",
                    geometry->channels > 1 ? "the same; its first channel is " : "",
                    numeric_value(value->numbers, 0));
}

/* The user may leave the channels out of an image's shape. For an image file, they may also come
 * first or last. */
static bool has_expected_shape(const struct field *field, const struct shape *shape,
                               const struct shape *expected)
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

/* Returns the shape from --expect or --shape that `shape` does not match, or NULL. */
static const struct shape *unmet_shape(const struct checker *checker,
                                       const struct checked_field *checked,
                                       const struct shape *shape)
{
    const struct array_options *options = checker->table->dataset->options;
    if (checked->expected->has_shape &&
        !has_expected_shape(checked->field, shape, &checked->expected->shape))
        return &checked->expected->shape;
    const bool option_applies = options->has_shape && checked->field->role == ROLE_DATA;
    return option_applies && !has_expected_shape(checked->field, shape, &options->shape)
               ? &options->shape
               : NULL;
}

void check_shape(struct checker *checker, const struct checked_field *checked, size_t index,
                 const struct shape *shape)
{
    const struct shape *unmet = unmet_shape(checker, checked, shape);
    if (unmet)
        table_fault(checker->table, index, FAULT_SHAPE, "\"%s\" has the shape %s, not %s",
                    checked->field->name, shape_text(shape).text, shape_text(unmet).text);
}

void check_value(struct checker *checker, const struct checked_field *checked, size_t index,
                 const struct value *value)
{
    if (!checked->field->allows_nan)
        check_finite(checker, checked, index, value);
    if (checked->expected->has_range)
        check_range(checker, checked, index, value,
                    range_for(checker, checked, value->numbers.dtype));
    if (checked->expected->value_count)
        check_allowed(checker, checked, index, value);
    const size_t width = summed_width(checked, value);
    for (size_t first = 0; checked->expected->has_sum && first < max_u64(value->numbers.count, 1);
         first += max_u64(width, 1)) {
        const enum dtype dtype = value->numbers.dtype;
        double sum = 0;
        if (value->numbers.count > 0)
            numeric_row_sums(
                checker->compute,
                (struct numbers){dtype, value->numbers.bytes + first * dtype_size(dtype), width},
                width, &sum);
        check_sum(checker, checked, index, value, first, sum);
    }
    const struct geometry geometry = shape_geometry(&value->shape);
    if (checked->field->form == FORM_LIST && field_is_picture(checked->field) &&
        geometry.is_picture)
        check_constant(checker, index, value, &geometry);
}

static bool summary_exceeds(const struct summary *summary, struct bounds range)
{
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
        const struct moments *channel = &summary->channels[i];
        if (channel->count && (channel->min < range.low || channel->max > range.high))
            return true;
    }
    return false;
}

void check_column(struct checker *checker, struct checked_field *checked)
{
    struct table *table = checker->table;
    const struct field *field = checked->field;
    struct value value = dense_value(field, checked->column, 0);
    const size_t width = value.numbers.count;
    const struct numbers all = {field->dtype, checked->column->values, table->count * width};
    checked->summary =
        numeric_summarize(checker->compute, all, field_channels(field, &field->shape));

    const struct bounds range = range_for(checker, checked, field->dtype);
    const struct geometry geometry = shape_geometry(&field->shape);
    const bool has_non_finite = checked->summary.non_finite > 0 && !field->allows_nan;
    const bool may_leave_range =
        checked->expected->has_range && summary_exceeds(&checked->summary, range);
    const bool has_wrong_shape = unmet_shape(checker, checked, &field->shape) != NULL;
    const bool is_picture = field_is_picture(field);
    const size_t summed = summed_width(checked, &value);
    const size_t parts = width ? width / summed : 1;
    const bool lists_values = checked->expected->value_count > 0;
    double *sums = checked->expected->has_sum
                       ? arena_zeros(&table->arena, table->count * parts * sizeof *sums)
                       : NULL;
    if (sums && width > 0)
        numeric_row_sums(checker->compute, all, summed, sums);

    for (size_t i = 0; (has_non_finite || may_leave_range || has_wrong_shape || is_picture ||
                        sums || lists_values) &&
                       i < table->count;
         i++) {
        const fault_set known = table->faults[i];
        value.numbers.bytes = all.bytes + i * width * dtype_size(field->dtype);
        if (has_non_finite && !(known & ARRAY_UNDECODABLE))
            check_finite(checker, checked, i, &value);
        if (known & PLACEHOLDER_FAULTS)
            continue;
        if (has_wrong_shape)
            check_shape(checker, checked, i, &field->shape);
        if (may_leave_range)
            check_range(checker, checked, i, &value, range);
        if (lists_values)
            check_allowed(checker, checked, i, &value);
        for (size_t part = 0; sums && part < parts; part++)
            check_sum(checker, checked, i, &value, part * summed, sums[i * parts + part]);
        if (is_picture)
            check_constant(checker, i, &value, &geometry);
    }
}
