#include "formats/arrays/csv/csv.h"

enum {
    /* The evidence is the number of cells whose type fits their column. */
    MIN_EVIDENCE = 2,
    MIN_EVIDENCE_AMONG_LONG_CELLS = 4,
    MIN_LINES_OF_TEXT = 3, /* Where all columns hold text, only the delimiters give evidence. */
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

static struct delimiters find_delimiters(struct span line, char delimiter)
{
    struct delimiters found = {0};
    for (const uint8_t *at = line.at;
         (at = memchr(at, delimiter, (size_t)(line.end - at))) != NULL;) {
        found.count++;
        found.are_punctuation |= ++at == line.end || *at == ' ';
    }
    return found;
}

/* Classifies a cell by its first MAX_NUMERAL bytes. */
static enum content content_of_start(struct span cell, enum content wanted)
{
    while (cell.at < cell.end && *cell.at == ' ')
        cell.at++;
    while (cell.at < cell.end && cell.end[-1] == ' ')
        cell.end--;
    /* Most lines of prose end the search here. */
    if (wanted == CONTENT_NUMBER && memchr(cell.at, ' ', span_size(cell)))
        return CONTENT_TEXT;
    char text[MAX_NUMERAL + 1];
    *(char *)mempcpy(text, cell.at, min_u64(span_size(cell), MAX_NUMERAL)) = '\0';
    return content_of(text, MARK_UNKNOWN);
}

/* Returns the evidence that one line is a row, which is 0 if it cannot be one. */
static size_t weigh_line(const struct columns *columns, struct splitter *splitter,
                         const uint8_t *bytes, const struct row *line)
{
    const struct dialect *dialect = &columns->dialect;
    struct span text;
    if (!splitter_decode(splitter, dialect, bytes, line, &text))
        return 0;
    const struct delimiters delimiters = find_delimiters(text, dialect->delimiter);
    if (!fits_width(columns, delimiters.count + 1))
        return 0;
    if (!has_typed_column(columns))
        return delimiters.count > 0 && !delimiters.are_punctuation;
    const uint8_t *end = text.end;
    const uint8_t *cell = text.at;
    size_t evidence = 0;
    for (size_t column = 0; column < columns->width; column++) {
        const uint8_t *next = memchr(cell, dialect->delimiter, (size_t)(end - cell));
        const struct span own = {cell, next ? next : end};
        cell = next ? next + 1 : end;
        const enum content wanted = content_in(columns, column);
        /* Skip text columns, and the cell that has the stray quote. */
        if (wanted == CONTENT_BLANK || wanted == CONTENT_TEXT ||
            memchr(own.at, '"', span_size(own)))
            continue;
        const enum content found = content_of_start(own, wanted);
        if (found != wanted && found != CONTENT_BLANK)
            return 0;
        evidence += found == wanted;
    }
    return evidence;
}

bool lines_are_rows(const struct columns *columns, struct splitter *splitter, struct span text,
                    size_t lines, bool has_long_cells)
{
    size_t rows = 0, others = 0, evidence = 0;
    /* Some of the lines may be bad rows, but more than two thirds must be good ones. */
    for (size_t at = 0; at < span_size(text) && 3 * others < lines;) {
        const struct row line =
            cut_line(&columns->dialect.encoding, (struct span){text.at + at, text.end});
        const size_t weight = line.size ? weigh_line(columns, splitter, text.at + at, &line) : 0;
        rows += weight > 0;
        others += weight == 0 && line.size > 0;
        evidence += weight;
        at += line.whole_size;
    }
    if (3 * others >= lines || rows <= 2 * others || rows < 2)
        return false;
    return evidence >= (has_long_cells              ? MIN_EVIDENCE_AMONG_LONG_CELLS
                        : has_typed_column(columns) ? MIN_EVIDENCE
                                                    : MIN_LINES_OF_TEXT);
}
