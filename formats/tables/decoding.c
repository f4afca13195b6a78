#include "formats/tables/decoding.h"

#include <math.h>

#include "base/text.h"

struct decoder {
    const struct columns *columns;
    struct locator *locator;
    struct table *table;
    struct splitter splitter;
    struct buffer short_row;
    bool pixels_are_adjacent;

    /* Of the row in hand. */
    size_t index;
    size_t skipped; /* Columns that the fast way has read, and the splitter never saw. */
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

/* Reads the pixels if they are plain, and returns the row with a single one in their place. */
static struct text_bytes take_pixels(struct decoder *decoder, struct text_bytes text)
{
    const struct columns *columns = decoder->columns;
    const uint8_t *end = text.bytes + text.size;
    const uint8_t *start = text.bytes;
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
    buffer_append(row, text.bytes, (size_t)(start - text.bytes));
    buffer_print(row, "0");
    buffer_append(row, rest, (size_t)(end - rest));
    decoder->skipped = feature_count(columns) - 1;
    return (struct text_bytes){row->data, row->size};
}

static bool repeats_header(const struct decoder *decoder, size_t width)
{
    const struct columns *columns = decoder->columns;
    const size_t first = columns->lacks_first_name;
    size_t column = first;
    while (columns->has_header && column < columns->width && column - first < width &&
           strcmp(cell_in(decoder, column - first), name_of(columns, column)) == 0)
        column++;
    return column == columns->width;
}

/* A spreadsheet's row of sums would otherwise pass for a record. */
static bool is_total(const struct decoder *decoder)
{
    return decoder->columns->of_part[PART_LABEL] != 0 &&
           is_one_of(cell_in(decoder, 0), "total totals sum summe \u5408\u8a08");
}

static bool has_right_width(const struct decoder *decoder, size_t width)
{
    const struct columns *columns = decoder->columns;
    size_t column = columns->width;
    while (column < min_u64(width, columns->padded_width) && !*cell_in(decoder, column))
        column++;
    if (column == width)
        return true;
    table_fault(decoder->table, decoder->index, FAULT_ROW_LENGTH,
                "the row has %zu field%s, and the table has %zu column%s", width, plural(width),
                columns->width, plural(columns->width));
    return false;
}

static void complain_of_text(const struct decoder *decoder, size_t column, enum numeral numeral)
{
    const char *text = cell_in(decoder, column);
    double number;
    const bool has_other_mark = read_numeral(text, MARK_UNKNOWN, &number) == NUMERAL_NUMBER;
    table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                "column \"%.200s\" holds \"%.60s\", %s", name_of(decoder->columns, column), text,
                numeral == NUMERAL_AMBIGUOUS
                    ? "whose comma may be a decimal mark or a thousands separator; write it with a "
                      "point, or without the comma"
                : has_other_mark ? "whose decimal mark is not that of the first rows"
                                 : "which is no number");
}

static void read_pixel(const struct decoder *decoder, size_t column, uint8_t *pixel)
{
    const char *text = cell_in(decoder, column);
    double number;
    const enum numeral numeral = read_numeral(text, decoder->columns->dialect.mark, &number);
    *pixel = is_pixel(number) ? (uint8_t)number : 0;
    if (numeral > NUMERAL_NUMBER)
        complain_of_text(decoder, column, numeral);
    else if (!is_pixel(number))
        table_fault(decoder->table, decoder->index, FAULT_NO_PIXEL,
                    "column \"%.200s\" is %.60s, and a pixel is a whole number from 0 to 255",
                    name_of(decoder->columns, column), *text ? text : "blank");
}

static double read_feature(const struct decoder *decoder, size_t column, bool allows_nan)
{
    const char *text = cell_in(decoder, column);
    const char *name = name_of(decoder->columns, column);
    double number;
    const enum numeral numeral = read_numeral(text, decoder->columns->dialect.mark, &number);
    if (numeral == NUMERAL_NUMBER || (numeral == NUMERAL_BLANK && allows_nan))
        return number;
    if (numeral == NUMERAL_BLANK) {
        table_fault(decoder->table, decoder->index, FAULT_BLANK_CELL, "column \"%.200s\" is %s",
                    name, *text ? text : "blank");
    } else if (content_in(decoder->columns, column) == CONTENT_BLANK && !allows_nan) {
        /* Nothing has shown that this column is numeric: it may be one of rare remarks. */
        table_fault(decoder->table, decoder->index, FAULT_BLANK_CELL,
                    "column \"%.200s\" holds \"%.60s\", and is blank in the first rows", name,
                    text);
    } else {
        complain_of_text(decoder, column, numeral);
        return 0;
    }
    return NAN;
}

static void read_features(const struct decoder *decoder)
{
    const struct columns *columns = decoder->columns;
    const bool allows_nan = field_at(&columns->schema, columns->feature_field)->allows_nan;
    uint8_t *out = value_in(decoder, columns->feature_field);
    for (size_t i = 0; i < feature_count(columns); i++) {
        if (columns->has_pixels) {
            read_pixel(decoder, feature_at(columns, i), out + i);
        } else {
            const double number = read_feature(decoder, feature_at(columns, i), allows_nan);
            memcpy(out + i * sizeof number, &number, sizeof number);
        }
    }
}

static void read_list(const struct decoder *decoder, const char *text, const char *name,
                      uint8_t *out)
{
    const struct columns *columns = decoder->columns;
    const uint8_t *end = (const uint8_t *)text + strlen(text);
    if (columns->has_pixels &&
        read_plain_pixels((const uint8_t *)text, end, ' ', out, columns->list_size) == end)
        return;
    size_t count = 0;
    enum numeral numeral;
    for (double number; read_listed(&text, columns->dialect.mark, &numeral, &number); count++) {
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
}

static void complain_of_blank(const struct decoder *decoder, enum part part)
{
    static const char *const meanings[PARTS] = {"label", "identifier", "split", "file"};
    const size_t column = decoder->columns->of_part[part];
    const char *text = cell_in(decoder, column);
    table_fault(decoder->table, decoder->index, FAULT_MISSING_PART,
                "the row has no %s: column \"%.200s\" is %s", meanings[part],
                name_of(decoder->columns, column), *text ? text : "blank");
}

static void read_number(const struct decoder *decoder, enum part part, const struct field *field,
                        uint8_t *out)
{
    const size_t column = decoder->columns->of_part[part];
    const char *text = cell_in(decoder, column);
    double number;
    int64_t whole;
    const enum numeral numeral = read_numeral(text, decoder->columns->dialect.mark, &number);
    if (part == PART_ID && read_identifier(text, &whole))
        memcpy(out, &whole, sizeof whole);
    else if (part == PART_ID && *text)
        table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                    "column \"%.200s\" holds \"%.60s\", and plain whole numbers in the first rows",
                    name_of(decoder->columns, column), text);
    else if (numeral > NUMERAL_NUMBER)
        complain_of_text(decoder, column, numeral);
    else if (numeral == NUMERAL_BLANK && (part == PART_ID || !field->allows_nan))
        complain_of_blank(decoder, part);
    else
        memcpy(out, &number, sizeof number);
}

static bool is_missing(enum part part, const struct field *field, const char *text)
{
    double number;
    /* None is a common name for a class. */
    if (field->role == ROLE_LABEL)
        return read_numeral(text, MARK_POINT, &number) == NUMERAL_BLANK &&
               strcmp(text, "None") != 0;
    return !*text && (part == PART_SPLIT || part == PART_PATH);
}

static bool read_part(const struct decoder *decoder, enum part part, struct error *err)
{
    struct table *table = decoder->table;
    const struct columns *columns = decoder->columns;
    const size_t number = columns->field_of_part[part];
    const struct field *field = field_at(&table->schema, number);
    const char *text = cell_in(decoder, columns->of_part[part]);
    struct cell *cells = table_column(table, number)->cells;
    if (part == PART_LIST) {
        read_list(decoder, text, name_of(columns, columns->of_part[part]),
                  value_in(decoder, number));
    } else if (field->form == FORM_DENSE) {
        read_number(decoder, part, field, value_in(decoder, number));
    } else if (is_missing(part, field, text)) {
        complain_of_blank(decoder, part);
    } else if (cells) {
        const char *copy = arena_copy(&table->arena, text, strlen(text));
        if (copy && part == PART_PATH) {
            table->members[decoder->index] = copy;
            return locator_load(decoder->locator, table, decoder->index, copy,
                                &cells[decoder->index], err);
        }
        cells[decoder->index] = (struct cell){.bytes = (const uint8_t *)copy, .size = strlen(text)};
    }
    return true;
}

static bool decode_row(struct decoder *decoder, const uint8_t *bytes,
                       const struct claimed_row *claimed, struct error *err)
{
    const struct columns *columns = decoder->columns;
    const struct row *row = &claimed->row;
    if (row->is_unclosed) {
        table_fault(decoder->table, decoder->index, FAULT_RECORD_CORRUPT,
                    "a quote is opened and never closed");
        return true;
    }
    if (row->size % unit_size(columns->dialect.encoding) != 0) {
        table_fault(decoder->table, decoder->index, FAULT_TRUNCATED,
                    "the file ends in the middle of a UTF-16 character");
        return true;
    }
    struct text_bytes text = splitter_decode(&decoder->splitter, &columns->dialect, bytes, row);
    decoder->skipped = 0;
    if (decoder->pixels_are_adjacent && !row->has_quotes)
        text = take_pixels(decoder, text);
    splitter_clear(&decoder->splitter);
    const size_t width =
        splitter_split(&decoder->splitter, &columns->dialect, text, row) + decoder->skipped;
    if (repeats_header(decoder, width)) {
        table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                    "the header is repeated, as where files were joined");
        return true;
    }
    if (claimed->is_last && is_total(decoder)) {
        table_fault(decoder->table, decoder->index, FAULT_WRONG_TYPE,
                    "the last row holds totals, and is no record");
        return true;
    }
    if (!has_right_width(decoder, width))
        return true;
    if (columns->feature_field != NO_FIELD && !decoder->skipped)
        read_features(decoder);
    if (claimed->conflict)
        table_fault(decoder->table, decoder->index, FAULT_LABEL_CONFLICT, "%s", claimed->conflict);
    for (enum part part = 0; part < PARTS; part++) {
        if (columns->field_of_part[part] != NO_FIELD && !read_part(decoder, part, err))
            return false;
    }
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
        else if (field->form == FORM_TEXT || !table->dataset->is_census ||
                 census_needs_field(table->dataset, field))
            table_make_cells(table, i);
        if (field->form == FORM_IMAGE)
            table->members = arena_zeros(&table->arena, count * sizeof *table->members);
    }
    return !table->arena.failed;
}

bool decode_rows(const struct columns *columns, struct locator *locator, struct table *table,
                 size_t count, struct error *err)
{
    struct decoder decoder = {columns, locator, table,
                              .pixels_are_adjacent = pixels_are_adjacent(columns)};
    const struct claimed_row *rows = table->detail;
    bool going = make_columns(table, count) || fail_memory(err);
    for (; going && decoder.index < count; decoder.index++)
        going = decode_row(
            &decoder, table->stored.data + BUFFER_ITEMS(&table->starts, uint32_t)[decoder.index],
            &rows[decoder.index], err);
    going = going && splitter_is_sound(&decoder.splitter, err) &&
            (!(table->arena.failed || decoder.short_row.failed) || fail_memory(err));
    splitter_free(&decoder.splitter);
    buffer_free(&decoder.short_row);
    return going;
}
