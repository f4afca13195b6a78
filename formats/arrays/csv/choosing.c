/* Gathers the evidence from which a table's columns are chosen, and sums up the choice. */
#include "formats/arrays/csv/columns.h"

#include <stdio.h>

#include "base/digest.h"
#include "base/words.h"

/* A pool's header starts with this, and the names follow, each with its terminator. */
struct header_form {
    bool has_header, header_is_numbers, lacks_first_name;
};

static bool may_hold_short_lists(const struct columns *columns, size_t column)
{
    return column == columns->named_data ||
           is_one_of_any_case(name_of(columns, column), WORDS("pixels"));
}

void count_cell(const struct columns *columns, struct table_counts *counts, size_t column,
                const char *text, enum content content)
{
    if (content == CONTENT_TEXT && (uint8_t)*text <= '9' &&
        marks_in(columns, column).has_fractions && mark_shown_by(text) != MARK_UNKNOWN)
        return;
    count_content(counts, column, text, content);
    const char *rest = text;
    double first;
    if (content == CONTENT_LIST ||
        (content == CONTENT_TEXT && (uint8_t)*text <= '9' &&
         may_hold_short_lists(columns, column) &&
         read_listed(&rest, columns->dialect.mark, &first) && !isnan(first)))
        count_list(counts, column, count_listed(text));
}

struct survey survey_column(struct chooser *chooser, size_t column, enum survey_kind kind)
{
    struct survey survey = {.column = column, .kind = kind};
    buffer_append(&chooser->columns->surveys, &survey, sizeof survey);
    const struct csv_preview *preview = chooser->preview;
    for (size_t row = 0; chooser->is_guess && row < preview_count(preview); row++)
        count_surveyed(&chooser->counts, &survey, preview_cell(preview, row, column),
                       preview_number(preview, row, column));
    if (!chooser->is_guess)
        load_survey(&survey, chooser->evidence);
    return survey;
}

struct pixel_counts survey_pixels(struct chooser *chooser)
{
    enum {
        MAX_SAMPLED_ROWS = 64
    };
    struct columns *columns = chooser->columns;
    const struct csv_preview *preview = chooser->preview;
    const size_t rows = chooser->is_guess && !columns->counts_pixels ? preview_count(preview) : 0;
    columns->counts_pixels = true;
    for (size_t row = 0; row < min_u64(rows, MAX_SAMPLED_ROWS); row++) {
        struct pixel_counts cells = {0};
        const char *list = has_part(columns, PART_LIST)
                               ? preview_cell(preview, row, columns->of_part[PART_LIST])
                               : "";
        for (double number; read_listed(&list, preview->dialect.mark, &number);)
            count_pixel(&cells, number);
        for (size_t i = 0; !has_part(columns, PART_LIST) && i < feature_count(columns); i++)
            count_pixel(&cells, preview_number(preview, row, feature_at(columns, i)));
        count_pixel_row(&chooser->counts.pixel_rows, cells);
    }
    return chooser->counts.pixel_rows;
}

static void count_first_rows(struct chooser *chooser)
{
    const struct csv_preview *preview = chooser->preview;
    chooser->counts.rows = preview_count(preview);
    for (size_t row = 0; row < preview_count(preview); row++) {
        for (size_t column = 0; column < preview->width; column++) {
            const enum content content = row_content(preview, preview_row(preview, row), column);
            if (content != CONTENT_NUMBER)
                count_cell(chooser->columns, &chooser->counts, column,
                           preview_cell(preview, row, column), content);
        }
    }
}

/* Whether a table has text columns matters to blank features. */
static bool has_blank_feature(const struct chooser *chooser)
{
    for (size_t i = 0; i < feature_count(chooser->columns); i++) {
        if (chooser->counts.columns[feature_at(chooser->columns, i)].contents[CONTENT_BLANK])
            return true;
    }
    return false;
}

/* Covers all that decides how a row is read. */
static uint64_t digest_of_columns(const struct columns *columns)
{
    const uint64_t traits[] = {columns->has_pixels, columns->list_size, columns->counts_pixels};
    uint64_t digest = digest_of(traits, sizeof traits, 0).low;
    digest = digest_of(columns->of_part, sizeof columns->of_part, digest).low;
    digest = digest_of(columns->features.data, columns->features.size, digest).low;
    for (size_t i = 0; i < field_count(&columns->schema); i++) {
        const struct field *field = field_at(&columns->schema, i);
        digest = scramble(digest + (uint64_t)field->role * ROLES + field->form);
        digest = scramble(digest + 2 * (uint64_t)field->list_separator + field->lists_numbers);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&columns->surveys, struct survey); i++) {
        const struct survey *survey = &BUFFER_ITEMS(&columns->surveys, struct survey)[i];
        digest = scramble(scramble(digest + survey->column) + survey->kind);
    }
    return digest;
}

static void sum_up(const struct chooser *chooser)
{
    struct columns *columns = chooser->columns;
    struct schema_choice *choice = &columns->choice;
    const bool reports_text =
        strings_count(&chooser->options->columns) == 0 && !has_part(columns, PART_PATH);
    choice->digest.roles = digest_of_columns(columns) + (reports_text && columns->is_all_numbers);
    choice->digest.whole = choice->digest.roles + columns->is_all_numbers;
    choice->plain_fields_fit = !has_blank_feature(chooser);
    if (choice->is_refused)
        return;
    struct buffer text = {0};
    const size_t label = columns->of_part[PART_LABEL];
    bool has_classes = false;
    const size_t label_field = columns->field_of_part[PART_LABEL];
    if (label_field != NO_FIELD) {
        const struct field *field = field_at(&columns->schema, label_field);
        buffer_printf(&text, "--label %zu --expect %s ", label,
                      field->role == ROLE_TARGET   ? "target:dtype=float64,range=.."
                      : field->role == ROLE_LABELS ? "labels"
                      : field->form == FORM_TEXT   ? "label:dtype=text"
                                                   : "label:dtype=float64");
        has_classes = field->role == ROLE_LABEL && field->form == FORM_DENSE;
    }
    const size_t id = columns->field_of_part[PART_ID];
    if (id != NO_FIELD && field_at(&columns->schema, id)->form == FORM_TEXT)
        buffer_print(&text, "--expect id:dtype=text ");
    for (size_t first = 0, end = 0; first < feature_count(columns); first = end) {
        end = first + 1;
        while (end < feature_count(columns) &&
               feature_at(columns, end) == feature_at(columns, end - 1) + 1)
            end++;
        buffer_printf(&text, "%s%zu-%zu", first ? "," : "--columns ", feature_at(columns, first),
                      feature_at(columns, end - 1));
    }
    if (feature_count(columns) == 0)
        buffer_print(&text, "--data for the column of the data");
    error_set(&choice->text, "%s%s", buffer_text(&text), has_classes ? ", and --classes N" : "");
    buffer_free(&text);
}

/* `pool` is NULL for a guess. */
static bool choose(struct chooser *chooser, const struct pool *pool, struct error *err)
{
    struct columns *columns = chooser->columns;
    struct arena arena = {0};
    struct schema_evidence first_rows = {0};
    chooser->options = chooser->dataset->options;
    chooser->is_guess = !pool;
    chooser->evidence = pool ? &pool->evidence : &first_rows;
    chooser->list_sizes = arena_zeros(&arena, columns->width * sizeof *chooser->list_sizes);
    columns->named_data = NO_COLUMN;
    bool ok = (table_counts_begin(&chooser->counts, columns->width, &first_rows, &arena) &&
               chooser->list_sizes) ||
              fail_memory(err);
    ok = ok && (!chooser->options->data ||
                choose_column(columns, "data", chooser->options->data, &columns->named_data, err));
    if (ok) {
        if (pool)
            load_table_counts(&chooser->counts, chooser->evidence);
        else
            count_first_rows(chooser);
        find_usual_list_sizes(chooser->evidence, chooser->list_sizes);
    }
    ok = ok && columns_assign(chooser, err) && columns_make_schema(chooser, err) &&
         (!(first_rows.failed || columns->surveys.failed) || fail_memory(err));
    if (ok)
        sum_up(chooser);
    chooser->evidence = NULL;
    evidence_free(&first_rows);
    arena_free(&arena);
    return ok;
}

static bool choose_for_pool(const struct pool *pool, const struct dataset *dataset,
                            struct schema_choice *choice, struct error *err)
{
    const char *header = text_of(pool->key.header);
    const char *end = header + json_string_length(pool->key.header);
    struct header_form form;
    memcpy(&form, header, sizeof form);
    struct columns columns = {.has_header = form.has_header,
                              .header_is_numbers = form.header_is_numbers,
                              .lacks_first_name = form.lacks_first_name};
    for (const char *name = header + sizeof form; name < end; name += strlen(name) + 1)
        strings_add(&columns.names, name);
    columns.width = strings_count(&columns.names);
    /* The readers have already refused names that need an encoding. */
    columns.dialect.encoding = UTF8_ENCODING;
    struct buffer notices = {0};
    struct chooser chooser = {.columns = &columns,
                              .dataset = dataset,
                              .split = pool->key.split.text,
                              .notices = &notices};
    const bool is_chosen = columns.names.failed ? fail_memory(err) : choose(&chooser, pool, err);
    *choice = columns.choice;
    notices_free(&notices);
    columns_free(&columns);
    return is_chosen;
}

static bool describe(struct columns *columns, const struct csv_preview *preview,
                     const struct opening *opening)
{
    columns->dialect = preview->dialect;
    columns->width = preview->width;
    columns->padded_width = preview->padded_width;
    columns->has_header = preview->has_header;
    columns->header_is_numbers = preview->header_is_numbers;
    columns->header_may_recur = preview->header_may_recur;
    columns->lacks_first_name = preview->lacks_first_name;
    columns->header_line = preview->header.line;
    columns->is_ascii = preview->is_ascii;
    columns->non_utf8_line =
        encoding_is_named(&preview->dialect.encoding) ? 0 : preview->invalid_line;
    const struct header_form form = {preview->has_header, preview->header_is_numbers,
                                     preview->lacks_first_name};
    struct buffer header = {0};
    buffer_append(&header, &form, sizeof form);
    for (size_t column = 0; column < preview->width; column++) {
        char index[24];
        if (!preview->has_header)
            snprintf(index, sizeof index, "%zu", column);
        const char *name = preview->has_header ? column_name(preview, column) : index;
        strings_add(&columns->names, name);
        buffer_append(&header, name, strlen(name) + 1);
        const struct column_marks marks = count_marks(preview, column);
        buffer_append(&columns->marks, &marks, sizeof marks);
    }
    json_t *bytes =
        header.failed ? NULL : json_stringn_nocheck((const char *)header.data, header.size);
    buffer_free(&header);
    columns->pool_key = pool_key_of(opening->format, choose_for_pool, NULL, bytes, opening->split);
    return bytes && !columns->names.failed && !columns->marks.failed;
}

bool columns_choose(struct columns *columns, const struct csv_preview *preview,
                    const struct opening *opening, struct buffer *notices, struct error *err)
{
    if (!describe(columns, preview, opening))
        return fail_memory(err);
    const struct pool *settled = pools_find(&opening->dataset->settled_pools, &columns->pool_key);
    struct chooser chooser = {.columns = columns,
                              .dataset = opening->dataset,
                              .split = opening->split,
                              .notices = notices,
                              .opening = opening,
                              .preview = preview};
    if (!choose(&chooser, settled, err))
        return false;
    /* Tables of one pool may differ in whether the files that they name are found. */
    if (settled)
        columns->choice.digest = settled->used;
    return true;
}
