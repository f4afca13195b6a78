/* The first dimension of an array counts records, which is wrong if the file is one picture. */
#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/npy/reader.h"

enum {
    MIN_SIDE = 8,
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

bool guard_lone_picture(struct column_reader *reader, struct error *err)
{
    const struct array_options *options = reader->dataset->options;
    if (group_count(reader) == 0 || group_at(reader, 0)->is_extra_array)
        return true;
    const struct array_group *group = group_at(reader, 0);
    const struct array *array = array_at(reader, group_array_index(group, 0));
    const struct field *field = field_at(&group->schema, 0);
    if (!may_be_one_picture(reader, array) || options->has_shape ||
        states_records(field_expectation(field, options)))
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
    if (reader->dataset->purpose == PURPOSE_SHARDS)
        return fail(err, "%s", doubt.message);
    add_notice(&reader->base.notices, SCOPE_IF_ALTERED, RULE_COUNT, NULL, "%s", doubt.message);
    return true;
}
