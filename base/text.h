/* Formats text for people, and makes untrusted bytes safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"
#include "base/span.h"

bool text_starts_with(const char *text, const char *prefix);
/* Ignores case, because it is used for file extensions. */
bool text_ends_with(const char *text, const char *suffix);

/* Takes the next line with its line end. `content` gets it without surrounding white space. */
struct span take_text_line(struct span *text, struct span *content);

/* Returns how many bytes at the start are whole, valid UTF-8 characters. */
size_t utf8_prefix_size(const uint8_t *bytes, size_t size);
bool text_is_utf8(const char *text);
bool bytes_are_ascii(const uint8_t *bytes, size_t size);

/* Appends `text` with every byte that is not valid UTF-8 spelled \xNN. */
void print_as_utf8(struct buffer *out, const char *text);
/* Also escapes control and direction-changing characters, which could control a terminal. */
void print_for_terminal(struct buffer *out, const char *text);
/* Appends `text` as one word that can be pasted into a shell. */
void print_for_shell(struct buffer *out, const char *text);

/* GitHub's runner takes some lines of a step's output for commands. These append `text` with an
 * escape in whatever would start a command. JSON keeps its meaning. */
void print_text_without_commands(struct buffer *out, const char *text);
void print_json_without_commands(struct buffer *out, const char *text, size_t size);

/* Appends words from column `indent` on, wrapped at 80 columns, and a newline. */
void print_wrapped(struct buffer *out, const char *text, size_t indent);

struct grouped {
    char text[28];
};

/* Formats 1234567 as "1,234,567". */
struct grouped grouped(uint64_t number);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
