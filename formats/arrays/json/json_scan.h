/* Reads JSON as Python does, which accepts NaN and Infinity, and builds no tree. JSON libraries
 * refuse those words, although they are among the faults that must be found. */
#ifndef FORMATS_ARRAYS_JSON_JSON_SCAN_H
#define FORMATS_ARRAYS_JSON_JSON_SCAN_H

#include "base/arena.h"
#include "base/span.h"

enum {
    MAX_JSON_NESTING = 64,
};

/* A zero byte must follow the text. After a failure `at` stays at its place, and all calls fail. */
struct json_scan {
    const char *at;
    const char *expected; /* Says what should have come, or is NULL unless the scan has failed. */
};

static inline struct json_scan json_scan_of(struct span text)
{
    return (struct json_scan){(const char *)text.at, NULL};
}

/* Skips white space, and returns the next character. */
static inline char scan_peek(struct json_scan *scan)
{
    while (*scan->at == ' ' || *scan->at == '\n' || *scan->at == '\t' || *scan->at == '\r')
        scan->at++;
    return (char)(scan->expected ? '\0' : *scan->at);
}

static inline bool scan_take(struct json_scan *scan, char letter)
{
    const bool is_there = scan_peek(scan) == letter;
    scan->at += is_there;
    return is_there;
}

static inline bool scan_fail(struct json_scan *scan, const char *expected)
{
    scan->expected = scan->expected ? scan->expected : expected;
    return false;
}

/* These go to the next value of an array or an object whose bracket has been taken. `index` counts
 * the values so far. They return false after the closing bracket. A key comes without quotes. */
static inline bool scan_item(struct json_scan *scan, size_t index)
{
    return !scan_take(scan, ']') && !scan->expected &&
           (index == 0 || scan_take(scan, ',') || scan_fail(scan, "a comma or ]"));
}

bool scan_member(struct json_scan *scan, size_t index, struct span *key);

/* Takes a value if it is a number, NaN or an infinity. */
bool scan_number(struct json_scan *scan, double *number);
/* Takes any value, and returns its text. */
struct span scan_value(struct json_scan *scan);
/* Like scan_value, but it only matches the brackets and quotes, which is far faster for numbers. */
struct span scan_unchecked_value(struct json_scan *scan);

/* These take the text of a valid value, which may be empty for one that is absent. */
/* Returns NaN unless it is a number. */
double number_of_value(struct span value);
/* Returns NULL unless it is a string. A zero byte or a lone surrogate becomes a question mark. */
char *string_of_value(struct span value, struct arena *arena);

#endif
