/* Decides which arrays are paired row by row, which split they belong to, and which are extra
 * arrays that hold no records. */
#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/npy/array_names.h"
#include "formats/arrays/schema/role_names.h"

enum {
    MAX_NAMED_ARRAYS = 8,
};

static bool can_hold_records(const struct column_reader *reader, const struct array *array)
{
    return part_count(array) > 0 && (array->shape.rank > 0 || !reader->has_names);
}

static bool is_stated_extra(const struct column_reader *reader, const struct array *array)
{
    const struct buffer *list = &reader->dataset->options->expectations;
    for (size_t i = 0; i < expectation_count(list); i++) {
        const struct expectation *expected = expectation_at(list, i);
        if (expected->is_beside_records &&
            (strcmp(expected->name, array->name) == 0 || strcmp(expected->name, array->alias) == 0))
            return true;
    }
    return false;
}

static struct array_group *add_group(struct column_reader *reader, struct split_name split,
                                     bool is_extra_array)
{
    struct array_group *group = buffer_extend(&reader->array_groups, sizeof *group);
    if (group)
        *group = (struct array_group){.split = split.text[0] ? split : reader->split,
                                      .is_extra_array = is_extra_array};
    return group;
}

static bool has_memory(const struct array_group *group)
{
    return !group->arrays.failed && !group->column_sources.failed && !group->schema.fields.failed;
}

/* True if the array must have one row for each record. */
static bool must_be_paired(const struct column_reader *reader, const struct array_group *all,
                           size_t index)
{
    bool bound = array_at(reader, index)->is_paired;
    for (size_t i = 0; i < field_count(&all->schema); i++) {
        const struct field *field = field_at(&all->schema, i);
        bound |= column_source_at(all, i)->array == index &&
                 (field->role != ROLE_PLAIN || name_suggests_self_play(field->alias) ||
                  field_expectation(field, reader->dataset->options)->name[0]);
    }
    return bound;
}

static double bytes_with_count(const struct column_reader *reader, const struct array_group *all,
                               uint64_t rows, const struct array *apart)
{
    double bytes = 0;
    for (size_t i = 0; i < group_size(all); i++) {
        const struct array *array = array_at(reader, group_array_index(all, i));
        bytes += array != apart && array->rows == rows ? (double)(rows * array->row_size) : 0;
    }
    return bytes;
}

/* Finds the array that gives the number of records. That is the data, or the labels if another
 * array agrees with them, or an array that must_be_paired. Failing those, it is an array of the
 * length that accounts for the most bytes. */
static const struct array *find_leader(const struct column_reader *reader,
                                       const struct array_group *all)
{
    const size_t data = schema_find_role(&all->schema, ROLE_DATA);
    const size_t label = schema_find_role(&all->schema, ROLE_LABEL);
    const struct array *labels =
        label == NO_FIELD ? NULL : array_at(reader, column_source_at(all, label)->array);
    const struct array *leader = labels;
    double most = -1;
    if (data != NO_FIELD)
        return array_at(reader, column_source_at(all, data)->array);
    if (labels &&
        (part_count(labels) > 1 || bytes_with_count(reader, all, labels->rows, labels) > 0))
        return labels;
    for (size_t i = 0; i < group_size(all); i++) {
        const struct array *array = array_at(reader, group_array_index(all, i));
        if (array == labels)
            continue;
        if (must_be_paired(reader, all, group_array_index(all, i)))
            return array;
        const double bytes = bytes_with_count(reader, all, array->rows, NULL);
        leader = bytes > most ? array : leader;
        most = bytes > most ? bytes : most;
    }
    return leader;
}

static bool is_square(const struct array *array)
{
    const struct shape *shape = &array->shape;
    return array->rows > 1 && shape->rank >= 2 && shape->dims[1] == array->rows &&
           (shape->rank == 2 || (shape->rank == 3 && shape->dims[2] != array->rows));
}

/* The columns of a square table may stand for the records too, as in a matrix of distances. A list
 * beside square data may have a value for each column. Dropping or moving rows would spoil
 * either. */
static void report_if_square(struct column_reader *reader, const struct array *array,
                             const struct array *leader)
{
    const bool may_be_per_column =
        array->shape.rank == 1 && leader->shape.rank == 2 && is_square(leader);
    if ((is_square(array) || may_be_per_column) && reader->dataset->purpose != PURPOSE_CHECK)
        add_notice(&reader->base.notices, SCOPE_IF_ALTERED, RULE_COUNT, NULL,
                   "\"%s\" is a square table, so it is unclear whether each row of \"%s\" "
                   "belongs to a record. If it does, pass --expect %s:per-record=yes; to "
                   "keep the array whole, pass --expect %s:per-record=no",
                   may_be_per_column ? leader->name : array->name, array->name, array->name,
                   array->name);
}

/* Adds a name to a list for a message. A long list ends in "...". */
static void list_array(struct buffer *names, size_t *count, const char *name)
{
    if (*count <= MAX_NAMED_ARRAYS)
        buffer_printf(names, "%s%s", names->size ? ", " : "",
                      *count < MAX_NAMED_ARRAYS ? name : "...");
    ++*count;
}

static void note_guessed_arrays(struct column_reader *reader, const struct array_group *all,
                                const struct array_group *group)
{
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < group_size(group); i++) {
        if (!must_be_paired(reader, all, group_array_index(group, i)))
            list_array(&names, &count, array_at(reader, group_array_index(group, i))->name);
    }
    if (count > 0 && group_size(group) > 1 && reader->dataset->purpose != PURPOSE_CHECK)
        add_note(&reader->base.notices,
                 "These arrays were taken as per-record because of their length, so a dropped "
                 "record takes its row of each: %s. "
                 "--expect NAME:per-record=no keeps one whole.",
                 buffer_text(&names));
    buffer_free(&names);
}

/* Makes a group of records from those arrays of `all` that are paired with the leader. */
static bool pair_with(struct column_reader *reader, const struct array_group *all,
                      const struct array *leader, bool *is_placed, struct error *err)
{
    struct array_group *group = add_group(reader, all->split, false);
    if (!group)
        return fail_memory(err);
    group->rows = leader->rows;
    for (size_t i = 0; i < group_size(all); i++) {
        const size_t index = group_array_index(all, i);
        const struct array *array = array_at(reader, index);
        if (array != leader && (array->rows != leader->rows || is_lookup_table(array->name)) &&
            !must_be_paired(reader, all, index))
            continue;
        if (!must_be_paired(reader, all, index) &&
            bytes_with_count(reader, all, array->rows, array) > 0)
            report_if_square(reader, array, leader);
        if (array->rows != leader->rows)
            add_whole_finding(&reader->base.notices, RULE_COUNT_MISMATCH,
                              "\"%s\" has %s records, and \"%s\" has %s", leader->name,
                              grouped(leader->rows).text, array->name, grouped(array->rows).text);
        group->rows = min_u64(group->rows, array->rows);
        is_placed[index] = true;
        buffer_append(&group->arrays, &index, sizeof index);
    }
    for (size_t i = 0; i < field_count(&all->schema); i++) {
        if (!is_placed[column_source_at(all, i)->array])
            continue;
        buffer_append(&group->schema.fields, field_at(&all->schema, i), sizeof(struct field));
        buffer_append(&group->column_sources, column_source_at(all, i),
                      sizeof(struct column_source));
    }
    note_guessed_arrays(reader, all, group);
    return (has_memory(group) || fail_memory(err)) &&
           (field_count(&group->schema) <= MAX_FIELDS ||
            fail(err, "its records have more than %d arrays and fields", MAX_FIELDS)) &&
           assign_roles_by_value(reader, group, err);
}

/* If some arrays name a split, the others hold records only if one of them is named like data. */
static bool form_split(struct column_reader *reader, bool *is_placed, struct split_name split,
                       bool has_splits, struct error *err)
{
    struct array_group all = {.split = split.text[0] ? split : reader->split};
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i);
        if (can_hold_records(reader, array) && strcmp(array->split.text, split.text) == 0 &&
            !is_stated_extra(reader, array) && (array->is_alone || !array_at(reader, 0)->is_alone))
            add_column_sources(&all, array, i, array->alias);
    }
    const bool is_remainder = has_splits && !split.text[0];

    bool ok = (has_memory(&all) || fail_memory(err)) &&
              assign_roles_by_name(reader, &all, is_remainder, err);
    const struct array *leader = ok ? find_leader(reader, &all) : NULL;
    if (leader && (!is_remainder || schema_find_role(&all.schema, ROLE_DATA) != NO_FIELD))
        ok = pair_with(reader, &all, leader, is_placed, err);
    array_group_free(&all);
    return ok;
}

static bool form_extra_array(struct column_reader *reader, size_t index, struct error *err)
{
    const struct array *array = array_at(reader, index);
    struct array_group *group = add_group(reader, array->split, true);
    if (!group)
        return fail_memory(err);
    group->rows = array->rows;
    /* Scalars are settings, which may be infinite, so they are checked only under --expect. */
    if (can_hold_records(reader, array) ||
        field_expectation_named(array->name, reader->dataset->options))
        add_column_sources(group, array, index, array->alias);
    else
        buffer_append(&group->arrays, &index, sizeof index);
    schema_finish(&group->schema, reader->dataset->options);
    return has_memory(group) || fail_memory(err);
}

/* The first dimension is always read as the records, which is wrong for a file of one sample. */
static void report_lone_sample(struct column_reader *reader)
{
    for (size_t i = 0; reader->has_names && i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i);
        if (array->shape.rank == 0 && label_hint(array->name) == CLEAR_LABEL &&
            !options_deny_label(reader->dataset->options))
            add_notice(&reader->base.notices,
                       reader->dataset->purpose == PURPOSE_CHECK ? SCOPE_WHOLE_ONCE : SCOPE_WHOLE,
                       reader->dataset->purpose == PURPOSE_CHECK ? RULE_UNCHECKED
                                                                 : RULE_COUNT_MISMATCH,
                       NULL,
                       "\"%s\" is one number, so the file seems to be one sample, and not rows of "
                       "them; stack the samples, or pass --label none",
                       array->name);
    }
}

static void note_extra_arrays(struct column_reader *reader, const bool *is_placed)
{
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < array_count(reader); i++) {
        if (!is_placed[i])
            list_array(&names, &count, array_at(reader, i)->name);
    }
    if (count > 0 && reader->dataset->purpose == PURPOSE_SHARDS)
        add_note(&reader->base.notices, "The shards leave out what has no row for each record: %s.",
                 buffer_text(&names));
    buffer_free(&names);
}

/* Reports the fields that are named like labels, but are not checked as such. */
static void report_unused_labels(struct column_reader *reader)
{
    const struct array_options *options = reader->dataset->options;
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < group_count(reader) && !options_deny_label(options); i++) {
        const struct array_group *group = group_at(reader, i);
        for (size_t j = 0; j < field_count(&group->schema); j++) {
            const struct field *field = field_at(&group->schema, j);
            if (field->role != ROLE_PLAIN || !mentions_labels(field->alias) ||
                field_expectation(field, options)->name[0])
                continue;
            /* Beside the records, an array that is just called "labels" usually lists classes. */
            if (group->is_extra_array && field->form == FORM_DENSE &&
                !dtype_is_float(field->dtype) &&
                !is_one_of_any_case(field->name, WORDS("label", "labels")))
                add_whole_finding(
                    &reader->base.notices, RULE_UNCHECKED,
                    "\"%s\" is named like labels, but no data goes with it, so it was not checked "
                    "as labels; name its data alike, as in x_holdout and y_holdout, or pass "
                    "--expect %s:per-record=no,range=LOW..HIGH",
                    field->name, field->name);
            else
                list_array(&names, &count, reader->has_names ? field->name : field->alias);
        }
    }
    if (count > 0)
        add_note(&reader->base.notices,
                 "These arrays are named like labels, but were not checked as such: %s. --label "
                 "chooses the labels, and --expect gives any other array a range.",
                 buffer_text(&names));
    buffer_free(&names);
}

bool form_array_groups(struct column_reader *reader, struct error *err)
{
    const size_t count = array_count(reader);
    bool *is_placed = calloc(count + 1, sizeof *is_placed);
    if (!is_placed)
        return fail_memory(err);
    read_array_names(reader);
    bool has_splits = false;
    for (size_t i = 0; i < count; i++)
        has_splits |=
            array_at(reader, i)->split.text[0] && can_hold_records(reader, array_at(reader, i));

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const struct split_name split = array_at(reader, i)->split;
        size_t first = 0;
        while (strcmp(array_at(reader, first)->split.text, split.text) != 0)
            first++;
        ok = first < i || form_split(reader, is_placed, split, has_splits, err);
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = is_placed[i] || form_extra_array(reader, i, err);
    note_extra_arrays(reader, is_placed);
    free(is_placed);
    if (!ok)
        return false;
    report_lone_sample(reader);
    report_unused_labels(reader);
    return guard_lone_samples(reader, err);
}

bool form_known_schema_group(struct column_reader *reader, const struct known_schema *known_schema,
                             struct damage *damage, struct error *err)
{
    /* The first member that could not be read gives the damage of the whole file. */
    if (notice_count(&reader->base.notices) > 0) {
        const struct notice *first = notice_at(&reader->base.notices, 0);
        damage_set(damage, first->rule, 0, "%s", first->message);
        notices_free(&reader->base.notices);
        return true;
    }
    struct array_group *group = add_group(reader, reader->split, false);
    for (size_t i = 0; group && i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i), *first = array_at(reader, 0);
        if (!can_hold_records(reader, array))
            damage_set(damage, RULE_SCHEMA_MISMATCH, 0, "\"%s\" is no array of rows", array->name);
        else if (array->rows != first->rows && !damage->records)
            damage_set(damage, RULE_COUNT_MISMATCH, 0, "\"%s\" has %s records, and \"%s\" has %s",
                       first->name, grouped(first->rows).text, array->name,
                       grouped(array->rows).text);
        group->rows = first->rows;
        add_column_sources(group, array, i, array->name);
    }
    if (!group || !has_memory(group))
        return fail_memory(err);
    struct error problem;
    if (!damage->records && !known_schema->fits(&group->schema, &problem))
        damage_set(damage, RULE_SCHEMA_MISMATCH, 0,
                   "%s, so this is not %s data; --format npz checks it as plain arrays",
                   problem.message, known_schema->name);
    group->schema.known_schema = known_schema;
    schema_finish(&group->schema, reader->dataset->options);
    return true;
}
