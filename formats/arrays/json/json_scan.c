#include "formats/arrays/json/json_scan.h"

#include <ctype.h>
#include <math.h>
#include <utf8proc.h>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/csv/decimals.h"

enum {
    MAX_EXACT_DIGITS = 15, /* So many digits, and such a power of ten, are exact in a double. */
};

static bool scan_escape(struct json_scan *scan)
{
    const char *at = scan->at;
    const bool is_long = at[1] == 'u' && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]) &&
                         isxdigit((uint8_t)at[4]) && isxdigit((uint8_t)at[5]);
    if (!is_long && !(at[1] && strchr("\"\\/bfnrt", at[1])))
        return scan_fail(scan, "a valid escape, as a backslash must be written twice");
    scan->at += is_long ? 6 : 2;
    return true;
}

/* Returns the text between the quotes. */
static struct span scan_string(struct json_scan *scan)
{
    const char *start = ++scan->at;
    uint8_t bits = 0;
    do {
        const char *at = scan->at;
        for (; (uint8_t)*at >= ' ' && *at != '"' && *at != '\\'; at++)
            bits |= (uint8_t)*at;
        scan->at = at;
    } while (*scan->at == '\\' && scan_escape(scan));
    const struct span text = span_of(start, (size_t)(scan->at - start));
    if (*scan->at != '"')
        scan_fail(scan, "the end of the string");
    else if (bits >= 0x80 && utf8_prefix_size(text.at, span_size(text)) < span_size(text))
        scan_fail(scan, "UTF-8 in the string that ends");
    else
        scan->at++;
    return text;
}

bool scan_member(struct json_scan *scan, size_t index, struct span *key)
{
    if (scan_take(scan, '}'))
        return false;
    if (index > 0 && !scan_take(scan, ','))
        return scan_fail(scan, "a comma or }");
    if (scan_peek(scan) != '"')
        return scan_fail(scan, "a key in double quotes");
    *key = scan_string(scan);
    return scan_take(scan, ':') || scan_fail(scan, "a colon");
}

static bool take_word(struct json_scan *scan, const char *word)
{
    const bool is_there = text_starts_with(scan->at, word);
    scan->at += is_there ? strlen(word) : 0;
    return is_there;
}

static const char *take_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

bool scan_number(struct json_scan *scan, double *number)
{
    static const double powers[MAX_EXACT_DIGITS + 1] = {
        1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool is_negative = scan_peek(scan) == '-';
    const char *start = scan->at + is_negative;
    if (scan->expected || !is_digit(*start)) {
        *number = *start == 'N' ? NAN : is_negative ? -INFINITY : INFINITY;
        return !scan->expected && (take_word(scan, "NaN") || take_word(scan, "Infinity") ||
                                   take_word(scan, "-Infinity"));
    }
    uint64_t digits = 0;
    const char *point = *start == '0' ? start + 1 : take_digits(start, &digits);
    const char *end = *point == '.' && is_digit(point[1]) ? take_digits(point + 1, &digits) : point;
    if (end - start > MAX_EXACT_DIGITS || (*end | 0x20) == 'e') {
        const char *power = end + 1 + ((*end | 0x20) == 'e' && (end[1] == '+' || end[1] == '-'));
        end = (*end | 0x20) == 'e' && is_digit(*power) ? take_digits(power, &digits) : end;
        read_decimal_between(scan->at, end, number);
    } else {
        const double size = (double)(int64_t)digits / powers[end - point - (end > point)];
        *number = is_negative ? -size : size;
    }
    scan->at = end;
    return true;
}

static void skip_value(struct json_scan *scan, int depth)
{
    struct span key;
    double number;
    if (depth > MAX_JSON_NESTING) {
        scan_fail(scan, "no more than 64 levels of nesting");
    } else if (scan_take(scan, '[')) {
        for (size_t i = 0; scan_item(scan, i); i++)
            skip_value(scan, depth + 1);
    } else if (scan_take(scan, '{')) {
        for (size_t i = 0; scan_member(scan, i, &key); i++)
            skip_value(scan, depth + 1);
    } else if (scan_peek(scan) == '"') {
        scan_string(scan);
    } else if (!scan->expected && !scan_number(scan, &number) && !take_word(scan, "null") &&
               !take_word(scan, "true") && !take_word(scan, "false")) {
        scan_fail(scan, "a value");
    }
}

struct span scan_value(struct json_scan *scan)
{
    scan_peek(scan);
    const char *start = scan->at;
    skip_value(scan, 0);
    return span_of(start, scan->expected ? 0 : (size_t)(scan->at - start));
}

struct span scan_unchecked_value(struct json_scan *scan)
{
    if (scan_peek(scan) != '[' && scan_peek(scan) != '{')
        return scan_value(scan);
    const char *start = scan->at;
    for (size_t depth = 0; !scan->expected && (depth > 0 || scan->at == start);) {
        scan->at += strcspn(scan->at, "[]{}\"");
        if (*scan->at == '"')
            scan_string(scan);
        else if (!*scan->at)
            scan_fail(scan, "a closing bracket");
        else
            depth += (*scan->at++ | 0x20) == '{' ? 1 : SIZE_MAX;
    }
    return span_of(start, scan->expected ? 0 : (size_t)(scan->at - start));
}

double number_of_value(struct span value)
{
    struct json_scan scan = json_scan_of(value);
    double number;
    return span_size(value) > 0 && scan_number(&scan, &number) ? number : NAN;
}

static int32_t take_code_unit(struct span *text)
{
    char digits[5] = "";
    memcpy(digits, text->at, 4);
    text->at += 4;
    return (int32_t)strtol(digits, NULL, 16);
}

static int32_t take_escaped(struct span *text)
{
    static const char letters[] = "bfnrt", codes[] = "\b\f\n\r\t";
    const char letter = (char)*text->at++;
    if (letter != 'u')
        return strchr(letters, letter) ? codes[strchr(letters, letter) - letters] : letter;
    int32_t code = take_code_unit(text);
    if (code >> 10 == 0xd800 >> 10 && span_take(text, "\\u"))
        code = 0x10000 + ((code & 0x3ff) << 10 | (take_code_unit(text) & 0x3ff));
    return code && utf8proc_codepoint_valid(code) ? code : '?';
}

char *string_of_value(struct span value, struct arena *arena)
{
    uint8_t *text = span_starts(value, "\"") ? arena_allocate(arena, span_size(value)) : NULL;
    if (!text)
        return NULL;
    uint8_t *out = text;
    for (struct span rest = {value.at + 1, value.end - 1}; rest.at < rest.end;) {
        if (span_take(&rest, "\\"))
            out += utf8proc_encode_char(take_escaped(&rest), out);
        else
            *out++ = *rest.at++;
    }
    *out = '\0';
    return (char *)text;
}
