#include "src/options/ini_file.h"

#include <ini.h>
#include <stdio.h>

#define BLANKS " \t"
#define COMMENT_MARKS "#;"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
    /* What fits the buffer of inih as it is usually built. No build reads more, so that a file
     * means the same everywhere. */
    MAX_LINE = 196,
    LINE_SIZE = MAX_LINE + 4,
};

struct reading {
    const char *next;
    const struct ini_listener *listener;
    unsigned line, error_line;
    char section[LINE_SIZE];
    bool has_key, continues, stands_alone;
    size_t key_indent;
    struct error *err;
};

static void complain(struct reading *reading, unsigned line, const char *message)
{
    if (reading->error_line && reading->error_line <= line)
        return;
    reading->error_line = line;
    error_set(reading->err, "line %u: %s", line, message);
}

static void pass_on(struct reading *reading, const char *key, const char *value)
{
    const struct ini_entry entry = {reading->section, key, value, reading->line,
                                    reading->continues};
    struct error problem;
    if (!reading->listener->take(reading->listener->context, &entry, &problem))
        complain(reading, reading->line, problem.message);
}

static void copy_name(char name[LINE_SIZE], const char *text, size_t length)
{
    snprintf(name, LINE_SIZE, "%.*s", (int)length, text);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
}

static const char *past_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* Whether nothing but a comment is left. */
static bool is_over(const char *text)
{
    return strchr(COMMENT_MARKS, *past_blanks(text)) != NULL;
}

static bool unquote(const char *text, char value[LINE_SIZE])
{
    const bool is_quoted = *text == '"' || *text == '\'';
    const char *end = is_quoted ? strchr(text + 1, *text) : text;
    while (!is_quoted && *end && !((end == text || strchr(BLANKS, *end)) && is_over(end)))
        end++;
    if (is_quoted && (!end || !is_over(end + 1)))
        return false;
    snprintf(value, LINE_SIZE, "%.*s", (int)(end - text) - is_quoted, text + is_quoted);
    return true;
}

static int take_pair(void *opaque, const char *section, const char *name, const char *text)
{
    (void)section;
    struct reading *reading = opaque;
    char key[LINE_SIZE];
    char value[LINE_SIZE];
    copy_name(key, name, strlen(name));
    if (unquote(text, value))
        pass_on(reading, key, reading->stands_alone ? NULL : value);
    else
        complain(reading, reading->line,
                 "quotes must enclose the whole value, and \" ;\" starts a comment even in them");
    return 1;
}

/* inih tells of no empty section, and drops whatever follows a heading. */
static void take_heading(struct reading *reading, const char *line)
{
    const char *name = past_blanks(line + 1);
    const size_t length = strcspn(name, BLANKS "]");
    const char *end = past_blanks(name + length);
    copy_name(reading->section, name, length);
    reading->has_key = reading->continues = false;
    if (*end == ']' && is_over(end + 1))
        pass_on(reading, NULL, NULL);
    else
        complain(reading, reading->line, "a heading is one word in brackets, alone on its line");
}

/* Only a line that is indented deeper than its key continues it, so keys may be indented. */
static void prepare_line(struct reading *reading, const char *line, size_t indent, char *out)
{
    char name[LINE_SIZE];
    copy_name(name, line, strspn(line, NAME_LETTERS));
    const char *after = line + strlen(name);
    const bool is_known = *past_blanks(after) == '=' && reading->listener->is_key(name);
    reading->continues = reading->has_key && indent > reading->key_indent && !is_known;
    reading->stands_alone = !reading->continues && is_over(after);
    if (!reading->continues && *line == '[') {
        take_heading(reading, line);
        return;
    }
    reading->key_indent = reading->continues ? reading->key_indent : indent;
    reading->has_key = true;
    snprintf(out, LINE_SIZE, "%s%.*s%s", reading->continues ? " " : "", MAX_LINE,
             reading->stands_alone ? name : line, reading->stands_alone ? "=" : "");
}

/* Gives inih one line for each of the file's, and an empty one for those it need not see. */
static char *next_line(char *out, int size, void *opaque)
{
    struct reading *reading = opaque;
    if (!*reading->next)
        return NULL;
    const char *start = past_blanks(reading->next);
    const size_t indent = (size_t)(start - reading->next);
    size_t length = strcspn(start, "\r\n");
    reading->next = start + length;
    reading->next += *reading->next == '\r';
    reading->next += *reading->next == '\n';
    reading->line++;
    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;

    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)min_u64(length, MAX_LINE), start);
    *out = '\0';
    if (is_over(line))
        return out;
    if (length <= MAX_LINE && size >= LINE_SIZE) {
        prepare_line(reading, line, indent, out);
        return out;
    }
    struct error problem;
    error_set(&problem,
              "it has %zu bytes, and a line has at most %d; a list may go on over indented lines",
              length, MAX_LINE);
    complain(reading, reading->line, problem.message);
    return out;
}

bool ini_read(const char *text, const struct ini_listener *listener, struct error *err)
{
    struct reading reading = {.next = text, .listener = listener, .err = err};
    const int line = ini_parse_stream(next_line, &reading, take_pair, &reading);
    if (line < 0)
        return fail_memory(err);
    if (line > 0)
        complain(&reading, (unsigned)line, "it must be KEY = VALUE, a [section] or a # comment");
    return reading.error_line == 0;
}
