#include "formats/arrays/npy/batch_limits.h"

#include <stdio.h>

#include "formats/arrays/classes.h"
#include "kernels/numeric/numeric.h"

#define MAX_CLASS 0x1p52

struct array_limits {
    char name[NAME_SIZE], type[48];
    struct shape shape;
    enum dtype dtype;
    bool is_per_record, may_change_shape;
    bool needs_whole_check; /* One of its rules is more than a limit on single values. */
    bool is_free_text;      /* It is text to which no rule applies, such as the names of files. */
    bool must_be_finite;
    bool has_range, has_classes;
    struct bounds range, classes;
    struct ignored_labels ignored;
};

static bool is_unicode(const char *type)
{
    return type[0] == '<' && type[1] == 'U';
}

static void learn_field(struct array_limits *limits, const struct field *field,
                        const struct dataset *dataset)
{
    const struct expectation *expected = field_expectation(field, dataset->options);
    const uint64_t classes = dataset_classes(dataset, field);
    const bool is_one_hot = field->role == ROLE_LABEL && shape_elements(&field->shape) != 1;
    limits->may_change_shape =
        expected->has_shape || (field->role == ROLE_DATA && dataset->options->has_shape);
    limits->needs_whole_check |=
        expected->has_sum || expected->value_count || expected->mask[0] || is_one_hot ||
        (field->play_role != NO_PLAY_ROLE && field->play_role != PLAY_POSITION &&
         field->play_role != PLAY_GAME);
    limits->is_free_text = is_unicode(limits->type) && !expected->name[0] &&
                           (field->role == ROLE_PLAIN || field->role == ROLE_ID);
    limits->must_be_finite = !field->allows_nan;
    limits->has_range = expected->has_range;
    limits->range = expected->range;
    limits->has_classes = field->role == ROLE_LABEL || field->role == ROLE_MASK;
    limits->classes =
        (struct bounds){0, classes ? fmin((double)classes - 1, MAX_CLASS) : MAX_CLASS};
    limits->ignored = field->ignored;
}

bool batch_limits_learn(struct buffer *list, const struct reader *base)
{
    const struct column_reader *reader = (const struct column_reader *)base;
    struct array_limits *limits = buffer_reuse(list, array_count(reader) * sizeof *limits);
    size_t record_groups = 0;
    for (size_t i = 0; limits && i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i);
        limits[i] = (struct array_limits){.shape = array->shape,
                                          .dtype = dtype_named(array->memory->dtype)};
        copy_name(limits[i].name, array->name);
        snprintf(limits[i].type, sizeof limits[i].type, "%s", array->memory->dtype);
    }
    for (size_t g = 0; limits && g < group_count(reader); g++) {
        const struct array_group *group = group_at(reader, g);
        record_groups += !group->is_extra_array;
        for (size_t i = 0; i < field_count(&group->schema); i++) {
            struct array_limits *own = &limits[column_source_at(group, i)->array];
            own->is_per_record = !group->is_extra_array;
            learn_field(own, field_at(&group->schema, i), reader->dataset);
        }
    }
    /* The arrays of different splits have different lengths. */
    for (size_t i = 0; limits && record_groups > 1 && i < array_count(reader); i++)
        limits[i].needs_whole_check = true;
    return limits != NULL;
}

static const char *name_of(const sv_array *given)
{
    return given->name ? given->name : "data";
}

static bool has_shape(const sv_array *given, const struct array_limits *limits)
{
    bool is_same = given->rank == limits->shape.rank;
    for (size_t i = limits->is_per_record; is_same && i < given->rank; i++)
        is_same = (uint64_t)given->shape[i] == limits->shape.dims[i];
    return is_same;
}

/* Counting is slower than searching, but does not stop at each ignored label. */
static bool are_classes(struct numbers numbers, const struct array_limits *limits)
{
    if (!dtype_is_float(numbers.dtype) &&
        numeric_find_outside(numbers, limits->classes) == numbers.count)
        return true;
    uint64_t outside = 0, ignored = 0;
    for (size_t i = 0; i < limits->ignored.count; i++) {
        const double value = (double)limits->ignored.values[i];
        const struct number_counts counts =
            numeric_count(numbers, (struct bounds[]){limits->classes, {value, value}});
        bool is_new = value < limits->classes.low || value > limits->classes.high;
        for (size_t j = 0; j < i; j++)
            is_new &= limits->ignored.values[j] != limits->ignored.values[i];
        if (counts.fractional || fabs(value) > MAX_CLASS)
            return false;
        outside = counts.below[0] + counts.above[0];
        ignored += is_new ? numbers.count - counts.below[1] - counts.above[1] : 0;
    }
    return outside == ignored;
}

static struct value_limits limits_for_gpu(const struct array_limits *limits)
{
    _Static_assert((int)MAX_IGNORED_LABELS <= (int)MAX_LIMIT_EXCEPTIONS, "the labels must fit");
    struct value_limits made = {.dtype = limits->dtype,
                                .must_be_finite = limits->must_be_finite,
                                .low = limits->has_range ? limits->range.low : -INFINITY,
                                .high = limits->has_range ? limits->range.high : INFINITY,
                                .has_classes = limits->has_classes,
                                .last_class = limits->classes.high};
    for (size_t i = 0; i < limits->ignored.count; i++) {
        if (fabs((double)limits->ignored.values[i]) <= MAX_CLASS)
            made.ignored[made.ignored_count++] = (double)limits->ignored.values[i];
    }
    return made;
}

/* For an array on the GPU, this only queues the test. */
static bool has_values_within(const sv_array *given, const struct array_limits *limits,
                              struct gpu_scan *scan)
{
    struct numbers numbers = {limits->dtype, given->data, 1};
    for (size_t i = 0; i < given->rank; i++)
        numbers.count *= (size_t)given->shape[i];
    if (given->is_on_gpu) {
        const struct value_limits on_gpu = limits_for_gpu(limits);
        return gpu_scan_add(scan, &on_gpu, given->data, numbers.count);
    }
    const bool is_finite = !(limits->must_be_finite || limits->has_classes) ||
                           numeric_find_non_finite(numbers) == numbers.count;
    return is_finite &&
           (!limits->has_range || numeric_find_outside(numbers, limits->range) == numbers.count) &&
           (!limits->has_classes || are_classes(numbers, limits));
}

static bool array_passes(const sv_array *given, const struct array_limits *limits,
                         struct gpu_scan *scan)
{
    if (limits->needs_whole_check || !given->dtype || !given->data ||
        (given->rank > 0 && !given->shape) || strcmp(name_of(given), limits->name) != 0 ||
        !has_shape(given, limits))
        return false;
    if (limits->dtype == DTYPE_COUNT)
        return limits->is_free_text && is_unicode(given->dtype);
    return strcmp(given->dtype, limits->type) == 0 &&
           (!limits->is_per_record || given->rank == 0 || given->shape[0] > 0) &&
           memory_is_dense(given, dtype_size(limits->dtype)) &&
           has_values_within(given, limits, scan);
}

static bool all_pass(const struct buffer *list, const struct memory_input *input,
                     struct gpu_scan *scan)
{
    const struct array_limits *limits = BUFFER_ITEMS(list, struct array_limits);
    int64_t rows = -1;
    if (input->count != BUFFER_COUNT(list, struct array_limits))
        return false;
    for (size_t i = 0; i < input->count; i++) {
        const sv_array *given = &input->arrays[i];
        if (!array_passes(given, &limits[i], scan))
            return false;
        if (!limits[i].is_per_record)
            continue;
        if (given->rank == 0 || (rows >= 0 && given->shape[0] != rows))
            return false;
        rows = given->shape[0];
    }
    return rows > 0;
}

bool batch_limits_pass(const struct buffer *list, const struct memory_input *input,
                       struct gpu_scan *scan)
{
    const bool passes = all_pass(list, input, scan);
    return gpu_scan_finish(scan) && passes;
}

static struct shape row_shape(struct shape shape)
{
    if (shape.rank > 0)
        memmove(shape.dims, shape.dims + 1, --shape.rank * sizeof *shape.dims);
    return shape;
}

static const char *type_name(const char *type)
{
    return dtype_named(type) == DTYPE_COUNT ? type : dtype_name(dtype_named(type));
}

/* These two return false if they find a change. */

static bool has_same_form(const struct array *array, const struct array_limits *limits,
                          struct error *change)
{
    const struct shape own = row_shape(array->shape), earlier = row_shape(limits->shape);
    /* The width of a type of text is that of the batch's longest string. */
    const bool is_text = limits->dtype == DTYPE_COUNT && !array_holds_plain_numbers(array);
    if (!is_text && strcmp(type_name(array->memory->dtype), type_name(limits->type)) != 0)
        return fail(change, "\"%s\" is %s here, and was %s in earlier batches", array->name,
                    type_name(array->memory->dtype), type_name(limits->type));
    return limits->may_change_shape || shape_equal(&own, &earlier) ||
           fail(change,
                "the rows of \"%s\" have the shape %s here, and had %s in earlier batches; if that "
                "is meant, state a shape with * in --expect",
                array->name, shape_text(&own).text, shape_text(&earlier).text);
}

static bool has_same_array(const struct memory_input *input, const struct array_limits *limits,
                           struct error *change)
{
    bool is_found = false, is_same = true;
    for (size_t i = 0; !is_found && i < input->count; i++) {
        struct array array;
        /* The whole check says what is wrong with an array that cannot be read. */
        const bool is_read = array_from_memory(&input->arrays[i], &array, change);
        is_found = strcmp(array.name, limits->name) == 0;
        is_same = !is_found || !is_read || has_same_form(&array, limits, change);
        array_free(&array);
    }
    return is_found
               ? is_same
               : fail(change, "\"%s\" is missing here, and earlier batches had it", limits->name);
}

bool batch_limits_find_change(const struct buffer *list, const struct memory_input *input,
                              struct error *change)
{
    const size_t count = BUFFER_COUNT(list, struct array_limits);
    for (size_t i = 0; i < count; i++) {
        if (!has_same_array(input, &BUFFER_ITEMS(list, struct array_limits)[i], change))
            return true;
    }
    if (count == 0 || count == input->count)
        return false;
    error_set(change, "there are %zu arrays here, and earlier batches had %zu", input->count,
              count);
    return true;
}
