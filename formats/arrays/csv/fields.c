/* Builds the schema for the columns of a CSV file. */
#include "base/numbers.h"
#include "base/words.h"
#include "formats/arrays/csv/columns.h"
#include "formats/arrays/schema/role_names.h"

/* Returns NULL without memory. */
static struct field *add_part(struct chooser *chooser, enum part part, enum role role,
                              enum form form, enum dtype dtype)
{
    struct columns *columns = chooser->columns;
    columns->field_of_part[part] = field_count(&columns->schema);
    const char *name = name_of(columns, columns->of_part[part]);
    struct field *field = schema_add(
        &columns->schema, columns->has_header && *name ? name : role_name(role), form, dtype);
    if (field)
        field->role = role;
    return field;
}

static void shape_data(struct chooser *chooser, struct field *field, size_t count)
{
    const struct array_options *options = chooser->options;
    const size_t side = chooser->columns->has_pixels ? square_side(count) : 0;
    const bool is_given = options->has_shape && shape_elements(&options->shape) == count;
    field->shape = side && !is_given ? (struct shape){2, {side, side}} : (struct shape){1, {count}};
    if (chooser->columns->has_pixels && !side && !is_given)
        add_note(chooser->notices,
                 "%zu pixels make no square, so they are a flat row; --shape gives their shape.",
                 count);
}

static bool names_images(const struct columns *columns)
{
    bool has_names = has_part(columns, PART_PATH);
    for (size_t column = 0; column < columns->width; column++)
        has_names |= is_path_name(name_of(columns, column));
    return has_names;
}

static bool add_features(struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    const bool is_data = !has_part(columns, PART_PATH);
    columns->feature_field = field_count(&columns->schema);
    struct field *field = schema_add(&columns->schema, columns->has_pixels ? "pixels" : "features",
                                     FORM_DENSE, columns->has_pixels ? DTYPE_U8 : DTYPE_F64);
    if (!field)
        return false;
    field->role = is_data ? ROLE_DATA : ROLE_PLAIN;
    shape_data(chooser, field, feature_count(columns));
    if (columns->has_pixels)
        return true;
    struct buffer names = {0};
    for (size_t i = 0; i < feature_count(columns); i++)
        strings_add(&names, name_of(columns, feature_at(columns, i)));
    bool has_memory = !names.failed;
    if (columns->has_class_columns) {
        field->role = ROLE_LABELS;
        field->classes = feature_count(columns);
        copy_name(field->name, role_name(ROLE_LABELS));
    }
    if (is_data || columns->has_class_columns) {
        json_t **list = is_data ? &columns->schema.columns : &columns->schema.class_names;
        *list = json_from_strings(&names);
        has_memory &= *list != NULL;
    }
    if (!columns->has_class_columns && names_images(columns))
        schema_find_box_columns(&columns->schema, columns->feature_field, &names);
    strings_free(&names);
    return has_memory;
}

static bool add_list(struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    struct field *field = add_part(chooser, PART_LIST, ROLE_DATA, FORM_DENSE,
                                   columns->has_pixels ? DTYPE_U8 : DTYPE_F64);
    columns->list_size = chooser->list_sizes[columns->of_part[PART_LIST]].size;
    if (field)
        shape_data(chooser, field, columns->list_size);
    return field != NULL;
}

struct list_counts {
    uint64_t lists, numbers, words; /* The last two count the labels in those lists. */
};

static bool is_number(struct span word)
{
    while (word.at < word.end && (is_digit(*word.at) || *word.at == '-'))
        word.at++;
    return word.at == word.end;
}

/* "golden retriever" is one class, but "cat dog" is two if each word also occurs alone. A bar and
 * brackets are no part of names. */
static struct list_counts count_label_list(const struct chooser *chooser, size_t column,
                                           struct span text, char separator)
{
    const size_t max_tried_words = 4;
    const bool is_bracketed = span_starts(text, "[") && separator == ',';
    const bool is_sure = separator == '|' || is_bracketed ||
                         is_one_of_any_case(name_of(chooser->columns, column), WORDS("tags"));
    struct list_counts counts = {0};
    if (span_size(text) == 0 || (!is_bracketed && !memchr(text.at, separator, span_size(text))))
        return counts;
    for (struct span word; take_listed_label(&text, separator, &word);) {
        *(is_number(word) ? &counts.numbers : &counts.words) += 1;
        if (!is_sure && !is_number(word) && counts.words <= max_tried_words &&
            !count_of_label(chooser->evidence, column, word))
            return (struct list_counts){0};
    }
    counts.lists = 1;
    return counts;
}

/* A few lists are more likely typing errors, the more so in a column of numbers. */
static bool has_label_lists(const struct chooser *chooser, size_t column, char separator,
                            bool *are_numbers)
{
    struct list_counts total = {0};
    for (struct evidence_entry entry = {0};
         evidence_next(chooser->evidence, TOPIC_NAMES, &entry);) {
        const struct list_counts own =
            count_label_list(chooser, column, label_of_entry(&entry, column), separator);
        total.lists += own.lists * entry.count;
        total.numbers += own.numbers * entry.count;
        total.words += own.words * entry.count;
    }
    const uint64_t filled = filled_count(chooser, column);
    *are_numbers = total.numbers > total.words;
    if (content_in(chooser->columns, column) != CONTENT_NUMBER)
        return total.lists > 0 && (separator == '|' || 100 * total.lists >= filled);
    return (separator == '|' || 10 * total.lists >= filled) &&
           total.lists > !has_part(chooser->columns, PART_PATH);
}

/* Returns what --expect says of a part, by the name of its column or of its role. */
static const struct expectation *expectation_of(const struct chooser *chooser, enum part part,
                                                enum role role)
{
    const struct columns *columns = chooser->columns;
    struct field field = {0};
    copy_name(field.name, columns->has_header ? name_of(columns, columns->of_part[part]) : "");
    copy_name(field.title, role_name(role));
    if (role == ROLE_LABEL)
        copy_name(field.alias, role_name(ROLE_TARGET));
    return field_expectation(&field, chooser->options);
}

static bool add_numbered_label(struct chooser *chooser, const struct survey *survey)
{
    struct field *field = add_part(chooser, PART_LABEL, ROLE_LABEL, FORM_DENSE, DTYPE_F64);
    if (!field)
        return false;
    /* CSV has no types. Among whole numbers, -1 is more often a bad class than a target. */
    struct field as_written = *field;
    as_written.dtype = DTYPE_I64;
    field->role = choose_label_role(&as_written, survey->counts, chooser->options);
    if (!chooser->columns->has_header)
        copy_name(field->name, role_name(field->role));
    return true;
}

/* Says how to get the other reading of a column that has many words among its numbers. */
static void note_words(const struct chooser *chooser, size_t column, const char *advice)
{
    const uint64_t filled = filled_count(chooser, column);
    const uint64_t numbers = number_count(chooser, column);
    if (!are_few_bad_cells(filled - numbers, filled))
        add_note(chooser->notices,
                 "Column \"%.200s\" has many words among its numbers, and was read as numbers; %s.",
                 name_of(chooser->columns, column), advice);
}

static bool add_label(struct chooser *chooser)
{
    const size_t column = chooser->columns->of_part[PART_LABEL];
    const enum content content = content_in(chooser->columns, column);
    /* A competition's test set may keep the column, and leave it empty. */
    if (content == CONTENT_BLANK && chooser->counts.rows > 0 &&
        split_may_lack_labels(chooser->split))
        return true;
    const struct survey survey = survey_column(chooser, column, SURVEY_LABEL);
    const struct expectation *expected = expectation_of(chooser, PART_LABEL, ROLE_LABEL);
    if (expected->has_dtype && expected->dtype != DTYPE_U8)
        return add_numbered_label(chooser, &survey);
    for (const char *separator = "|;, "; !expected->is_text && *separator; separator++) {
        bool are_numbers;
        if (!has_label_lists(chooser, column, *separator, &are_numbers))
            continue;
        struct field *field = add_part(chooser, PART_LABEL, ROLE_LABELS, FORM_TEXT, DTYPE_U8);
        if (field) {
            field->list_separator = *separator;
            field->lists_numbers = are_numbers;
        }
        return field != NULL;
    }
    if (!expected->is_text && content <= CONTENT_NUMBER) {
        note_words(chooser, column, "--expect label:dtype=text reads all of them as class names");
        return add_numbered_label(chooser, &survey);
    }
    if (count_of_label(chooser->evidence, column, span_of_text("None")))
        add_note(chooser->notices, "A class is named None, which pandas reads as a missing value "
                                   "unless keep_default_na is False.");
    return add_part(chooser, PART_LABEL, ROLE_LABEL, FORM_TEXT, DTYPE_U8) != NULL;
}

static bool add_id(struct chooser *chooser)
{
    const struct expectation *expected = expectation_of(chooser, PART_ID, ROLE_ID);
    const size_t column = chooser->columns->of_part[PART_ID];
    const bool is_numbered = expected->has_dtype || expected->is_text
                                 ? expected->dtype == DTYPE_I64
                                 : !survey_column(chooser, column, SURVEY_ID).counts[ID_TEXTS];
    return add_part(chooser, PART_ID, ROLE_ID, is_numbered ? FORM_DENSE : FORM_TEXT,
                    is_numbered ? DTYPE_I64 : DTYPE_U8) != NULL;
}

static bool chosen_are_numbers(const struct chooser *chooser, struct error *err)
{
    const struct columns *columns = chooser->columns;
    for (size_t i = 0; i < feature_count(columns); i++) {
        const size_t column = feature_at(columns, i);
        if (content_in(columns, column) > CONTENT_NUMBER && !number_count(chooser, column))
            return fail(err,
                        "--columns: \"%.200s\" holds text, which is no feature; --label or --id "
                        "can take it",
                        name_of(columns, column));
    }
    return true;
}

static void warn_of_text(const struct chooser *chooser, size_t column)
{
    const struct csv_preview *preview = chooser->preview;
    if (!preview)
        return;
    size_t row = 0;
    while (row < preview_count(preview) &&
           row_content(preview, preview_row(preview, row), column) <= CONTENT_NUMBER)
        row++;
    const bool has_example = row < preview_count(preview);
    const char *name = name_of(chooser->columns, column);
    const bool may_be_files =
        content_in(chooser->columns, column) == CONTENT_FILE || is_path_name(name);
    const bool has_numbers = 2 * number_count(chooser, column) > filled_count(chooser, column);
    add_whole_finding(
        chooser->notices, RULE_TEXT_COLUMN,
        "column \"%.200s\" holds text%s%.60s%s and is left out%s", name,
        has_example ? ", such as \"" : "", has_example ? preview_cell(preview, row, column) : "",
        has_example ? "\"," : "",
        may_be_files  ? "; if these are images to check, --root says where they are"
        : has_numbers ? "; most of its cells are numbers, and --columns checks it as such"
                      : "");
}

/* Reports the columns that are left out. The features must be in column order. */
static bool report_unused_columns(const struct chooser *chooser, struct error *err)
{
    const struct columns *columns = chooser->columns;
    struct buffer texts = {0}, unused = {0};
    size_t text_count = 0, unused_count = 0;
    for (size_t column = 0, next = 0; column < columns->width; column++) {
        const bool is_feature =
            next < feature_count(columns) && feature_at(columns, next) == column;
        next += is_feature;
        if (is_feature && is_one_of_any_case(name_of(columns, column), WORDS("id")))
            add_note(chooser->notices, "Column \"%s\" is among the features; --id sets it apart.",
                     name_of(columns, column));
        if (is_feature && !columns->has_pixels)
            note_words(chooser, column,
                       "--columns can leave it out, and --label or --id can take it");
        if (is_feature || is_part_column(columns, column) ||
            (column == 0 && columns->lacks_first_name))
            continue;
        if (is_saved_index(columns, column)) {
            add_whole_finding(chooser->notices, RULE_TEXT_COLUMN,
                              "column %zu is an index, as pandas saves one, and is left out",
                              column);
        } else if (content_in(columns, column) > CONTENT_NUMBER && !has_part(columns, PART_PATH)) {
            warn_of_text(chooser, column);
            list_name(&texts, &text_count, name_of(columns, column));
        } else {
            list_name(&unused, &unused_count, name_of(columns, column));
        }
    }
    if (unused_count)
        add_note(chooser->notices, "Columns beside the pictures are left out: %s.",
                 buffer_text(&unused));
    const bool ok =
        text_count == 0 || chooser->dataset->purpose != PURPOSE_SHARDS ||
        fail(err,
             "shards cannot hold the text in %s; choose the features with --columns, and give a "
             "text column a part with --label or --id",
             buffer_text(&texts));
    buffer_free(&texts);
    buffer_free(&unused);
    return ok;
}

bool columns_make_schema(struct chooser *chooser, struct error *err)
{
    struct columns *columns = chooser->columns;
    columns->feature_field = NO_FIELD;
    for (size_t part = 0; part < PARTS; part++)
        columns->field_of_part[part] = NO_FIELD;
    const bool has_memory = (!has_part(columns, PART_PATH) ||
                             add_part(chooser, PART_PATH, ROLE_DATA, FORM_IMAGE, DTYPE_U8)) &&
                            (!has_part(columns, PART_LIST) || add_list(chooser)) &&
                            (feature_count(columns) == 0 || add_features(chooser)) &&
                            (!has_part(columns, PART_LABEL) || add_label(chooser)) &&
                            (!has_part(columns, PART_ID) || add_id(chooser)) &&
                            (!has_part(columns, PART_SPLIT) ||
                             add_part(chooser, PART_SPLIT, ROLE_SPLIT, FORM_TEXT, DTYPE_U8));
    if (!has_memory)
        return fail_memory(err);
    schema_finish(&columns->schema, chooser->options);
    if (chooser->dataset->purpose == PURPOSE_SHARDS && !column_names_can_be_stored(columns, err))
        return false;
    struct error *refusal = &columns->choice.text;
    columns->choice.is_refused = strings_count(&chooser->options->columns) > 0
                                     ? !chosen_are_numbers(chooser, refusal)
                                     : !report_unused_columns(chooser, refusal);
    return true;
}
