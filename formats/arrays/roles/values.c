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

static struct element_name name_element(const struct inspection *inspection,
                                        const struct chore *chore, const struct value *value,
                                        size_t element)
{
    const json_t *columns =
        chore->field->role == ROLE_DATA ? inspection->table->schema.columns : NULL;
    const char *column = json_string_value(json_array_get(columns, element));
    struct element_name name;
    if (column)
        snprintf(name.text, sizeof name.text, "column \"%.200s\"", column);
    else
        snprintf(name.text, sizeof name.text, "\"%s\"%s%s", chore->field->name,
                 value->shape.rank ? " at element " : "",
                 shape_index_text(&value->shape, element).text);
    return name;
}

static void judge_finite(struct inspection *inspection, const struct chore *chore, size_t index,
                         const struct value *value)
{
    const struct numbers numbers = value->numbers;
    size_t at = numeric_find_non_finite(numbers);
    /* A blank cell is a NaN that has its finding already. */
    if (inspection->table->faults[index] & FAULT_BIT(FAULT_BLANK_CELL)) {
        while (at < numbers.count && !isinf(numeric_value(numbers, at)))
            at++;
    }
    if (at == numbers.count)
        return;
    const double number = numeric_value(numbers, at);
    table_fault(inspection->table, index, FAULT_NON_FINITE, "%s is %s",
                name_element(inspection, chore, value, at).text,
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
static struct bounds range_for(const struct inspection *inspection, const struct chore *chore,
                               enum dtype dtype)
{
    const struct bounds range = chore->expected->range;
    return (struct bounds){fmin(range.low, rounded_to(inspection->compute, dtype, range.low)),
                           fmax(range.high, rounded_to(inspection->compute, dtype, range.high))};
}

static void judge_range(struct inspection *inspection, const struct chore *chore, size_t index,
                        const struct value *value, struct bounds range)
{
    const size_t at = numeric_find_outside(value->numbers, range);
    if (at < value->numbers.count)
        table_fault(inspection->table, index, FAULT_VALUE_RANGE, "%s is %.9g, outside %g..%g",
                    name_element(inspection, chore, value, at).text,
                    numeric_value(value->numbers, at), chore->expected->range.low,
                    chore->expected->range.high);
}

static void judge_sum(struct inspection *inspection, const struct chore *chore, size_t index,
                      const struct value *value, double sum)
{
    const struct expectation *expected = chore->expected;
    const enum dtype dtype = value->numbers.dtype;
    const double share = !dtype_is_float(dtype)   ? 0
                         : dtype_size(dtype) <= 2 ? NARROW_SUM_TOLERANCE
                                                  : SUM_TOLERANCE;
    const double tolerance =
        expected->has_tolerance ? expected->tolerance : share * fmax(1, fabs(expected->sum));
    if (fabs(sum - expected->sum) <= tolerance ||
        (!isfinite(sum) && numeric_find_non_finite(value->numbers) < value->numbers.count))
        return;
    table_fault(inspection->table, index, FAULT_VALUE_SUM,
                "\"%s\" adds up to %.7g, not to %g within %g", chore->field->name, sum,
                expected->sum, tolerance);
}

static bool repeats(const uint8_t *bytes, size_t size, size_t period)
{
    return memcmp(bytes, bytes + period, size - period) == 0;
}

static void judge_constant(struct inspection *inspection, size_t index, const struct value *value,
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
        table_fault(inspection->table, index, FAULT_CONSTANT, "every pixel is %s%g",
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
static const struct shape *unmet_shape(const struct inspection *inspection,
                                       const struct chore *chore, const struct shape *shape)
{
    const struct array_options *options = inspection->table->dataset->options;
    if (chore->expected->has_shape && !fits(chore->field, shape, &chore->expected->shape))
        return &chore->expected->shape;
    const bool is_meant = options->has_shape && chore->field->role == ROLE_DATA;
    return is_meant && !fits(chore->field, shape, &options->shape) ? &options->shape : NULL;
}

void judge_shape(struct inspection *inspection, const struct chore *chore, size_t index,
                 const struct shape *shape)
{
    const struct shape *unmet = unmet_shape(inspection, chore, shape);
    if (unmet)
        table_fault(inspection->table, index, FAULT_SHAPE, "\"%s\" has the shape %s, not %s",
                    chore->field->name, shape_text(shape).text, shape_text(unmet).text);
}

void judge_value(struct inspection *inspection, const struct chore *chore, size_t index,
                 const struct value *value)
{
    if (!chore->field->allows_nan)
        judge_finite(inspection, chore, index, value);
    if (chore->expected->has_range)
        judge_range(inspection, chore, index, value,
                    range_for(inspection, chore, value->numbers.dtype));
    if (chore->expected->has_sum) {
        double sum = 0;
        if (value->numbers.count > 0)
            numeric_row_sums(inspection->compute, value->numbers, value->numbers.count, &sum);
        judge_sum(inspection, chore, index, value, sum);
    }
    const struct geometry geometry = shape_geometry(&value->shape);
    if (chore->field->form == FORM_LIST && field_is_picture(chore->field) && geometry.is_picture)
        judge_constant(inspection, index, value, &geometry);
}

static bool may_leave(const struct summary *summary, struct bounds range)
{
    for (size_t i = 0; i < MOST_CHANNELS; i++) {
        const struct moments *channel = &summary->channels[i];
        if (channel->count && (channel->min < range.low || channel->max > range.high))
            return true;
    }
    return false;
}

void judge_column(struct inspection *inspection, struct chore *chore)
{
    struct table *table = inspection->table;
    const struct field *field = chore->field;
    struct value value = dense_value(chore, 0);
    const size_t width = value.numbers.count;
    const struct numbers all = {field->dtype, chore->column->values, table->count * width};
    chore->summary = numeric_summarize(inspection->compute, all, channels_of(field, &field->shape));

    const struct bounds range = range_for(inspection, chore, field->dtype);
    const struct geometry geometry = shape_geometry(&field->shape);
    const bool of_finite = chore->summary.non_finite > 0 && !field->allows_nan;
    const bool of_range = chore->expected->has_range && may_leave(&chore->summary, range);
    const bool of_shape = unmet_shape(inspection, chore, &field->shape) != NULL;
    const bool of_constant = field_is_picture(field);
    double *sums =
        chore->expected->has_sum ? arena_zeros(&table->arena, table->count * sizeof *sums) : NULL;
    if (sums && width > 0)
        numeric_row_sums(inspection->compute, all, width, sums);

    for (size_t i = 0;
         (of_finite || of_range || of_shape || of_constant || sums) && i < table->count; i++) {
        const fault_set known = table->faults[i];
        value.numbers.bytes = all.bytes + i * width * dtype_size(field->dtype);
        if (of_finite && !(known & MEANINGLESS))
            judge_finite(inspection, chore, i, &value);
        if (known & HOLLOW)
            continue;
        if (of_shape)
            judge_shape(inspection, chore, i, &field->shape);
        if (of_range)
            judge_range(inspection, chore, i, &value, range);
        if (sums)
            judge_sum(inspection, chore, i, &value, sums[i]);
        if (of_constant)
            judge_constant(inspection, i, &value, &geometry);
    }
}
