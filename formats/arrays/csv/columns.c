#include "formats/arrays/csv/columns.h"

#include <stdio.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/schema/role_names.h"

enum {
    MAX_WORDS_IN_A_CLASS = 4, /* A column that averages more words holds captions. */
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

static bool describe(struct columns *columns, const struct csv_preview *preview, struct error *err)
{
    columns->dialect = preview->dialect;
    columns->width = preview->width;
    columns->padded_width = preview->padded_width;
    columns->has_header = preview->has_header;
    columns->header_may_recur = preview->header_may_recur;
    columns->lacks_first_name = preview->lacks_first_name;
    columns->header_line = preview->header.line;
    columns->is_ascii = preview->is_ascii;
    columns->non_utf8_line =
        encoding_is_named(&preview->dialect.encoding) ? 0 : preview->invalid_line;
    for (size_t part = 0; part < PARTS; part++)
        columns->of_part[part] = NO_COLUMN;
    for (size_t column = 0; column < preview->width; column++) {
        char index[24];
        snprintf(index, sizeof index, "%zu", column);
        const char *name = preview->has_header ? column_name(preview, column) : index;
        strings_add(&columns->names, name);
        const struct column_marks marks = count_marks(preview, column);
        buffer_append(&columns->ambiguous_thousands, &(uint8_t){marks.has_ambiguous_thousands}, 1);
        const enum content found =
            marks.is_mixed ? CONTENT_NUMBER : column_content(preview, column, 0);
        const bool may_be_list =
            found == CONTENT_LIST ||
            (found == CONTENT_TEXT && is_one_of_any_case(name, WORDS("pixels")));
        const uint8_t content = !may_be_list                       ? found
                                : usual_list_size(preview, column) ? CONTENT_LIST
                                                                   : CONTENT_TEXT;
        buffer_append(&columns->contents, &content, 1);
    }
    return !(columns->names.failed || columns->contents.failed ||
             columns->ambiguous_thousands.failed) ||
           fail_memory(err);
}

static bool follow_options(struct columns *columns, const struct opening *opening,
                           struct error *err)
{
    const struct array_options *options = opening->dataset->options;
    size_t *label = &columns->of_part[PART_LABEL];
    if (options->label && !options_deny_label(options)) {
        const bool may_lack = split_may_lack_labels(opening->split);
        if (!choose_column(columns, "label", options->label, label, err) &&
            (!may_lack || may_match_once_decoded(columns, options->label)))
            return false;
        if (may_lack && *label != NO_COLUMN && is_pixel_name(name_of(columns, *label)))
            *label = NO_COLUMN;
    }
    return (!options->id ||
            choose_column(columns, "id", options->id, &columns->of_part[PART_ID], err)) &&
           (strings_count(&options->columns) == 0 ||
            choose_features(columns, &options->columns, err));
}

static bool is_feature(const struct columns *columns, size_t column)
{
    size_t i = 0;
    while (i < feature_count(columns) && feature_at(columns, i) != column)
        i++;
    return i < feature_count(columns);
}

static void find_split(struct columns *columns, const struct csv_preview *preview)
{
    for (size_t column = 0; column < columns->width && !has_part(columns, PART_SPLIT); column++) {
        const bool is_named =
            is_one_of_any_case(name_of(columns, column),
                               WORDS("usage", "split", "set", "subset", "partition")) ||
            (!columns->has_header && has_part(columns, PART_LIST));
        size_t splits = 0;
        for (size_t row = 0; is_named && row < preview_count(preview); row++)
            splits += split_in_name(preview_cell(preview, row, column), NULL).text[0] != '\0';
        if (2 * splits > preview_count(preview) && is_free(columns, column))
            columns->of_part[PART_SPLIT] = column;
    }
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

/* In a table of pictures, returns the only unused column, which is then the label. */
static size_t find_remaining_column(const struct columns *columns,
                                    const struct csv_preview *preview)
{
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
    size_t spaces = 0;
    for (size_t row = 0; found != NO_COLUMN && row < preview_count(preview); row++) {
        for (const char *at = preview_cell(preview, row, found); *at; at++)
            spaces += *at == ' ';
    }
    const bool is_caption =
        found != NO_COLUMN &&
        (spaces >= MAX_WORDS_IN_A_CLASS * max_u64(preview_count(preview), 1) ||
         is_one_of_any_case(name_of(columns, found), WORDS("caption", "text", "comment")));
    return is_caption ? NO_COLUMN : found;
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
static bool find_features(struct columns *columns, const struct csv_preview *preview,
                          const struct array_options *options, bool seeks_label)
{
    collect_features(columns);
    if (keep_named_pixels(columns))
        return true;
    if (seeks_label && (!preview->has_header || preview->header_is_numbers)) {
        columns->of_part[PART_LABEL] = find_unnamed_label(columns, preview, options);
        collect_features(columns);
    }
    return is_picture_size(feature_count(columns), options);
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
    for (size_t column = 0; column < columns->width; column++) {
        if (content_in(columns, column) > CONTENT_NUMBER && is_free(columns, column))
            return false;
    }
    return true;
}

static void note_label(const struct columns *columns, const struct opening *opening,
                       bool is_guessed, struct buffer *notices)
{
    if (has_part(columns, PART_LABEL) && is_guessed)
        add_note(notices,
                 "Column \"%.200s\" was taken as the label; --label names another, or `none`.",
                 name_of(columns, columns->of_part[PART_LABEL]));
    else if (!has_part(columns, PART_LABEL) && !split_may_lack_labels(opening->split))
        add_note(notices, "No column is plainly the label, so none was checked; name it with "
                          "--label NAME|INDEX, or pass --label none.");
}

bool columns_assign(struct columns *columns, const struct csv_preview *preview,
                    const struct opening *opening, struct buffer *notices, struct error *err)
{
    const struct array_options *options = opening->dataset->options;
    if (!describe(columns, preview, err) || !follow_options(columns, opening, err))
        return false;
    const bool is_chosen = strings_count(&options->columns) > 0;
    size_t *label = &columns->of_part[PART_LABEL];
    if (!is_chosen)
        find_list(columns);
    find_split(columns, preview);
    if (!has_part(columns, PART_LIST) && (!is_chosen || options->root) &&
        !find_path_column(columns, preview, opening, err))
        return false;
    if (!options->label)
        *label = find_named_label(columns);

    const bool seeks_label = !options->label && *label == NO_COLUMN;
    const bool is_row = !has_part(columns, PART_LIST) && !has_part(columns, PART_PATH);
    const bool is_picture =
        is_row &&
        (is_chosen ? are_named_pixels(columns) || is_picture_size(feature_count(columns), options)
                   : find_features(columns, preview, options, seeks_label));
    columns->has_pixels =
        (is_picture || has_part(columns, PART_LIST)) && holds_pixels(columns, preview);
    if (seeks_label && *label == NO_COLUMN && (is_picture || !is_row))
        *label = find_remaining_column(columns, preview);
    if (!options->label)
        note_label(columns, opening, seeks_label, notices);
    columns->is_all_numbers = is_all_numbers(columns);
    return !columns->features.failed || fail_memory(err);
}

void columns_free(struct columns *columns)
{
    strings_free(&columns->names);
    buffer_free(&columns->contents);
    buffer_free(&columns->ambiguous_thousands);
    buffer_free(&columns->features);
    buffer_free(&columns->first_row_measures);
    schema_free(&columns->schema);
}
