#include "formats/arrays/csv/quotes.h"

enum {
    /* Evidence is counted in cells that hold what their columns hold, such as a number. */
    LEAST_EVIDENCE = 2,
    LEAST_EVIDENCE_AMONG_LONG_CELLS = 4,
    LEAST_LINES_OF_TEXT = 3, /* Where all columns hold text, only the delimiters give evidence. */
};

static bool has_typed_column(const struct columns *columns)
{
    for (size_t column = 0; column < columns->width; column++) {
        const enum content content = content_in(columns, column);
        if (content != CONTENT_BLANK && content != CONTENT_TEXT)
            return true;
    }
    return false;
}

struct delimiters {
    size_t count;
    bool are_punctuation; /* One is followed by a space or ends the line, as commas in prose are. */
};

static struct delimiters find_delimiters(struct text_bytes line, char delimiter)
{
    struct delimiters found = {0};
    const uint8_t *end = line.bytes + line.size;
    for (const uint8_t *at = line.bytes;
         (at = memchr(at, delimiter, (size_t)(end - at))) != NULL;) {
        found.count++;
        found.are_punctuation |= ++at == end || *at == ' ';
    }
    return found;
}

/* Looks at no more of a cell than a number can fill. */
static enum content content_of_start(struct text_bytes cell, enum content wanted)
{
    while (cell.size > 0 && *cell.bytes == ' ')
        cell.bytes++, cell.size--;
    while (cell.size > 0 && cell.bytes[cell.size - 1] == ' ')
        cell.size--;
    /* Most lines of prose end the search here. */
    if (wanted == CONTENT_NUMBER && memchr(cell.bytes, ' ', cell.size))
        return CONTENT_TEXT;
    char text[MAX_NUMERAL + 1];
    *(char *)mempcpy(text, cell.bytes, min_u64(cell.size, MAX_NUMERAL)) = '\0';
    return content_of(text, MARK_UNKNOWN);
}

/* Returns the evidence that one line is a row, which is 0 if it cannot be one. */
static size_t weigh_line(const struct columns *columns, struct splitter *splitter,
                         const uint8_t *bytes, const struct row *line)
{
    const struct dialect *dialect = &columns->dialect;
    struct text_bytes text;
    if (!splitter_decode(splitter, dialect, bytes, line, &text))
        return 0;
    const struct delimiters delimiters = find_delimiters(text, dialect->delimiter);
    if (!fits_width(columns, delimiters.count + 1))
        return 0;
    if (!has_typed_column(columns))
        return delimiters.count > 0 && !delimiters.are_punctuation;
    const uint8_t *end = text.bytes + text.size;
    const uint8_t *cell = text.bytes;
    size_t evidence = 0;
    for (size_t column = 0; column < columns->width; column++) {
        const uint8_t *next = memchr(cell, dialect->delimiter, (size_t)(end - cell));
        const struct text_bytes own = {cell, (size_t)((next ? next : end) - cell)};
        cell = next ? next + 1 : end;
        const enum content wanted = content_in(columns, column);
        /* The cell with the stray quote says nothing. */
        if (wanted == CONTENT_BLANK || wanted == CONTENT_TEXT || memchr(own.bytes, '"', own.size))
            continue;
        const enum content found = content_of_start(own, wanted);
        if (found != wanted && found != CONTENT_BLANK)
            return 0;
        evidence += found == wanted;
    }
    return evidence;
}

bool lines_are_rows(const struct columns *columns, struct splitter *splitter,
                    struct text_bytes text, size_t lines, bool has_long_cells)
{
    size_t rows = 0, others = 0, evidence = 0;
    /* Some of the lines may be bad rows, but more than two thirds must be good ones. */
    for (size_t at = 0; at < text.size && 3 * others < lines;) {
        const struct row line = cut_line(&columns->dialect.encoding,
                                         (struct text_bytes){text.bytes + at, text.size - at});
        const size_t weight = line.size ? weigh_line(columns, splitter, text.bytes + at, &line) : 0;
        rows += weight > 0;
        others += weight == 0 && line.size > 0;
        evidence += weight;
        at += line.whole_size;
    }
    if (3 * others >= lines || rows <= 2 * others || rows < 2)
        return false;
    return evidence >= (has_long_cells              ? LEAST_EVIDENCE_AMONG_LONG_CELLS
                        : has_typed_column(columns) ? LEAST_EVIDENCE
                                                    : LEAST_LINES_OF_TEXT);
}
