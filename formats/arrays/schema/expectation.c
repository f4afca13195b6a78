/* Handles what --expect says about one named array. */
#include "formats/arrays/schema/options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/words.h"

static bool parse_range(char *text, struct bounds *range)
{
    char *dots = strstr(text, "..");
    if (!dots)
        return false;
    *dots = '\0';
    *range = (struct bounds){-INFINITY, INFINITY};
    return (!*text || parse_real(text, &range->low)) &&
           (!dots[2] || parse_real(dots + 2, &range->high)) && range->low <= range->high;
}

static bool parse_values(char *text, struct expectation *expected)
{
    char *rest = NULL;
    expected->value_count = 0;
    for (char *value = strtok_r(text, "|/", &rest); value; value = strtok_r(NULL, "|/", &rest)) {
        if (expected->value_count == MAX_ALLOWED_VALUES ||
            !parse_real(value, &expected->values[expected->value_count++]))
            return false;
    }
    return expected->value_count > 0;
}

static bool take_clause(struct expectation *expected, const char *key, char *value,
                        struct error *err)
{
    if (strcmp(key, "shape") == 0)
        return (expected->has_shape = shape_parse(value, &expected->shape)) ||
               fail(err, "a shape is one record's, such as 362, 17x19x19, *x3 or scalar");
    if (strcmp(key, "dtype") == 0) {
        expected->dtype = dtype_named(value);
        expected->is_text = strcmp(value, "text") == 0;
        return (expected->has_dtype = expected->dtype != DTYPE_COUNT) || expected->is_text ||
               fail(err, "a dtype is a name such as uint8, int64, float32 or text");
    }
    if (strcmp(key, "range") == 0)
        return (expected->has_range = parse_range(value, &expected->range)) ||
               fail(err, "a range is LOW..HIGH, such as 0..1, -1..1 or 0..");
    if (strcmp(key, "sum") == 0)
        return (expected->has_sum = parse_real(value, &expected->sum) && isfinite(expected->sum)) ||
               fail(err, "a sum is a number");
    if (is_one_of(key, WORDS("tol", "tolerance")))
        return (expected->has_tolerance =
                    parse_real(value, &expected->tolerance) && expected->tolerance >= 0) ||
               fail(err, "a tolerance is a number from 0 up");
    if (strcmp(key, "axis") == 0)
        return (expected->sums_last_axis = is_one_of(value, WORDS("last", "-1"))) ||
               fail(err, "it must be axis=last");
    if (strcmp(key, "values") == 0)
        return parse_values(value, expected) ||
               fail(err, "values are up to 16 numbers, such as -1/0/1");
    if (strcmp(key, "mask") == 0)
        return (*value && snprintf(expected->mask, NAME_SIZE, "%s", value) < NAME_SIZE) ||
               fail(err, "a mask is the name of an array");
    if (strcmp(key, "per-record") == 0) {
        expected->is_beside_records = is_one_of(value, WORDS("no", "false"));
        expected->is_per_record = is_one_of(value, WORDS("", "yes", "true"));
        return expected->is_beside_records || expected->is_per_record ||
               fail(err, "it must be per-record=yes or per-record=no");
    }
    if (!is_one_of(key, WORDS("nan", "allow-nan")))
        return fail(err,
                    "there is no rule \"%s\"; there are shape, dtype, range, values, sum, axis, "
                    "tol, mask, nan and per-record",
                    key);
    expected->allows_nan = is_one_of(value, WORDS("", "allow", "ok", "true"));
    return expected->allows_nan || is_one_of(value, WORDS("deny", "false")) ||
           fail(err, "it must be nan=allow or nan=deny");
}

static bool take_clauses(struct expectation *expected, char *clauses, struct error *err)
{
    char *rest = NULL;
    for (char *key = strtok_r(clauses, ", ", &rest); key; key = strtok_r(NULL, ", ", &rest)) {
        char *value = key + strcspn(key, "=");
        if (*value)
            *value++ = '\0';
        if (!take_clause(expected, key, value, err))
            return false;
    }
    return true;
}

bool expectations_add(struct buffer *list, const char *text, struct error *err)
{
    const char *colon = strrchr(text, ':');
    const size_t length = colon ? (size_t)(colon - text) : strlen(text);
    if (length == 0 || length >= NAME_SIZE || (!colon && strchr(text, '=')))
        return fail(err, "it must start with an array's name, as in policy:shape=362,sum=1");
    struct expectation named = {0};
    memcpy(named.name, text, length);

    size_t index = 0;
    while (index < expectation_count(list) &&
           strcmp(expectation_at(list, index)->name, named.name) != 0)
        index++;
    if (index == expectation_count(list))
        buffer_append(list, &named, sizeof named);
    char *clauses = strdup(colon ? colon + 1 : "");
    const bool taken = clauses && !list->failed
                           ? take_clauses(expectation_at(list, index), clauses, err)
                           : fail_memory(err);
    free(clauses);
    return taken &&
           (!expectation_at(list, index)->sums_last_axis || expectation_at(list, index)->has_sum ||
            fail(err, "axis=last needs a sum, such as sum=1"));
}
