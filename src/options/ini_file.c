/* inih parses the keys and values. It gets its lines from next_line(), because on its own it
 * refuses a key without a value, and it misreads these without any error:
 *
 *   - An indented key becomes one more value of the key above it.
 *   - A line of over 199 bytes becomes two lines, so the end of a comment can set an option.
 *   - Lines that end in a lone carriage return become one line.
 *   - Text after a heading is dropped, and a misspelt heading with no keys goes unseen.
 *   - Quotes, and a comment that starts with #, stay in the value.
 *
 * inih has settings for some of these, but they are fixed when it is built, or, in Debian's build,
 * shared with the program that has loaded our library. */
#include "src/options/ini_file.h"

#include <ini.h>
#include <stdio.h>

#include "src/options/commands.h"

#define BLANKS " \t"
#define COMMENT_STARTS "#;"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
    MAX_LINE = 196, /* A line of this length fits inih's default buffer. */
    LINE_SIZE = MAX_LINE + 4,
};

struct ini_reader {
    const char *rest; /* The text that inih has not been given yet. */
    ini_callback *callback;
    void *context;
    unsigned line, error_line;
    char section[LINE_SIZE];
    bool has_key; /* The section has had a key, which was indented by `key_indent`. */
    size_t key_indent;
    bool continues, is_bare_key; /* These describe the current line. */
    struct error *err;
};

/* Keeps the error that is earliest in the file. */
static void set_error(struct ini_reader *reader, unsigned line, const char *message)
{
    if (reader->error_line && reader->error_line <= line)
        return;
    reader->error_line = line;
    error_set(reader->err, "line %u: %s", line, message);
}

static void emit_entry(struct ini_reader *reader, const char *key, const char *value)
{
    const struct ini_entry entry = {.section = reader->section,
                                    .key = key,
                                    .value = value,
                                    .line = reader->line,
                                    .continues = reader->continues};
    struct error problem;
    if (!reader->callback(reader->context, &entry, &problem))
        set_error(reader, reader->line, problem.message);
}

/* Copies a name in lower case, with - in place of _. */
static void normalise_name(char name[LINE_SIZE], const char *text, size_t length)
{
    snprintf(name, LINE_SIZE, "%.*s", (int)length, text);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static bool is_blank_or_comment(const char *text)
{
    return strchr(COMMENT_STARTS, *skip_blanks(text)) != NULL;
}

/* Copies a value without its quotes and its comment. Returns false if the quotes are misplaced. */
static bool unquote(const char *text, char value[LINE_SIZE])
{
    const bool is_quoted = *text == '"' || *text == '\'';
    const char *end = is_quoted ? strchr(text + 1, *text) : text;
    while (!is_quoted && *end &&
           !((end == text || strchr(BLANKS, *end)) && is_blank_or_comment(end)))
        end++;
    if (is_quoted && (!end || !is_blank_or_comment(end + 1)))
        return false;
    snprintf(value, LINE_SIZE, "%.*s", (int)(end - text) - is_quoted, text + is_quoted);
    return true;
}

/* inih calls this for each value. */
static int take_value(void *context, const char *section, const char *name, const char *text)
{
    (void)section;
    struct ini_reader *reader = context;
    char key[LINE_SIZE], value[LINE_SIZE];
    normalise_name(key, name, strlen(name));
    if (unquote(text, value))
        emit_entry(reader, key, reader->is_bare_key ? NULL : value);
    else
        set_error(reader, reader->line,
                  "quotes must enclose the whole value, and \" ;\" starts a comment even in them");
    return 1;
}

static void take_heading(struct ini_reader *reader, const char *line)
{
    const char *name = skip_blanks(line + 1);
    const size_t length = strcspn(name, BLANKS "]");
    const char *end = skip_blanks(name + length);
    normalise_name(reader->section, name, length);
    reader->has_key = false;
    if (*end == ']' && is_blank_or_comment(end + 1))
        emit_entry(reader, NULL, NULL);
    else
        set_error(reader, reader->line, "a heading is one word in brackets, alone on its line");
}

/* Writes the line for inih, indented only if it continues a list. It does so if it is indented
 * deeper than the key above it, and does not itself set an option. A bare key gets an "=". */
static void prepare_line(struct ini_reader *reader, const char *line, size_t indent, char *out)
{
    char name[LINE_SIZE];
    normalise_name(name, line, strspn(line, NAME_LETTERS));
    const char *after = line + strlen(name);
    const bool sets_option = *skip_blanks(after) == '=' && any_option_named(name);
    reader->continues = reader->has_key && indent > reader->key_indent && !sets_option;
    reader->is_bare_key = !reader->continues && is_blank_or_comment(after);
    if (!reader->continues && *line == '[') {
        take_heading(reader, line);
        return;
    }
    reader->key_indent = reader->continues ? reader->key_indent : indent;
    reader->has_key = true;
    snprintf(out, LINE_SIZE, "%s%.*s%s", reader->continues ? " " : "", MAX_LINE,
             reader->is_bare_key ? name : line, reader->is_bare_key ? "=" : "");
}

/* inih calls this in place of fgets(). Comments and headings become empty lines, so that its line
 * numbers stay right. */
static char *next_line(char *out, int size, void *context)
{
    struct ini_reader *reader = context;
    if (!*reader->rest)
        return NULL;
    const char *start = skip_blanks(reader->rest);
    const size_t indent = (size_t)(start - reader->rest);
    size_t length = strcspn(start, "\r\n");
    reader->rest = start + length;
    reader->rest += *reader->rest == '\r';
    reader->rest += *reader->rest == '\n';
    reader->line++;
    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;

    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)min_u64(length, MAX_LINE), start);
    *out = '\0';
    if (is_blank_or_comment(line))
        return out;
    if (length <= MAX_LINE && size >= LINE_SIZE) {
        prepare_line(reader, line, indent, out);
        return out;
    }
    struct error problem;
    error_set(&problem,
              "it has %zu bytes, and a line has at most %d; a list may go on over indented lines",
              length, MAX_LINE);
    set_error(reader, reader->line, problem.message);
    return out;
}

bool ini_read(const char *text, ini_callback *callback, void *context, struct error *err)
{
    struct ini_reader reader = {.rest = text, .callback = callback, .context = context, .err = err};
    const int line = ini_parse_stream(next_line, &reader, take_value, &reader);
    if (line < 0)
        return fail_memory(err);
    if (line > 0)
        set_error(&reader, (unsigned)line, "it must be KEY = VALUE, a [section] or a # comment");
    return reader.error_line == 0;
}
