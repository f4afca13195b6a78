/* Builds the schema for the columns of a CSV file. */
#include <stdlib.h>

#include "base/words.h"
#include "formats/arrays/csv/columns.h"
#include "formats/arrays/schema/role_names.h"

struct builder {
    struct columns *columns;
    const struct csv_preview *preview;
    const struct opening *opening;
    const struct array_options *options;
    struct buffer *notices;
};

/* Returns NULL without memory. */
static struct field *add_part(const struct builder *builder, enum part part, enum role role,
                              enum form form, enum dtype dtype)
{
    struct columns *columns = builder->columns;
    columns->field_of_part[part] = field_count(&columns->schema);
    const char *name = name_of(columns, columns->of_part[part]);
    struct field *field = schema_add(
        &columns->schema, columns->has_header && *name ? name : role_name(role), form, dtype);
    if (field)
        field->role = role;
    return field;
}

static void shape_data(const struct builder *builder, struct field *field, size_t count)
{
    const struct array_options *options = builder->options;
    const size_t side = builder->columns->has_pixels ? square_side(count) : 0;
    const bool is_given = options->has_shape && shape_elements(&options->shape) == count;
    field->shape = side && !is_given ? (struct shape){2, {side, side}} : (struct shape){1, {count}};
    if (builder->columns->has_pixels && !side && !is_given)
        add_note(builder->notices,
                 "%zu pixels make no square, so they are a flat row; --shape gives their shape.",
                 count);
}

static bool add_features(const struct builder *builder)
{
    struct columns *columns = builder->columns;
    const bool is_data = !has_part(columns, PART_PATH);
    columns->feature_field = field_count(&columns->schema);
    struct field *field = schema_add(&columns->schema, columns->has_pixels ? "pixels" : "features",
                                     FORM_DENSE, columns->has_pixels ? DTYPE_U8 : DTYPE_F64);
    if (!field)
        return false;
    field->role = is_data ? ROLE_DATA : ROLE_PLAIN;
    shape_data(builder, field, feature_count(columns));
    if (columns->has_pixels || !is_data)
        return true;
    json_t *names = columns->schema.columns = json_array();
    for (size_t i = 0; i < feature_count(columns); i++)
        json_array_append_new(names, json_from_bytes(name_of(columns, feature_at(columns, i))));
    return json_array_size(names) == feature_count(columns);
}

static bool add_list(const struct builder *builder)
{
    struct columns *columns = builder->columns;
    struct field *field = add_part(builder, PART_LIST, ROLE_DATA, FORM_DENSE,
                                   columns->has_pixels ? DTYPE_U8 : DTYPE_F64);
    columns->list_size = usual_list_size(builder->preview, columns->of_part[PART_LIST]);
    if (field)
        shape_data(builder, field, columns->list_size);
    return field != NULL;
}

static bool is_a_value(const struct csv_preview *preview, size_t column, const char *word,
                       size_t length)
{
    for (size_t row = 0; row < preview_count(preview); row++) {
        const char *value = preview_cell(preview, row, column);
        if (strncmp(value, word, length) == 0 && !value[length])
            return true;
    }
    return false;
}

/* "golden retriever" is one class, but "cat dog" is two if each word also occurs alone. */
static bool is_label_list(const struct builder *builder, size_t column, const char *text)
{
    enum {
        MAX_TRIED_WORDS = 4
    };
    if (!strchr(text, ' '))
        return false;
    if (is_one_of_any_case(name_of(builder->columns, column), WORDS("tags")))
        return true;
    for (size_t i = 0; i < MAX_TRIED_WORDS && *text; i++) {
        const size_t length = strcspn(text, " ");
        if (strspn(text, "0123456789") != length &&
            !is_a_value(builder->preview, column, text, length))
            return false;
        text += length + strspn(text + length, " ");
    }
    return true;
}

static bool has_label_lists(const struct builder *builder, size_t column)
{
    size_t lists = 0;
    for (size_t row = 0; row < preview_count(builder->preview); row++)
        lists += is_label_list(builder, column, preview_cell(builder->preview, row, column));
    /* A single list in a column of numbers is more likely a typing error. */
    return lists > 1 || (lists == 1 && (content_in(builder->columns, column) != CONTENT_NUMBER ||
                                        has_part(builder->columns, PART_PATH)));
}

static bool add_numbered_label(const struct builder *builder, size_t column)
{
    struct field *field = add_part(builder, PART_LABEL, ROLE_LABEL, FORM_DENSE, DTYPE_F64);
    const size_t count = preview_count(builder->preview);
    double *values = calloc(count + 1, sizeof *values);
    if (field && values) {
        /* CSV has no types. Among whole numbers, -1 is more often a bad class than a target. */
        struct field as_written = *field;
        as_written.dtype = DTYPE_I64;
        for (size_t row = 0; row < count; row++)
            values[row] = preview_number(builder->preview, row, column);
        field->role = infer_label_role(&as_written,
                                       (struct numbers){DTYPE_F64, (const uint8_t *)values, count},
                                       builder->options);
        if (!builder->columns->has_header)
            copy_name(field->name, role_name(field->role));
    }
    const bool has_memory = field && values;
    free(values);
    return has_memory;
}

static bool add_label(const struct builder *builder)
{
    const size_t column = builder->columns->of_part[PART_LABEL];
    const enum content content = content_in(builder->columns, column);
    /* A competition's test set may keep the column, and leave it empty. */
    if (content == CONTENT_BLANK && preview_count(builder->preview) > 0 &&
        split_may_lack_labels(builder->opening->split))
        return true;
    if (has_label_lists(builder, column)) {
        add_note(builder->notices,
                 "Column \"%.200s\" holds lists of labels, which are kept as text and not checked.",
                 name_of(builder->columns, column));
        struct field *field = add_part(builder, PART_LABEL, ROLE_PLAIN, FORM_TEXT, DTYPE_U8);
        if (field)
            copy_name(field->title, "labels");
        return field != NULL;
    }
    if (content <= CONTENT_NUMBER)
        return add_numbered_label(builder, column);
    if (is_a_value(builder->preview, column, "None", strlen("None")))
        add_note(builder->notices, "A class is named None, which pandas reads as a missing value "
                                   "unless keep_default_na is False.");
    return add_part(builder, PART_LABEL, ROLE_LABEL, FORM_TEXT, DTYPE_U8) != NULL;
}

static bool add_id(const struct builder *builder)
{
    size_t row = 0;
    int64_t number;
    while (row < preview_count(builder->preview) &&
           read_identifier(preview_cell(builder->preview, row, builder->columns->of_part[PART_ID]),
                           &number))
        row++;
    const bool is_numbered = row == preview_count(builder->preview);
    return add_part(builder, PART_ID, ROLE_ID, is_numbered ? FORM_DENSE : FORM_TEXT,
                    is_numbered ? DTYPE_I64 : DTYPE_U8) != NULL;
}

static bool has_a_number(const struct csv_preview *preview, size_t column)
{
    size_t row = 0;
    while (row < preview_count(preview) &&
           row_content(preview, preview_row(preview, row), column) != CONTENT_NUMBER)
        row++;
    return row < preview_count(preview);
}

static bool chosen_are_numbers(const struct builder *builder, struct error *err)
{
    const struct columns *columns = builder->columns;
    for (size_t i = 0; i < feature_count(columns); i++) {
        const size_t column = feature_at(columns, i);
        if (content_in(columns, column) > CONTENT_NUMBER && !has_a_number(builder->preview, column))
            return fail(err,
                        "--columns: \"%.200s\" holds text, which is no feature; --label or --id "
                        "can take it",
                        name_of(columns, column));
    }
    return true;
}

static void warn_of_text(const struct builder *builder, size_t column)
{
    const struct csv_preview *preview = builder->preview;
    size_t row = 0;
    while (row + 1 < preview_count(preview) &&
           row_content(preview, preview_row(preview, row), column) <= CONTENT_NUMBER)
        row++;
    const char *name = name_of(builder->columns, column);
    const bool may_be_files =
        content_in(builder->columns, column) == CONTENT_FILE || is_path_name(name);
    add_whole_finding(builder->notices, RULE_TEXT_COLUMN,
                      "column \"%.200s\" holds text, such as \"%.60s\", and is left out%s", name,
                      preview_cell(preview, row, column),
                      may_be_files ? "; if these are images to check, --root says where they are"
                                   : "");
}

/* Reports the columns that are left out. The features must be in column order. */
static bool report_unused_columns(const struct builder *builder, struct error *err)
{
    const struct columns *columns = builder->columns;
    struct buffer texts = {0}, unused = {0};
    size_t text_count = 0, unused_count = 0;
    for (size_t column = 0, next = 0; column < columns->width; column++) {
        const bool is_feature =
            next < feature_count(columns) && feature_at(columns, next) == column;
        next += is_feature;
        if (is_feature && is_one_of_any_case(name_of(columns, column), WORDS("id")))
            add_note(builder->notices, "Column \"%s\" is among the features; --id sets it apart.",
                     name_of(columns, column));
        if (is_feature || is_part_column(columns, column) ||
            (column == 0 && columns->lacks_first_name))
            continue;
        if (is_saved_index(columns, column)) {
            add_whole_finding(builder->notices, RULE_TEXT_COLUMN,
                              "column %zu is an index, as pandas saves one, and is left out",
                              column);
        } else if (content_in(columns, column) > CONTENT_NUMBER && !has_part(columns, PART_PATH)) {
            warn_of_text(builder, column);
            list_name(&texts, &text_count, name_of(columns, column));
        } else {
            list_name(&unused, &unused_count, name_of(columns, column));
        }
    }
    if (unused_count)
        add_note(builder->notices, "Columns beside the pictures are left out: %s.",
                 buffer_text(&unused));
    const bool ok =
        text_count == 0 || builder->opening->dataset->purpose != PURPOSE_SHARDS ||
        fail(err,
             "shards cannot hold the text in %s; choose the features with --columns, and give a "
             "text column a part with --label or --id",
             buffer_text(&texts));
    buffer_free(&texts);
    buffer_free(&unused);
    return ok;
}

bool columns_make_schema(struct columns *columns, const struct csv_preview *preview,
                         const struct opening *opening, struct buffer *notices, struct error *err)
{
    const struct builder builder = {.columns = columns,
                                    .preview = preview,
                                    .opening = opening,
                                    .options = opening->dataset->options,
                                    .notices = notices};
    columns->feature_field = NO_FIELD;
    for (size_t part = 0; part < PARTS; part++)
        columns->field_of_part[part] = NO_FIELD;
    const bool has_memory = (!has_part(columns, PART_PATH) ||
                             add_part(&builder, PART_PATH, ROLE_DATA, FORM_IMAGE, DTYPE_U8)) &&
                            (!has_part(columns, PART_LIST) || add_list(&builder)) &&
                            (feature_count(columns) == 0 || add_features(&builder)) &&
                            (!has_part(columns, PART_LABEL) || add_label(&builder)) &&
                            (!has_part(columns, PART_ID) || add_id(&builder)) &&
                            (!has_part(columns, PART_SPLIT) ||
                             add_part(&builder, PART_SPLIT, ROLE_SPLIT, FORM_TEXT, DTYPE_U8));
    if (!has_memory)
        return fail_memory(err);
    schema_finish(&columns->schema, builder.options);
    if (opening->dataset->purpose == PURPOSE_SHARDS && !column_names_can_be_stored(columns, err))
        return false;
    return strings_count(&builder.options->columns) > 0 ? chosen_are_numbers(&builder, err)
                                                        : report_unused_columns(&builder, err);
}
