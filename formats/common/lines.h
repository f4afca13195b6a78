/* Reads lines, words and numbers for the text formats. It works on bytes, whatever the encoding. */
#ifndef FORMATS_COMMON_LINES_H
#define FORMATS_COMMON_LINES_H

#include "base/encoding.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/io/stream.h"

struct line {
    struct span text;        /* Without a byte-order mark, and without blanks around it. */
    uint32_t offset, number; /* Both count from 0 at the start of the view. */
};

/* A cursor over the lines of a view. Set `view`, and leave the rest as zeros. */
struct lines {
    struct view view;
    size_t used;
    uint32_t count;
};

static inline bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static inline struct span span_trim(struct span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* Returns an empty span when there are no more words. */
static inline struct span take_word(struct span *rest)
{
    while (rest->at < rest->end && is_blank(*rest->at))
        rest->at++;
    const uint8_t *start = rest->at;
    while (rest->at < rest->end && !is_blank(*rest->at))
        rest->at++;
    return (struct span){start, rest->at};
}

/* Takes everything before the next `separator`, and skips the separator. */
static inline struct span take_until(struct span *rest, uint8_t separator)
{
    struct span part = {rest->at, rest->at};
    while (part.end < rest->end && *part.end != separator)
        part.end++;
    rest->at = part.end + (part.end < rest->end);
    return part;
}

/* Takes a sign, if any, and digits. The value stops growing past 32 bits. */
static inline bool take_integer(struct span *rest, int64_t *value)
{
    const bool is_negative = span_byte(*rest, 0) == '-';
    const size_t sign = is_negative || span_byte(*rest, 0) == '+';
    if (!is_digit(span_byte(*rest, sign)))
        return false;
    int64_t size = 0;
    for (rest->at += sign; is_digit(span_byte(*rest, 0)); rest->at++)
        size = size > UINT32_MAX ? size : 10 * size + (*rest->at - '0');
    *value = is_negative ? -size : size;
    return true;
}

static inline bool read_integer(struct span word, int64_t *value)
{
    return take_integer(&word, value) && word.at == word.end;
}

/* Gives the next line that is whole and not blank. */
static ALWAYS_INLINE bool next_line(struct lines *lines, struct line *line)
{
    while (lines->used < lines->view.size) {
        const uint8_t *start = lines->view.bytes + lines->used;
        const size_t left = lines->view.size - lines->used;
        const uint8_t *newline = memchr(start, '\n', left);
        if (!newline && !lines->view.is_last)
            return false;
        struct span text = {start, newline ? newline : start + left};
        skip_byte_order_mark(&text);
        *line = (struct line){span_trim(text), (uint32_t)lines->used, lines->count++};
        lines->used += newline ? (size_t)(newline - start) + 1 : left;
        if (line->text.at < line->text.end)
            return true;
    }
    return false;
}

/* A comment may not hide the records that follow a lone CR, or that zeros have overwritten. */
static inline bool is_comment(struct span line)
{
    return span_starts(line, "#") && !memchr(line.at, '\r', span_size(line)) &&
           !memchr(line.at, 0, span_size(line));
}

/* Like next_line, but also skips the lines that start with "#". */
static ALWAYS_INLINE bool next_uncommented_line(struct lines *lines, struct line *line)
{
    while (next_line(lines, line)) {
        if (!is_comment(line->text))
            return true;
    }
    return false;
}

/* Says why `text` cannot be read. `why` is NULL if there is no error. */
struct text_error {
    struct span text;
    const char *why;
};

static inline uint64_t count_lines(const uint8_t *bytes, size_t size)
{
    /* In steps of this size the compiler can count in bytes, which is several times as fast. */
    const size_t step = 128;
    uint64_t total = 0;
    for (; size >= step; bytes += step, size -= step) {
        uint8_t count = 0;
        for (size_t i = 0; i < step; i++)
            count += bytes[i] == '\n';
        total += count;
    }
    for (size_t i = 0; i < size; i++)
        total += bytes[i] == '\n';
    return total;
}

/* Skips the rest of a line, however long. Returns whether it found a newline. */
bool pass_line(struct stream *stream);

/* Skips blank lines. Returns false if they may go on beyond the view. */
bool pass_blank_lines(struct lines *lines);

enum {
    MAX_QUOTE = 40,
};

struct quote {
    char text[MAX_QUOTE + sizeof "\"...\""];
    const char *hint; /* A likely cause to end the message with. It is usually empty. */
};

/* Quotes the start of some text, with anything unprintable replaced. */
struct quote quote_of(struct span text);

/* Tells whether any line starts with this word. */
bool has_line(struct view view, const char *word);

/* What a line says about the format of its file. */
enum line_match {
    LINE_FOREIGN, /* The format has no such line. */
    LINE_NEUTRAL,
    LINE_FITTING,     /* The line fits the format, but other text might too. */
    LINE_DISTINCTIVE, /* The line fits, and would not do so by chance. */
    LINE_MATCHES,
};

/* Implements a text format's `probe`, given a function that classifies one line. */
enum probe_score probe_lines(const struct format *format, const struct probe_data *data,
                             enum line_match (*match_line)(struct span line));

#endif
