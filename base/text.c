#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    /* The last letter rules out most suffixes without a call. */
    return wanted == 0 ||
           (length >= wanted && (text[length - 1] | ' ') == (suffix[wanted - 1] | ' ') &&
            strcasecmp(text + length - wanted, suffix) == 0);
}

/* Returns the length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode_utf8(const uint8_t *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};

    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

bool bytes_are_ascii(const uint8_t *bytes, size_t size)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= bytes[i];
    return bits < 0x80;
}

size_t utf8_prefix_size(const uint8_t *bytes, size_t size)
{
    if (bytes_are_ascii(bytes, size))
        return size;
    size_t done = 0;
    for (size_t length = 1; length > 0 && done < size; done += length) {
        uint8_t character[4] = {0};
        if (bytes[done] >= 0x80)
            memcpy(character, bytes + done, min_u64(size - done, sizeof character));
        length = bytes[done] < 0x80 ? 1 : decode_utf8(character, &(uint32_t){0});
    }
    return done;
}

bool text_is_utf8(const char *text)
{
    return !text[utf8_prefix_size((const uint8_t *)text, strlen(text))];
}

static bool controls_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

enum escaping {
    ESCAPE_INVALID,
    ESCAPE_CONTROLS,
    ESCAPE_QUOTES,
};

static void print_escaped(struct buffer *out, const char *text, enum escaping level)
{
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code;
        size_t length = decode_utf8(at, &code);
        if (length == 0 || (level >= ESCAPE_CONTROLS && controls_terminal(code)) ||
            (level >= ESCAPE_QUOTES && (code == '\'' || code == '\\'))) {
            buffer_printf(out, "\\x%02x", *at++);
        } else {
            buffer_append(out, at, length);
            at += length;
        }
    }
}

void print_as_utf8(struct buffer *out, const char *text)
{
    print_escaped(out, text, ESCAPE_INVALID);
}

void print_for_terminal(struct buffer *out, const char *text)
{
    print_escaped(out, text, ESCAPE_CONTROLS);
}

void print_for_shell(struct buffer *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+./:@%,";
    if (*text && text[strspn(text, plain)] == '\0') {
        buffer_print(out, text);
        return;
    }
    struct buffer escaped = {0};
    print_escaped(&escaped, text, ESCAPE_QUOTES);
    buffer_printf(out, "%s'%s'", escaped.size == strlen(text) ? "" : "$", buffer_text(&escaped));
    out->failed |= escaped.failed;
    buffer_free(&escaped);
}

void print_wrapped(struct buffer *out, const char *text, size_t indent)
{
    size_t column = indent;
    while (*text) {
        size_t word = strcspn(text, " ");
        if (column > indent && column + 1 + word > 80) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            buffer_print(out, " ");
            column++;
        }
        buffer_append(out, text, word);
        column += word;
        text += word + strspn(text + word, " ");
    }
    buffer_print(out, "\n");
}

struct grouped grouped(uint64_t number)
{
    struct grouped result = {{0}};
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    for (int i = 0, at = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits[i];
    }
    return result;
}

/* The runner obeys this older form anywhere in a line, and "::" after nothing but white space. */
#define OLD_COMMAND "##["

void print_text_without_commands(struct buffer *out, const char *text)
{
    bool may_be_blank = true; /* Any non-ASCII byte may be part of a Unicode space. */
    for (const char *at = text; *at; at++) {
        if ((may_be_blank && text_starts_with(at, "::")) || text_starts_with(at, OLD_COMMAND))
            buffer_printf(out, "\\x%02x", *at);
        else
            buffer_append(out, at, 1);
        may_be_blank = *at == '\n' || (may_be_blank && (*at == ' ' || (uint8_t)*at > INT8_MAX));
    }
}

void print_json_without_commands(struct buffer *out, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *found;
         (found = memmem(text, (size_t)(end - text), OLD_COMMAND, strlen(OLD_COMMAND)));
         text = found + 1) {
        buffer_append(out, text, (size_t)(found - text));
        buffer_print(out, "\\u0023");
    }
    buffer_append(out, text, (size_t)(end - text));
}

struct span take_text_line(struct span *text, struct span *content)
{
    struct span line = {text->at, text->at};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    *content = span_trimmed(line);
    text->at = line.end;
    span_take(text, "\r");
    span_take(text, "\n");
    return (struct span){line.at, text->at};
}
