/* Numbers as people type them, whatever the locale. Each function takes the whole text or fails. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include "base/bytes.h"

static inline bool is_digit(int letter)
{
    return letter >= '0' && letter <= '9';
}

/* Digits only, up to INT64_MAX. */
bool parse_count(const char *text, uint64_t *count);
/* As strtod reads it in the C locale. */
bool parse_real(const char *text, double *number);
/* "0.5%", from 0 to 100. */
bool parse_percent(const char *text, double *percent);
/* "4096", "1.5G", "256MiB": powers of 1024, but of 1000 for kB, MB, GB and TB. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
