/* Parses numbers that users type, in any locale. Each function takes the whole text or fails. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include "base/bytes.h"

static inline bool is_digit(int letter)
{
    return letter >= '0' && letter <= '9';
}

/* Accepts only digits, up to INT64_MAX. */
bool parse_count(const char *text, uint64_t *count);
/* Accepts what strtod accepts in the C locale. */
bool parse_real(const char *text, double *number);
/* Accepts "0%" to "100%", such as "0.5%". */
bool parse_percent(const char *text, double *percent);
/* Accepts "4096", "1.5G" or "256MiB". kB, MB, GB and TB are powers of 1000, the rest of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
