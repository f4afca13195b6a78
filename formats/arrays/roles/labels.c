/* The rules about a record's label. */
#include <inttypes.h>
#include <math.h>

#include "formats/arrays/roles/checks.h"

struct class_limits {
    uint64_t classes, first_outlier; /* A limit of 0 means that there is none. */
};

static bool is_class(const struct field *field, struct class_limits limits, int64_t label)
{
    const uint64_t end = limits.classes ? limits.classes : limits.first_outlier;
    return (label >= 0 && (!end || (uint64_t)label < end)) || label_is_ignored(field, label);
}

static void report_label_range(struct table *table, size_t index, const char *subject,
                               struct class_limits limits, int64_t label)
{
    if (limits.classes)
        table_fault(table, index, FAULT_LABEL_RANGE, "%s %" PRId64 " is outside 0..%" PRIu64,
                    subject, label, limits.classes - 1);
    else if (label < 0)
        table_fault(table, index, FAULT_LABEL_RANGE, "%s %" PRId64 " is negative", subject, label);
    else
        table_fault(table, index, FAULT_LABEL_RANGE,
                    "%s %" PRId64
                    " lies far beyond the others; if it is a class, say so with --classes",
                    subject, label);
}

/* A row with NaN or an infinity is left to the rule about those. */
static void report_not_one_hot(struct table *table, size_t index, struct numbers row)
{
    if (numeric_find_non_finite(row) < row.count)
        return;
    size_t ones = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < row.count; i++) {
        const double number = numeric_value(row, i);
        zeros += number == 0;
        ones += number == 1;
    }
    table_fault(table, index, FAULT_NO_CLASS,
                "the label is not one-hot: of its %zu values, %zu are 1 and %zu are 0", row.count,
                ones, zeros);
}

static struct class_limits limits_of(const struct table *table, const struct field *field)
{
    return (struct class_limits){.classes = dataset_classes(table->dataset, field),
                                 .first_outlier = table->dataset->first_outlier};
}

void check_class_number(struct table *table, size_t index, const struct field *field,
                        const char *subject, int64_t label)
{
    const struct class_limits limits = {.classes = dataset_classes(table->dataset, field)};
    if (!is_class(field, limits, label))
        report_label_range(table, index, subject, limits, label);
}

static const int64_t *check_one_hot(struct checker *checker, const struct checked_field *checked)
{
    struct table *table = checker->table;
    const struct field *field = checked->field;
    const size_t width = shape_elements(&field->shape);
    const struct class_limits limits = limits_of(table, field);
    int64_t *labels = arena_allocate(&table->arena, table->count * sizeof *labels);
    if (!labels)
        return NULL;
    numeric_decode_one_hot(
        checker->compute,
        (struct numbers){field->dtype, checked->column->values, table->count * width}, table->count,
        labels);
    for (size_t i = 0; i < table->count; i++) {
        const bool is_placeholder = table->faults[i] & PLACEHOLDER_FAULTS;
        if (!is_placeholder && labels[i] < 0)
            report_not_one_hot(table, i, dense_value(field, checked->column, i).numbers);
        if (is_placeholder || labels[i] < 0)
            labels[i] = field->ignored.values[0];
        else if (!is_class(field, limits, labels[i]))
            report_label_range(table, i, "label", limits, labels[i]);
    }
    return labels;
}

/* True if the column's summary shows that each of its whole numbers is a class. */
static bool is_within_classes(const struct table *table, const struct checked_field *checked)
{
    const struct moments *all = &checked->summary.channels[0];
    return !(table->all_faults & ARRAY_UNDECODABLE) && all->count == table->count &&
           all->min >= 0 && is_whole_label(all->max) &&
           is_class(checked->field, limits_of(table, checked->field), (int64_t)all->max) &&
           !label_is_ignored(checked->field, (int64_t)all->max);
}

static const int64_t *check_numbers(struct checker *checker, const struct checked_field *checked)
{
    struct table *table = checker->table;
    const struct field *field = checked->field;
    const struct numbers column = {field->dtype, checked->column->values, table->count};
    const bool is_in_range = is_within_classes(table, checked);
    if (is_in_range && field->dtype == DTYPE_I64 &&
        (uintptr_t)column.bytes % _Alignof(int64_t) == 0)
        return (const int64_t *)column.bytes;
    int64_t *labels = arena_allocate(&table->arena, table->count * sizeof *labels);
    if (!labels || (is_in_range && numeric_cast(checker->compute, column, 1, DTYPE_I64,
                                                (uint8_t *)labels) == table->count))
        return labels;

    double *numbers = arena_allocate(&table->arena, table->count * sizeof *numbers);
    if (!numbers)
        return NULL;
    numeric_to_doubles(column, numbers);
    const struct class_limits limits = limits_of(table, field);
    for (size_t i = 0; i < table->count; i++) {
        /* If the rules let a NaN label pass, it is written as the ignored label. */
        labels[i] = field->ignored.values[0];
        if (table->faults[i] & ARRAY_UNDECODABLE)
            continue;
        const double number = numbers[i];
        if (is_whole_label(number))
            labels[i] = (int64_t)number;
        else if (isfinite(number))
            table_fault(table, i, FAULT_NO_CLASS, "label %.9g is %s", number,
                        fabs(number) >= MAX_LABEL ? "too large for a class" : "not a whole number");
        if (!is_class(field, limits, labels[i]))
            report_label_range(table, i, "label", limits, labels[i]);
    }
    return labels;
}

static const int64_t *check_names(struct table *table, const struct checked_field *checked)
{
    int64_t *labels = arena_allocate(&table->arena, table->count * sizeof *labels);
    const struct class_limits limits = {.classes = dataset_classes(table->dataset, checked->field)};
    for (size_t i = 0; labels && i < table->count; i++) {
        const struct cell *cell = &checked->column->cells[i];
        const char *name = cell->bytes ? arena_copy(&table->arena, cell->bytes, cell->size) : NULL;
        const int64_t number = name ? dataset_class_number(table->dataset, name) : -1;
        labels[i] = number < 0 ? checked->field->ignored.values[0] : number;
        if (name && number < 0 && !(table->faults[i] & ARRAY_UNDECODABLE))
            table_fault(table, i, FAULT_NO_CLASS, "\"%.200s\" is not among the class names", name);
        else if (!is_class(checked->field, limits, labels[i]))
            table_fault(table, i, FAULT_LABEL_RANGE,
                        "label %" PRId64 " is outside 0..%" PRIu64
                        ", and is the number of \"%.200s\"",
                        number, limits.classes - 1, name);
    }
    return labels;
}

void check_labels(struct checker *checker, const struct checked_field *checked)
{
    struct table *table = checker->table;
    if (checked->column->values)
        checker->labels = shape_elements(&checked->field->shape) == 1
                              ? check_numbers(checker, checked)
                              : check_one_hot(checker, checked);
    else if (checked->column->cells && table->dataset->class_numbers)
        checker->labels = check_names(table, checked);
}
