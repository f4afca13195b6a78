#include "formats/arrays/csv/columns.h"
#include "formats/io/name_words.h"

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/schema/role_names.h"

enum {
    MAX_WORDS_IN_A_CLASS = 4, /* A column that averages more words holds captions. */
    MAX_CLASS_COLUMNS = 256,
};

bool is_part_column(const struct columns *columns, size_t column)
{
    size_t part = 0;
    while (part < PARTS && columns->of_part[part] != column)
        part++;
    return part < PARTS;
}

bool is_saved_index(const struct columns *columns, size_t column)
{
    const char *name = name_of(columns, column);
    return (column == 0 && !*name) || text_starts_with(name, "Unnamed: 0");
}

static bool is_free(const struct columns *columns, size_t column)
{
    return !is_part_column(columns, column) && !is_saved_index(columns, column);
}

static bool choose_label_and_id(const struct chooser *chooser, struct error *err)
{
    struct columns *columns = chooser->columns;
    const struct array_options *options = chooser->options;
    size_t *label = &columns->of_part[PART_LABEL];
    if (options->label && !options_deny_label(options)) {
        const bool may_lack = labels_may_be_missing(options, chooser->split);
        const bool is_found = choose_column(columns, "label", options->label, label, err);
        columns->has_class_columns = !is_found && !may_lack && strchr(options->label, ',');
        if (!is_found && !columns->has_class_columns &&
            (!may_lack || may_match_once_decoded(columns, options->label)))
            return false;
        if (may_lack && *label != NO_COLUMN && is_pixel_name(name_of(columns, *label)))
            *label = NO_COLUMN;
    }
    if (columns->named_data != NO_COLUMN && columns->named_data == *label)
        return fail(err, "--data and --label name the same column");
    /* `--id path` also stands for the column of file names, which is found later. */
    return !options->id ||
           choose_column(columns, "id", options->id, &columns->of_part[PART_ID], err) ||
           strcmp(options->id, "path") == 0;
}

static bool follow_options(struct chooser *chooser, struct error *err)
{
    struct columns *columns = chooser->columns;
    const struct array_options *options = chooser->options;
    for (size_t part = 0; part < PARTS; part++)
        columns->of_part[part] = NO_COLUMN;
    if (!choose_label_and_id(chooser, err) || !(choose_contents(chooser) || fail_memory(err)))
        return false;
    const size_t data = columns->named_data;
    if (data != NO_COLUMN)
        columns->of_part[content_in(columns, data) == CONTENT_LIST ? PART_LIST : PART_PATH] = data;
    if (columns->has_class_columns)
        return choose_features(
            columns, &(struct buffer){(uint8_t *)&options->label, .size = sizeof options->label},
            err);
    return strings_count(&options->columns) == 0 ||
           choose_features(columns, &options->columns, err);
}

static bool is_feature(const struct columns *columns, size_t column)
{
    size_t i = 0;
    while (i < feature_count(columns) && feature_at(columns, i) != column)
        i++;
    return i < feature_count(columns);
}

static void find_split(struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    for (size_t column = 0; column < columns->width && !has_part(columns, PART_SPLIT); column++) {
        const bool is_named =
            is_one_of_any_case(name_of(columns, column),
                               WORDS("usage", "split", "set", "subset", "partition")) ||
            (!columns->has_header && has_part(columns, PART_LIST));
        if (is_named && is_free(columns, column) && content_in(columns, column) == CONTENT_TEXT &&
            2 * survey_column(chooser, column, SURVEY_SPLIT).counts[SPLIT_NAMES] >
                chooser->counts.rows)
            columns->of_part[PART_SPLIT] = column;
    }
}

/* Only a reader can look for the files. Afterwards, the evidence says where it found them. */
static bool find_paths(const struct chooser *chooser, struct error *err)
{
    struct columns *columns = chooser->columns;
    if (chooser->opening && !find_path_column(columns, chooser->preview, chooser->opening, err))
        return false;
    if (columns->named_data != NO_COLUMN)
        columns->of_part[PART_PATH] = columns->named_data;
    if (chooser->opening)
        return true;
    for (size_t column = 0; column < columns->width && !has_part(columns, PART_PATH); column++) {
        if (is_saved_path_column(chooser->evidence, column))
            columns->of_part[PART_PATH] = column;
    }
    return true;
}

static void find_list(struct columns *columns)
{
    for (size_t column = 0; column < columns->width && !has_part(columns, PART_LIST); column++) {
        if (content_in(columns, column) == CONTENT_LIST && is_free(columns, column))
            columns->of_part[PART_LIST] = column;
    }
}

static size_t find_named_label(const struct columns *columns)
{
    size_t best = NO_COLUMN;
    enum label_hint best_hint = NOT_A_LABEL;
    bool has_depth = false;
    for (size_t column = 0; column < columns->width; column++) {
        const enum label_hint hint = label_hint(name_of(columns, column));
        has_depth |= is_one_of_any_case(name_of(columns, column), WORDS("z"));
        if (hint > best_hint && is_free(columns, column) && !is_feature(columns, column)) {
            best = column;
            best_hint = hint;
        }
    }
    /* If there is a column z, then y is a coordinate and not a label. */
    return best != NO_COLUMN && has_depth && is_one_of_any_case(name_of(columns, best), WORDS("y"))
               ? NO_COLUMN
               : best;
}

static bool is_caption(struct chooser *chooser, size_t column)
{
    const struct columns *columns = chooser->columns;
    return is_one_of_any_case(name_of(columns, column), WORDS("caption", "text", "comment")) ||
           (content_in(columns, column) > CONTENT_NUMBER &&
            survey_column(chooser, column, SURVEY_CAPTION).counts[CAPTION_SPACES] >=
                MAX_WORDS_IN_A_CLASS * max_u64(chooser->counts.rows, 1));
}

/* In a table of pictures, returns the only unused column, which is then the label. */
static size_t find_remaining_column(struct chooser *chooser)
{
    const struct columns *columns = chooser->columns;
    size_t found = NO_COLUMN;
    for (size_t column = 0, next = 0; column < columns->width; column++) {
        const bool is_used = next < feature_count(columns) && feature_at(columns, next) == column;
        next += is_used;
        if (is_used || !is_free(columns, column) ||
            is_one_of_any_case(name_of(columns, column), WORDS("id", "index")) ||
            is_path_name(name_of(columns, column)))
            continue;
        if (found != NO_COLUMN || content_in(columns, column) == CONTENT_FILE)
            return NO_COLUMN;
        found = column;
    }
    return found == NO_COLUMN || is_caption(chooser, found) ? NO_COLUMN : found;
}

static void collect_features(struct columns *columns)
{
    columns->features.size = 0;
    for (size_t column = 0; column < columns->width; column++) {
        const bool is_identifier =
            columns->width > MIN_PICTURE_PIXELS &&
            is_one_of_any_case(name_of(columns, column), WORDS("id", "imageid"));
        if (content_in(columns, column) <= CONTENT_NUMBER && is_free(columns, column) &&
            !is_identifier)
            buffer_append(&columns->features, &column, sizeof column);
    }
}

/* Returns true if the features form a picture, whatever the range of their values. */
static bool find_features(struct chooser *chooser, bool seeks_label)
{
    struct columns *columns = chooser->columns;
    collect_features(columns);
    if (keep_named_pixels(columns))
        return true;
    if (seeks_label && (!columns->has_header || columns->header_is_numbers)) {
        columns->of_part[PART_LABEL] = find_unnamed_label(chooser);
        collect_features(columns);
    }
    return is_picture_size(feature_count(columns), chooser->options);
}

static bool are_named_pixels(const struct columns *columns)
{
    size_t i = 0;
    while (i < feature_count(columns) && is_pixel_name(name_of(columns, feature_at(columns, i))))
        i++;
    return i == feature_count(columns);
}

static bool is_all_numbers(const struct columns *columns)
{
    for (size_t i = 0; i < BUFFER_COUNT(&columns->others, size_t); i++) {
        const size_t column = BUFFER_ITEMS(&columns->others, size_t)[i];
        if (content_in(columns, column) > CONTENT_NUMBER && is_free(columns, column))
            return false;
    }
    return true;
}

static bool list_other_columns(struct columns *columns)
{
    bool *is_taken = calloc(columns->width, sizeof *is_taken);
    if (!is_taken)
        return false;
    for (size_t i = 0; i < feature_count(columns); i++)
        is_taken[feature_at(columns, i)] = true;
    for (size_t column = 0; column < columns->width; column++) {
        if (!is_taken[column])
            buffer_append(&columns->others, &column, sizeof column);
    }
    free(is_taken);
    return !columns->others.failed;
}

/* In a table that lists images, returns a column that may hold their labels, or NO_COLUMN. */
static size_t find_unread_column(struct chooser *chooser)
{
    const struct columns *columns = chooser->columns;
    for (size_t column = 0; has_part(columns, PART_PATH) && column < columns->width; column++) {
        if (is_free(columns, column) && !is_feature(columns, column) &&
            content_in(columns, column) != CONTENT_FILE &&
            !name_has_word(
                span_of_text(name_of(columns, column)),
                WORDS("id", "index", "width", "height", "size", "url", "name", "path")) &&
            !is_caption(chooser, column))
            return column;
    }
    return NO_COLUMN;
}

/* Makes features of the columns that give each row's box, and its image's size. */
static bool find_box(struct columns *columns)
{
    size_t found[BOX_COLUMNS];
    enum box_form form;
    if (!find_box_columns(&columns->names, found, &form))
        return false;
    for (size_t column = 0; column < columns->width; column++) {
        for (size_t i = 0; i < BOX_COLUMNS; i++) {
            if (found[i] == column && is_free(columns, column))
                buffer_append(&columns->features, &column, sizeof column);
        }
    }
    return true;
}

static bool holds_zeros_and_ones(struct chooser *chooser, size_t column)
{
    if (content_in(chooser->columns, column) != CONTENT_NUMBER)
        return false;
    const struct survey survey = survey_column(chooser, column, SURVEY_LABEL);
    return are_few_bad_cells(survey.counts[LABEL_NEGATIVE] + survey.counts[LABEL_FRACTIONAL] +
                                 survey.counts[LABEL_ABOVE_ONE],
                             chooser->counts.rows);
}

/* In a table that lists images, finds a column for each class. All other columns must be idle. */
static void find_class_columns(struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    size_t column = find_unread_column(chooser);
    for (; column != NO_COLUMN && feature_count(columns) < MAX_CLASS_COLUMNS &&
           !columns->features.failed && holds_zeros_and_ones(chooser, column);
         column = find_unread_column(chooser))
        buffer_append(&columns->features, &column, sizeof column);
    columns->has_class_columns = column == NO_COLUMN && feature_count(columns) > 1;
    columns->features.size *= columns->has_class_columns;
}

static void note_label(struct chooser *chooser, bool is_guessed)
{
    const struct columns *columns = chooser->columns;
    struct buffer *notices = chooser->notices;
    if (has_part(columns, PART_LABEL) && is_guessed)
        add_note(notices,
                 "Column \"%.200s\" was taken as the label; --label names another, or `none`.",
                 name_of(columns, columns->of_part[PART_LABEL]));
    if (has_part(columns, PART_LABEL) || columns->has_class_columns ||
        split_may_lack_labels(chooser->split))
        return;
    const size_t unread = find_unread_column(chooser);
    if (unread != NO_COLUMN)
        add_whole_finding(
            notices, RULE_UNREAD_DATA,
            "the table has columns such as \"%.200s\" for its images, and none is plainly "
            "the label; name it with --label NAME|INDEX, or pass --label none",
            name_of(columns, unread));
    else
        add_note(notices, "No column is plainly the label, so none was checked; name it with "
                          "--label NAME|INDEX, or pass --label none.");
}

bool columns_assign(struct chooser *chooser, struct error *err)
{
    struct columns *columns = chooser->columns;
    const struct array_options *options = chooser->options;
    if (!follow_options(chooser, err))
        return false;
    const bool is_chosen = strings_count(&options->columns) > 0;
    size_t *label = &columns->of_part[PART_LABEL];
    if (!is_chosen && !options->data)
        find_list(columns);
    find_split(chooser);
    if (!has_part(columns, PART_LIST) && (!is_chosen || options->root || options->data) &&
        !find_paths(chooser, err))
        return false;
    if (options->id && !has_part(columns, PART_ID))
        columns->of_part[PART_ID] = columns->of_part[PART_PATH];
    if (options->id && !has_part(columns, PART_ID))
        return choose_column(columns, "id", options->id, &columns->of_part[PART_ID], err);
    if (columns->has_class_columns && !has_part(columns, PART_PATH))
        return fail(err, "--label takes several columns only in a table that lists images");
    const bool has_free_columns =
        has_part(columns, PART_PATH) && feature_count(columns) == 0 && !find_box(columns);
    if (!options->label)
        *label = find_named_label(columns);

    const bool seeks_label = !options->label && *label == NO_COLUMN;
    const bool is_row = !has_part(columns, PART_LIST) && !has_part(columns, PART_PATH);
    const bool is_picture =
        is_row &&
        (is_chosen ? are_named_pixels(columns) || is_picture_size(feature_count(columns), options)
                   : find_features(chooser, seeks_label));
    columns->has_pixels = (is_picture || has_part(columns, PART_LIST)) && holds_pixels(chooser);
    if (seeks_label && *label == NO_COLUMN && (is_picture || !is_row))
        *label = find_remaining_column(chooser);
    if (seeks_label && *label == NO_COLUMN && has_free_columns && columns->has_header)
        find_class_columns(chooser);
    if (!options->label)
        note_label(chooser, seeks_label);
    if (columns->features.failed || !list_other_columns(columns))
        return fail_memory(err);
    columns->is_all_numbers = is_all_numbers(columns);
    return true;
}

void columns_free(struct columns *columns)
{
    strings_free(&columns->names);
    buffer_free(&columns->contents);
    buffer_free(&columns->marks);
    buffer_free(&columns->others);
    buffer_free(&columns->surveys);
    json_decref(columns->pool_key.header);
    buffer_free(&columns->features);
    buffer_free(&columns->first_row_measures);
    schema_free(&columns->schema);
}
