#include "formats/arrays/csv/csv.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/csv/decimals.h"

struct decoder {
    const struct columns *columns;
    struct locator *locator;
    struct table *table;
    struct splitter splitter;
    struct buffer short_row;
    bool pixels_are_adjacent;
    enum row_kind *kinds; /* One for each row. */
    /* Marks the rows whose plain features were only tested. It is NULL if all are converted. */
    bool *unconverted;
    struct table_counts counts;
    struct known_extensions extensions;
    struct survey *surveys;
    size_t survey_count;
    struct error *err;

    /* These describe the current row. */
    size_t index;
    enum decimal_mark mark;
    size_t skipped; /* How many columns take_pixels has read, which the splitter never saw. */
    struct pixel_counts pixels;
    double label; /* NaN unless the label has been read as a number. */
};

static const char *cell_in(const struct decoder *decoder, size_t column)
{
    const size_t first = decoder->skipped ? feature_at(decoder->columns, 0) : column;
    const size_t missing = column > first ? min_u64(decoder->skipped, column - first) : 0;
    return splitter_cell(&decoder->splitter, column - missing);
}

static uint8_t *value_in(const struct decoder *decoder, size_t field)
{
    const struct table *table = decoder->table;
    return (uint8_t *)table_column(table, field)->values +
           decoder->index * field_size(field_at(&table->schema, field));
}

/* The fast path for plain pixels. Reads them, and returns the row with one "0" in their place. */
static struct span take_pixels(struct decoder *decoder, struct span text)
{
    const struct columns *columns = decoder->columns;
    const uint8_t *end = text.end;
    const uint8_t *start = text.at;
    for (size_t i = 0; start && i < feature_at(columns, 0); i++) {
        start = memchr(start, columns->dialect.delimiter, (size_t)(end - start));
        start = start ? start + 1 : NULL;
    }
    uint8_t *pixels = value_in(decoder, columns->feature_field);
    const uint8_t *rest = start ? read_plain_pixels(start, end, columns->dialect.delimiter, pixels,
                                                    feature_count(columns))
                                : NULL;
    if (!rest)
        return text;
    struct buffer *row = &decoder->short_row;
    row->size = 0;
    buffer_append(row, text.at, (size_t)(start - text.at));
    buffer_print(row, "0");
    buffer_append(row, rest, (size_t)(end - rest));
    decoder->skipped = feature_count(columns) - 1;
    return span_of(row->data, row->size);
}

static bool repeats_header(const struct decoder *decoder, size_t width)
{
    const struct columns *columns = decoder->columns;
    const size_t first = columns->lacks_first_name;
    size_t column = first;
    while (columns->has_header && column < columns->width && column - first < width &&
           strcmp(cell_in(decoder, column - first), name_of(columns, column)) == 0)
        column++;
    return column == columns->width && !columns->header_may_recur;
}

/* Looks for a caption such as "Total" in the first cell that is not blank, and in the label. */
static enum row_kind caption_of_row(const struct decoder *decoder)
{
    const struct columns *columns = decoder->columns;
    const size_t label = columns->of_part[PART_LABEL];
    size_t first = 0;
    const char *text = cell_in(decoder, 0);
    while (!*text && first + 1 < columns->width)
        text = cell_in(decoder, ++first);
    /* A number is no caption, and neither is a file's name such as total/1.png. */
    const bool may_be_caption = !is_digit(*text) && *text != '-' && !strpbrk(text, "./");
    const enum row_kind kind = may_be_caption ? caption_kind(text) : PLAIN_ROW;
    if (kind == SAYS_TOTAL || label == NO_COLUMN || label == first ||
        content_in(columns, label) == CONTENT_NUMBER)
        return kind;
    const enum row_kind label_kind = caption_kind(cell_in(decoder, label));
    return label_kind == PLAIN_ROW ? kind : label_kind;
}

static bool has_right_width(const struct decoder *decoder, size_t width, bool may_cut_characters)
{
    const struct columns *columns = decoder->columns;
    size_t column = columns->width;
    while (column < min_u64(width, columns->padded_width) && !*cell_in(decoder, column))
        column++;
    if (column == width)
        return true;
    table_fault(decoder->table, decoder->index, FAULT_ROW_LENGTH,
                "the row has %zu field%s, and the table has %zu column%s%s", width, plural(width),
                columns->width, plural(columns->width),
                may_cut_characters && width > columns->width
                    ? "; if a | is part of a character, --encoding tells them apart"
                    : "");
    return false;
}

static enum numeral read_cell(const struct decoder *decoder, size_t column, const char *text,
                              double *number)
{
    const enum numeral numeral = read_numeral(text, decoder->mark, number);
    /* A number with a thousands separator is at least 1,000. */
    if (fabs(*number) >= 1000 && marks_in(decoder->columns, column).has_ambiguous_thousands &&
        may_have_other_mark(text, decoder->mark)) {
        *number = NAN;
        return NUMERAL_AMBIGUOUS;
    }
    return numeral;
}

/* Handles a number that a double cannot hold. Fails when writing shards or searching for
 * duplicates, which are all that depend on the last digits. */
static bool may_round(const struct decoder *decoder, size_t column, const char *text, double number)
{
    const struct dataset *dataset = decoder->table->dataset;
    if (dataset->purpose != PURPOSE_SHARDS && !needs_hashes(dataset))
        return true;
    return fail(
        decoder->err,
        "line %" PRIu64 ": column \"%.200s\" holds %.60s, which float64 would round to "
        "%.0f; keep the column exactly with --id, or leave it out with --columns or --label",
        decoder->table->lines[decoder->index], name_of(decoder->columns, column), text, number);
}

static const char *explain_text(const struct decoder *decoder, const char *text,
                                enum numeral numeral)
{
    double number;
    if (numeral == NUMERAL_AMBIGUOUS)
        return strchr(text, ',') ? "whose comma may be a decimal mark or a thousands separator; "
                                   "write it with a point, or without the comma"
                                 : "whose point may be a decimal mark or a thousands separator; "
                                   "write it with a comma, or without the point";
    if (read_numeral(text, MARK_UNKNOWN, &number) == NUMERAL_NUMBER)
        return decoder->mark == MARK_POINT ? "but the table's decimal mark is the point"
                                           : "but the table's decimal mark is the comma";
    return text_is_utf8(text) ? "which is no number"
                              : "which is no number, unless --encoding makes it one";
}

static void report_text(const struct decoder *decoder, size_t column, enum numeral numeral)
{
    const char *text = cell_in(decoder, column);
    table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                "column \"%.200s\" holds \"%.60s\", %s", name_of(decoder->columns, column), text,
                explain_text(decoder, text, numeral));
}

static enum content count_text(struct decoder *decoder, size_t column, const char *text)
{
    const enum content content =
        content_among(text, decoder->columns->dialect.mark, &decoder->extensions);
    /* Only text that starts as a number does may be a list, or have another decimal mark. */
    if ((uint8_t)*text > '9' && content != CONTENT_LIST)
        count_content(&decoder->counts, column, text, content);
    else if (content != CONTENT_NUMBER)
        count_cell(decoder->columns, &decoder->counts, column, text, content);
    return content;
}

static void read_pixel(struct decoder *decoder, size_t column, uint8_t *pixel)
{
    const char *text = cell_in(decoder, column);
    double number;
    const enum numeral numeral = read_numeral(text, decoder->columns->dialect.mark, &number);
    *pixel = is_pixel(number) ? (uint8_t)number : 0;
    count_pixel(&decoder->pixels, number);
    if (numeral != NUMERAL_NUMBER)
        count_text(decoder, column, text);
    if (numeral > NUMERAL_NUMBER)
        report_text(decoder, column, numeral);
    else if (!is_pixel(number))
        table_fault(decoder->table, decoder->index, FAULT_NO_PIXEL,
                    "column \"%.200s\" is %.60s, and a pixel is a whole number from 0 to 255",
                    name_of(decoder->columns, column), *text ? text : "blank");
}

/* Reports a feature that is not a number, and returns the value to store in its place. */
static double report_bad_feature(const struct decoder *decoder, size_t column, enum numeral numeral,
                                 bool allows_nan)
{
    const char *text = cell_in(decoder, column);
    const char *name = name_of(decoder->columns, column);
    const bool is_nan = spells_nan(text);
    if ((numeral == NUMERAL_BLANK || is_nan) && allows_nan)
        return NAN;
    if (is_nan) {
        table_fault(decoder->table, decoder->index, FAULT_NON_FINITE, "column \"%.200s\" is NaN",
                    name);
    } else if (numeral == NUMERAL_BLANK && decoder->columns->is_all_numbers) {
        table_fault(decoder->table, decoder->index, FAULT_NON_FINITE,
                    "column \"%.200s\" is %s, which loads as NaN", name, *text ? text : "blank");
    } else if (numeral == NUMERAL_BLANK) {
        table_fault(decoder->table, decoder->index, FAULT_BLANK_CELL, "column \"%.200s\" is %s",
                    name, *text ? text : "blank");
    } else {
        report_text(decoder, column, numeral);
        return 0;
    }
    return NAN;
}

/* Once a row has so many other numbers, the rest cannot make it a row of pixels. */
static bool is_counting_pixels(const struct decoder *decoder)
{
    return decoder->columns->counts_pixels &&
           9 * decoder->pixels.others <= feature_count(decoder->columns);
}

static double *features_in(const struct decoder *decoder)
{
    return (double *)value_in(decoder, decoder->columns->feature_field);
}

/* Reads up to `count` features from `first` on, while they are plain numbers. Returns how many. */
static size_t read_plain_features(const struct decoder *decoder, size_t first, size_t count,
                                  bool converts)
{
    const struct splitter *splitter = &decoder->splitter;
    /* Cells are missing only for lack of memory. */
    if (splitter_count(splitter) < decoder->columns->width)
        return 0;
    const struct decimal_cells cells = {.text = (const char *)splitter->text.data,
                                        .size = splitter->text.size,
                                        .capacity = splitter->text.capacity,
                                        .starts = BUFFER_ITEMS(&splitter->starts, uint32_t),
                                        .mark = decoder->mark == MARK_COMMA ? ',' : '.'};
    return read_decimals(&cells, BUFFER_ITEMS(&decoder->columns->features, size_t) + first, count,
                         converts ? features_in(decoder) + first : NULL);
}

/* Reads a feature that may be anything. */
static bool read_feature(struct decoder *decoder, size_t index)
{
    const struct columns *columns = decoder->columns;
    const size_t column = feature_at(columns, index);
    const char *text = cell_in(decoder, column);
    double *number = &features_in(decoder)[index];
    const enum numeral numeral = read_cell(decoder, column, text, number);
    if (is_counting_pixels(decoder))
        count_pixel(&decoder->pixels, *number);
    if (numeral == NUMERAL_NUMBER)
        return !is_rounded(text, *number) || may_round(decoder, column, text, *number);
    count_text(decoder, column, text);
    *number = report_bad_feature(decoder, column, numeral,
                                 field_at(&columns->schema, columns->feature_field)->allows_nan);
    return true;
}

static bool read_features(struct decoder *decoder)
{
    const size_t count = feature_count(decoder->columns);
    const double *numbers = features_in(decoder);
    if (decoder->unconverted)
        decoder->unconverted[decoder->index] = true;
    for (size_t i = 0; i < count;) {
        const bool needs_values = is_counting_pixels(decoder);
        /* Usually the first ninth of a row shows that it holds no pixels. */
        const size_t end = needs_values && i <= count / 9 ? count / 9 + 1 : count;
        const size_t stop =
            i + read_plain_features(decoder, i, end - i, needs_values || !decoder->unconverted);
        for (; i < stop && is_counting_pixels(decoder); i++)
            count_pixel(&decoder->pixels, numbers[i]);
        if (stop < end && !read_feature(decoder, stop))
            return false;
        i = stop + (stop < end);
    }
    return true;
}

static void read_pixels(struct decoder *decoder)
{
    uint8_t *out = value_in(decoder, decoder->columns->feature_field);
    for (size_t i = 0; i < feature_count(decoder->columns); i++)
        read_pixel(decoder, feature_at(decoder->columns, i), out + i);
}

static bool read_list(struct decoder *decoder, const char *text, uint8_t *out)
{
    const struct columns *columns = decoder->columns;
    const size_t column = columns->of_part[PART_LIST];
    const char *name = name_of(columns, column);
    const uint8_t *end = (const uint8_t *)text + strlen(text);
    if (columns->has_pixels &&
        read_plain_pixels((const uint8_t *)text, end, ' ', out, columns->list_size) == end) {
        decoder->pixels.pixels = !all_zero(out, columns->list_size);
        count_content(&decoder->counts, column, text,
                      columns->list_size < MIN_LIST_LENGTH ? CONTENT_TEXT : CONTENT_LIST);
        count_list(&decoder->counts, column, columns->list_size);
        return true;
    }
    count_text(decoder, column, text);
    size_t count = 0;
    char word[MAX_NUMERAL + 1];
    for (; take_listed(&text, word); count++) {
        double number;
        const enum numeral numeral = read_cell(decoder, column, word, &number);
        count_pixel(&decoder->pixels, number);
        if (!columns->has_pixels && is_rounded(word, number) &&
            !may_round(decoder, column, word, number))
            return false;
        if (numeral > NUMERAL_NUMBER)
            table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                        "value %zu of column \"%.200s\" is no number", count, name);
        else if (columns->has_pixels && !is_pixel(number))
            table_fault(decoder->table, decoder->index, FAULT_NO_PIXEL,
                        "value %zu of column \"%.200s\" is %.9g, and a pixel is a whole number "
                        "from 0 to 255",
                        count, name, number);
        else if (count < columns->list_size && columns->has_pixels)
            out[count] = (uint8_t)number;
        else if (count < columns->list_size)
            memcpy(out + count * sizeof number, &number, sizeof number);
    }
    if (count != columns->list_size)
        table_fault(decoder->table, decoder->index, FAULT_SHAPE,
                    "column \"%.200s\" has %zu value%s, and in other rows %zu", name, count,
                    plural(count), columns->list_size);
    return true;
}

static void report_blank(const struct decoder *decoder, enum part part)
{
    static const char *const meanings[PARTS] = {"label", "identifier", "split", "file"};
    const size_t column = decoder->columns->of_part[part];
    const char *text = cell_in(decoder, column);
    table_fault(decoder->table, decoder->index, FAULT_MISSING_PART,
                "the row has no %s: column \"%.200s\" is %s", meanings[part],
                name_of(decoder->columns, column), *text ? text : "blank");
}

static bool read_number(struct decoder *decoder, enum part part, const struct field *field,
                        uint8_t *out)
{
    const size_t column = decoder->columns->of_part[part];
    const char *text = cell_in(decoder, column);
    double number;
    int64_t whole;
    const enum numeral numeral = read_cell(decoder, column, text, &number);
    decoder->label = part == PART_LABEL ? number : decoder->label;
    if (part == PART_ID && read_identifier(text, &whole))
        memcpy(out, &whole, sizeof whole);
    else if (part == PART_ID && *text)
        table_fault(
            decoder->table, decoder->index, FAULT_WRONG_TYPE,
            "column \"%.200s\" holds \"%.60s\", and identifiers are to be plain whole numbers",
            name_of(decoder->columns, column), text);
    else if (numeral > NUMERAL_NUMBER)
        report_text(decoder, column, numeral);
    else if (numeral == NUMERAL_BLANK && (part == PART_ID || !field->allows_nan))
        report_blank(decoder, part);
    else if (field->role == ROLE_LABEL && is_rounded(text, number))
        table_fault(decoder->table, decoder->index, FAULT_NO_CLASS,
                    "label %.60s is too large for a class", text);
    else
        memcpy(out, &number, sizeof number);
    return field->role != ROLE_TARGET || !is_rounded(text, number) ||
           may_round(decoder, column, text, number);
}

static bool is_missing(enum part part, const struct field *field, const char *text)
{
    /* "None" is a common class name, although pandas reads it as missing. */
    if (field->role == ROLE_LABEL)
        return spells_missing(text) && strcmp(text, "None") != 0;
    return !*text && (part == PART_SPLIT || part == PART_PATH);
}

/* Fails if the text has to be stored or matched as a name, and needs an encoding for that. */
static bool can_use_text(const struct decoder *decoder, enum part part, const struct field *field,
                         const char *text)
{
    const struct dataset *dataset = decoder->table->dataset;
    const char *purpose = NULL;
    if (part == PART_PATH)
        purpose = "found as a file";
    else if (field_holds_classes(field) && dataset->classes_are_named_by_option)
        purpose = "matched with --class-names";
    else if (dataset->purpose == PURPOSE_SHARDS && part != PART_SPLIT)
        purpose = part == PART_ID ? "stored as an identifier" : "stored as a class name";
    if (!purpose || !needs_encoding(decoder->columns, text))
        return true;
    /* The files may be named in the same encoding as the table. */
    return (part == PART_PATH && locator_finds(decoder->locator, text)) ||
           refuse_undecoded(decoder->columns, decoder->table->lines[decoder->index], text, purpose,
                            decoder->err);
}

static bool read_part(struct decoder *decoder, enum part part)
{
    struct table *table = decoder->table;
    const struct columns *columns = decoder->columns;
    const size_t number = columns->field_of_part[part];
    const struct field *field = field_at(&table->schema, number);
    const char *text = cell_in(decoder, columns->of_part[part]);
    struct cell *cells = table_column(table, number)->cells;
    if (part == PART_LIST)
        return read_list(decoder, text, value_in(decoder, number));
    if (field->form == FORM_DENSE)
        return read_number(decoder, part, field, value_in(decoder, number));
    if (is_missing(part, field, text)) {
        report_blank(decoder, part);
    } else if (cells) {
        if (!can_use_text(decoder, part, field, text))
            return false;
        const char *copy = arena_copy(&table->arena, text, strlen(text));
        if (copy && part == PART_PATH) {
            table->members[decoder->index] = copy;
            return locator_load(decoder->locator, table, decoder->index, copy,
                                &cells[decoder->index], decoder->err);
        }
        cells[decoder->index] = (struct cell){.bytes = (const uint8_t *)copy, .size = strlen(text)};
    }
    return true;
}

static void survey_row(struct decoder *decoder, struct survey *survey)
{
    const struct columns *columns = decoder->columns;
    const size_t column = survey->column;
    double number = column == columns->of_part[PART_LABEL] ? decoder->label : NAN;
    if (survey->kind == SURVEY_LABEL && !isnan(number)) {
        count_single_label(survey->counts, number);
        return;
    }
    const char *text = cell_in(decoder, column);
    const size_t pixel = decoder->skipped ? column - feature_at(columns, 0) : NO_COLUMN;
    if (pixel <= decoder->skipped)
        number = value_in(decoder, columns->feature_field)[pixel];
    else if ((survey->kind == SURVEY_CORNER ||
              (survey->kind == SURVEY_LABEL && column != columns->of_part[PART_LABEL])) &&
             isnan(number))
        read_numeral(text, decoder->mark, &number);
    count_surveyed(&decoder->counts, survey, text, number);
}

/* Adds the row to the evidence. Its features and its list were counted while they were read. */
static void count_row(struct decoder *decoder)
{
    const struct columns *columns = decoder->columns;
    decoder->counts.rows++;
    for (size_t i = 0; i < BUFFER_COUNT(&columns->others, size_t); i++) {
        const size_t column = BUFFER_ITEMS(&columns->others, size_t)[i];
        const bool is_label = column == columns->of_part[PART_LABEL];
        if (column == columns->of_part[PART_LIST] || (is_label && !isnan(decoder->label)))
            continue;
        const char *text = cell_in(decoder, column);
        if (count_text(decoder, column, text) == CONTENT_NUMBER && is_label)
            read_numeral(text, decoder->mark, &decoder->label);
    }
    for (size_t i = 0; i < decoder->survey_count; i++)
        survey_row(decoder, &decoder->surveys[i]);
    if (decoder->skipped)
        decoder->pixels.pixels =
            !all_zero(value_in(decoder, columns->feature_field), feature_count(columns));
    if (columns->counts_pixels)
        count_pixel_row(&decoder->counts.pixel_rows, decoder->pixels);
}

static bool begin_counting(struct decoder *decoder)
{
    struct table *table = decoder->table;
    const struct buffer *surveys = &decoder->columns->surveys;
    decoder->survey_count = BUFFER_COUNT(surveys, struct survey);
    decoder->surveys = arena_allocate(&table->arena, surveys->size);
    for (size_t i = 0; decoder->surveys && i < decoder->survey_count; i++)
        decoder->surveys[i] = BUFFER_ITEMS(surveys, struct survey)[i];
    return table_counts_begin(&decoder->counts, decoder->columns->width, &table->pool.evidence,
                              &table->arena);
}

static void save_counts(const struct decoder *decoder)
{
    save_table_counts(&decoder->counts);
    for (size_t i = 0; i < decoder->survey_count; i++)
        save_survey(&decoder->counts, &decoder->surveys[i]);
    if (has_part(decoder->columns, PART_PATH))
        save_path_column(&decoder->counts, decoder->columns->of_part[PART_PATH]);
}

static bool decode_row(struct decoder *decoder, const uint8_t *bytes,
                       const struct claimed_row *claimed)
{
    const struct columns *columns = decoder->columns;
    const struct row *row = &claimed->row;
    if (row->is_unclosed) {
        table_fault(decoder->table, decoder->index, FAULT_RECORD_CORRUPT,
                    row->has_stray_quote
                        ? "a stray quote is opened, and other readers take the rows up to the "
                          "next quote for one cell"
                        : "a quote is opened and never closed");
        return true;
    }
    if (row->size % unit_size(&columns->dialect.encoding) != 0) {
        table_fault(decoder->table, decoder->index, FAULT_TRUNCATED,
                    "the file ends in the middle of a character");
        return true;
    }
    struct span text;
    if (!splitter_decode(&decoder->splitter, &columns->dialect, bytes, row, &text)) {
        table_fault(decoder->table, decoder->index, FAULT_RECORD_CORRUPT, "the row is not valid %s",
                    columns->dialect.encoding.name);
        return true;
    }
    decoder->skipped = 0;
    decoder->pixels = (struct pixel_counts){0};
    decoder->label = NAN;
    decoder->mark = claimed->mark;
    const bool may_cut_characters = columns->dialect.delimiter == '|' &&
                                    utf8_prefix_size(text.at, span_size(text)) < span_size(text);
    if (decoder->pixels_are_adjacent && !row->has_quotes && !may_cut_characters)
        text = take_pixels(decoder, text);
    splitter_clear(&decoder->splitter);
    const size_t width =
        splitter_split(&decoder->splitter, &columns->dialect, text, row) + decoder->skipped;
    if (repeats_header(decoder, width)) {
        table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                    "the header is repeated, as where files were joined");
        return true;
    }
    if (!has_right_width(decoder, width, may_cut_characters))
        return true;
    decoder->kinds[decoder->index] = caption_of_row(decoder);
    if (columns->feature_field != NO_FIELD && !decoder->skipped) {
        if (columns->has_pixels)
            read_pixels(decoder);
        else if (!read_features(decoder))
            return false;
    }
    if (claimed->conflict)
        table_fault(decoder->table, decoder->index, FAULT_LABEL_CONFLICT, "%s", claimed->conflict);
    for (enum part part = 0; part < PARTS; part++) {
        if (columns->field_of_part[part] != NO_FIELD && !read_part(decoder, part))
            return false;
    }
    count_row(decoder);
    return true;
}

static bool pixels_are_adjacent(const struct columns *columns)
{
    const size_t count = feature_count(columns);
    size_t i = 0;
    while (i < count && feature_at(columns, i) == feature_at(columns, 0) + i)
        i++;
    const size_t id = columns->of_part[PART_ID];
    return columns->has_pixels && count > 1 && i == count &&
           (id < feature_at(columns, 0) || id > feature_at(columns, count - 1));
}

static bool make_columns(struct table *table, size_t count)
{
    if (!table_set_count(table, count))
        return false;
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        const struct field *field = field_at(&table->schema, i);
        if (field->form == FORM_DENSE)
            table_make_values(table, i);
        else if (field->form == FORM_TEXT || !in_prescan(table->dataset) ||
                 prescan_needs_field(table->dataset, field))
            table_make_cells(table, i);
        if (field->form == FORM_IMAGE)
            table->members = arena_zeros(&table->arena, count * sizeof *table->members);
    }
    return !table->arena.failed;
}

/* A prescan needs to know which rows are bad. It needs the values of features only if a rule looks
 * at them, or if the batch has the file's last rows, which may hold totals. */
static bool needs_feature_values(const struct columns *columns, const struct batch *batch)
{
    const struct dataset *dataset = table_of(batch)->dataset;
    if (!in_prescan(dataset) || columns->feature_field == NO_FIELD || batch->place < CLOSING_ROWS)
        return true;
    const struct field *field = field_at(&columns->schema, columns->feature_field);
    const struct expectation *expected = field_expectation(field, dataset->options);
    return expected->has_range || expected->has_sum || field_is_picture(field);
}

static const uint8_t *row_bytes(const struct decoder *decoder)
{
    const struct table *table = decoder->table;
    return table->stored.data + BUFFER_ITEMS(&table->starts, uint32_t)[decoder->index];
}

/* If some row says that it is a total, converts the features that were only tested. */
static void convert_for_totals(struct decoder *decoder, const struct claimed_row *rows)
{
    const size_t row_count = decoder->table->count, count = feature_count(decoder->columns);
    bool has_total = false;
    for (size_t i = 0; i < row_count; i++)
        has_total |= decoder->kinds[i] == SAYS_TOTAL;
    for (decoder->index = 0; has_total && decoder->index < row_count; decoder->index++) {
        if (!decoder->unconverted[decoder->index])
            continue;
        decoder->mark = rows[decoder->index].mark;
        splitter_read(&decoder->splitter, &decoder->columns->dialect, row_bytes(decoder),
                      &rows[decoder->index].row);
        for (size_t i = 0; i < count; i++)
            i += read_plain_features(decoder, i, count - i, true);
    }
}

bool decode_rows(const struct columns *columns, struct locator *locator, const struct batch *batch,
                 struct error *err)
{
    struct table *table = table_of(batch);
    struct decoder decoder = {.columns = columns,
                              .locator = locator,
                              .table = table,
                              .pixels_are_adjacent = pixels_are_adjacent(columns),
                              .kinds =
                                  arena_zeros(&table->arena, batch->count * sizeof(enum row_kind)),
                              .err = err};
    const struct claimed_row *rows = table->priv;
    if (!needs_feature_values(columns, batch))
        decoder.unconverted = arena_zeros(&table->arena, batch->count * sizeof(bool));
    bool ok = (begin_counting(&decoder) && make_columns(table, batch->count)) || fail_memory(err);
    for (; ok && decoder.index < batch->count; decoder.index++)
        ok = decode_row(&decoder, row_bytes(&decoder), &rows[decoder.index]);
    if (ok && decoder.unconverted)
        convert_for_totals(&decoder, rows);
    if (ok)
        save_counts(&decoder);
    if (ok)
        reject_totals(&(struct totals_search){.columns = columns,
                                              .table = table,
                                              .starts_file = batch->first_record == 0,
                                              .rows_after = batch->place,
                                              .kinds = decoder.kinds});
    ok = ok && splitter_is_sound(&decoder.splitter, err) &&
         (!(table->arena.failed || decoder.short_row.failed) || fail_memory(err));
    splitter_free(&decoder.splitter);
    buffer_free(&decoder.short_row);
    return ok;
}
