#include "formats/arrays/webdataset/webdataset.h"

#include <ctype.h>

#include "base/encoding.h"
#include "base/numbers.h"
#include "base/words.h"

/* U+FFFF is no character, so Unicode leaves it to programs for uses such as these. It stands for
 * what jansson refuses in a string, and it is the only key of an object that wraps a big integer.
 */
#define STAND_IN "\xef\xbf\xbf"

enum {
    ESCAPE_SIZE = sizeof "\\u0000" - 1,
    MAX_PYTHON_DIGITS = 4300,
};

/* Each `copy_` function appends the first token of the text in a form that jansson accepts, and
 * returns the token's original size. */

/* Returns the UTF-16 unit of a \u escape, or -1 if the text does not start with one. */
static long escaped_unit(const char *text, size_t size)
{
    if (size < ESCAPE_SIZE || text[0] != '\\' || text[1] != 'u')
        return -1;
    long unit = 0;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        if (!isxdigit((unsigned char)text[i]))
            return -1;
        unit = 16 * unit + (is_digit(text[i]) ? text[i] - '0' : (text[i] | 0x20) - 'a' + 10);
    }
    return unit;
}

static bool is_surrogate(long unit, long first)
{
    return unit >= first && unit < first + 0x400;
}

static size_t copy_escape(const char *text, size_t size, struct buffer *out)
{
    const long unit = escaped_unit(text, size), high = 0xd800, low = 0xdc00;
    size_t length = min_u64(size, 2);
    if (is_surrogate(unit, high) &&
        is_surrogate(escaped_unit(text + ESCAPE_SIZE, size - ESCAPE_SIZE), low)) {
        length = 2 * (size_t)ESCAPE_SIZE;
    } else if (unit == 0 || is_surrogate(unit, high) || is_surrogate(unit, low)) {
        buffer_print(out, STAND_IN);
        return ESCAPE_SIZE;
    }
    buffer_append(out, text, length);
    return length;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '-' || letter == '+' || letter == '.';
}

static bool overflows(const char *word, size_t length, size_t flags)
{
    json_error_t error;
    json_t *value = json_loadb(word, length, JSON_DECODE_ANY | flags, &error);
    const bool is_too_large = !value && json_error_code(&error) == json_error_numeric_overflow &&
                              (size_t)error.position == length;
    json_decref(value);
    return is_too_large;
}

/* A word is a number or a constant. */
static size_t copy_word(const char *text, size_t size, size_t flags, struct buffer *out)
{
    const size_t shortest_big_integer = 19;
    size_t length = 0, digits = 0;
    bool has_exponent = false;
    for (; length < size && is_in_word(text[length]); length++) {
        digits += is_digit(text[length]);
        has_exponent |= digits > 0 && (text[length] | 0x20) == 'e';
    }
    const bool is_whole = digits + (text[0] == '-') == length;
    const bool is_too_large =
        (has_exponent || digits >= shortest_big_integer) && overflows(text, length, flags);
    if (is_too_large && is_whole && digits <= MAX_PYTHON_DIGITS)
        buffer_printf(out, "{\"" STAND_IN "\":\"%.*s\"}", (int)length, text);
    else if ((is_too_large && !is_whole) ||
             find_word(span_of(text, length), WORDS("NaN", "Infinity", "-Infinity"), SIZE_MAX,
                       EXACT_CASE) != NO_WORD)
        buffer_print(out, "null");
    else
        buffer_append(out, text, length);
    return length;
}

/* Rewrites the text for jansson until `out` has `limit` bytes. Returns how much text that took. */
static size_t rewrite(const char *text, size_t size, size_t flags, size_t limit, struct buffer *out)
{
    struct span body = span_of(text, size);
    skip_byte_order_mark(&body);
    size_t at = size - span_size(body);
    bool is_in_string = false;
    out->size = 0;
    while (at < size && out->size < limit) {
        if (is_in_string && text[at] == '\\') {
            at += copy_escape(text + at, size - at, out);
        } else if (!is_in_string && is_in_word(text[at])) {
            at += copy_word(text + at, size - at, flags, out);
        } else {
            const size_t start = at;
            is_in_string ^= text[at++] == '"';
            while (is_in_string && at < size && text[at] != '"' && text[at] != '\\' &&
                   out->size + (at - start) < limit)
                at++;
            buffer_append(out, text + start, at - start);
        }
    }
    return at;
}

json_t *python_json_parse(const char *text, size_t size, bool needs_values, json_error_t *error)
{
    const size_t flags = JSON_DECODE_ANY | (needs_values ? 0 : JSON_DECODE_INT_AS_REAL);
    json_t *root = json_loadb(text, size, flags, error);
    if (root)
        return root;
    struct buffer strict = {0};
    rewrite(text, size, flags, SIZE_MAX, &strict);
    if (strict.failed)
        error->text[0] = '\0';
    else
        root = json_loadb(buffer_text(&strict), strict.size, flags, error);
    /* The message must give the place in the original text. */
    if (!root && !strict.failed)
        error->position = (int)rewrite(text, size, flags, (size_t)error->position, &strict);
    buffer_free(&strict);
    return root;
}

const char *python_json_big_integer(const json_t *value)
{
    const char *digits = json_string_value(json_object_get(value, STAND_IN));
    const char *magnitude = digits ? digits + (digits[0] == '-') : "";
    return *magnitude && !magnitude[strspn(magnitude, "0123456789")] ? digits : NULL;
}

bool python_json_is_altered(const json_t *string)
{
    return strstr(json_string_value(string), STAND_IN) != NULL;
}
