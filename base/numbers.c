#include "base/numbers.h"

#include <locale.h>
#include <stdlib.h>
#include <strings.h>

bool parse_count(const char *text, uint64_t *count)
{
    *count = 0;
    for (const char *at = text; *at; at++) {
        if (!is_digit(*at) || *count > (uint64_t)(INT64_MAX - (*at - '0')) / 10)
            return false;
        *count = 10 * *count + (uint64_t)(*at - '0');
    }
    return *text != '\0';
}

bool parse_real(const char *text, double *number)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && !*end;
}

/* Returns what follows the number, or NULL. */
static const char *parse_decimal(const char *text, double *number)
{
    double digits = 0;
    double divisor = 1;
    bool any = false;
    for (bool after_point = false; is_digit(*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        digits = 10 * digits + (*text - '0');
        divisor *= after_point ? 10 : 1;
        any = true;
    }
    *number = digits / divisor;
    return any ? text : NULL;
}

bool parse_percent(const char *text, double *percent)
{
    const char *rest = parse_decimal(text, percent);
    return rest && strcmp(rest, "%") == 0 && *percent <= 100;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kKmMgGtT";
    double size;
    const char *unit = parse_decimal(text, &size);
    if (!unit)
        return false;
    unit += *unit == ' ';

    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    unit += prefix != NULL;
    const bool decimal = strcasecmp(unit, "B") == 0;
    if (*unit && !decimal && !(prefix && (!strcasecmp(unit, "iB") || !strcasecmp(unit, "i"))))
        return false;
    for (ptrdiff_t power = prefix ? (prefix - prefixes) / 2 + 1 : 0; power > 0; power--)
        size *= decimal ? 1000 : 1024;
    if (!(size < 0x1p62))
        return false;
    *bytes = (uint64_t)size;
    return true;
}
