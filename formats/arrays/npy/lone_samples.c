/* The first dimension of an array counts records, which is wrong if the array is one picture or
 * one of many samples. */
#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/npy/reader.h"

enum {
    MIN_SIDE = 8,
    MIN_NUMBERED_ARRAYS = 10,
};

static bool has_picture_sizes(uint64_t height, uint64_t width, uint64_t channels)
{
    return min_u64(height, width) >= MIN_SIDE && (channels == 1 || channels == 3 || channels == 4);
}

/* Labels with a row for each record show that the rows are records. A picture's mask does not. */
static bool may_be_one_picture(const struct column_reader *reader, const struct array *array)
{
    const uint64_t *dims = array->shape.dims;
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct shape *other = &array_at(reader, i)->shape;
        if (other->rank < 2 || other->dims[0] != dims[0] || other->dims[1] != dims[1])
            return false;
    }
    /* In an .npz file, only a name in the singular points to one picture. */
    const bool is_named = is_one_of_any_case(array->name, WORDS("image", "img", "slice"));
    if (part_at(array, 0)->name[0] || !(is_named || reader->base.format == &npy_format))
        return false;
    if (array->shape.rank == 2)
        return is_named && reader->base.format != &npy_format &&
               has_picture_sizes(dims[0], dims[1], 1) &&
               (array_count(reader) > 1 || dims[0] == dims[1]);
    return array->shape.rank == 3 && (has_picture_sizes(dims[0], dims[1], dims[2]) ||
                                      has_picture_sizes(dims[1], dims[2], dims[0]));
}

/* A range or a dtype suits both readings. */
static bool states_records(const struct expectation *expected)
{
    return expected->has_shape || expected->has_sum || expected->is_per_record;
}

/* Counts the arrays of several dimensions whose names start like the first one's, up to its number.
 * Returns 0 if some array has no number, as labels for all rows would have none. */
static size_t count_numbered_arrays(const struct column_reader *reader, const struct array *first)
{
    const size_t stem = strcspn(first->name, "0123456789");
    size_t count = 0;
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i);
        const size_t own_stem = strcspn(array->name, "0123456789");
        if (array->shape.rank > 0 && !array->name[own_stem])
            return 0;
        count += array->shape.rank >= 2 && own_stem == stem &&
                 strncmp(array->name, first->name, stem) == 0;
    }
    return count;
}

/* Rows that are in doubt may be checked, and copied while none is lost or moved. */
static bool refuse_changes(struct column_reader *reader, const struct error *doubt,
                           struct error *err)
{
    if (reader->dataset->purpose == PURPOSE_SHARDS)
        return fail(err, "%s", doubt->message);
    add_notice(&reader->base.notices, SCOPE_IF_ALTERED, RULE_COUNT, NULL, "%s", doubt->message);
    return true;
}

static bool guard_numbered_arrays(struct column_reader *reader, const struct array *first,
                                  struct error *err)
{
    struct error doubt;
    error_set(&doubt,
              "its numbered arrays, such as \"%.100s\", may be one sample or game each, and not "
              "fields of the same records. If so, stack them into one array; if their rows belong "
              "together, pass --expect %.100s:per-record=yes",
              first->name, first->name);
    if (reader->dataset->purpose != PURPOSE_CHECK)
        return refuse_changes(reader, &doubt, err);
    add_whole_finding(&reader->base.notices, RULE_UNCHECKED, "%s", doubt.message);
    return true;
}

bool guard_lone_samples(struct column_reader *reader, struct error *err)
{
    const struct array_options *options = reader->dataset->options;
    if (group_count(reader) == 0 || group_at(reader, 0)->is_extra_array)
        return true;
    const struct array_group *group = group_at(reader, 0);
    const struct array *array = array_at(reader, group_array_index(group, 0));
    const struct field *field = field_at(&group->schema, 0);
    if (options->has_shape || states_records(field_expectation(field, options)))
        return true;
    if (count_numbered_arrays(reader, array) >= MIN_NUMBERED_ARRAYS)
        return guard_numbered_arrays(reader, array, err);
    if (!may_be_one_picture(reader, array))
        return true;
    const char *first_step =
        reader->base.format == &npy_format ? "" : "save its arrays as .npy files and ";
    if (reader->dataset->purpose == PURPOSE_CHECK) {
        add_note(
            &reader->base.notices,
            "An array has the shape of one picture, but each of its rows was read as a "
            "record. --dataset-layout array-files reads each .npy file as one record, and --expect "
            "%s:per-record=yes confirms that the rows are records.",
            field->title);
        return true;
    }
    struct error doubt;
    error_set(&doubt,
              "its shape %s may be one picture, or %s records. If the file is one record, %spass "
              "--dataset-layout array-files; if each row is a record, pass --shape %s or --expect "
              "%s:per-record=yes",
              shape_text(&array->shape).text, grouped(array->rows).text, first_step,
              shape_text(&field->shape).text, field->title);
    return refuse_changes(reader, &doubt, err);
}
