/* Looks a word up in a short list of words. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include <strings.h>

#include "base/span.h"

#define NO_WORD SIZE_MAX
/* A list that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum letter_case {
    EXACT_CASE,
    ANY_CASE,
};

/* Returns the word's index in the list, or NO_WORD. The list ends after `count` words or at NULL.
 */
static inline size_t find_word(struct span word, const char *const *words, size_t count,
                               enum letter_case letter_case)
{
    const size_t size = span_size(word);
    const char *text = (const char *)word.at;
    /* Comparing the first letters avoids most calls. Unrolling makes them constants. */
    const int case_bit = letter_case == ANY_CASE ? 0x20 : 0;
    const int initial = (size ? text[0] : 0) | case_bit;
#pragma GCC unroll 20
    for (size_t i = 0; i < count; i++) {
        if (!words[i])
            break;
        if ((words[i][0] | case_bit) == initial && strlen(words[i]) == size &&
            (letter_case == ANY_CASE ? strncasecmp(words[i], text, size)
                                     : memcmp(words[i], text, size)) == 0)
            return i;
    }
    return NO_WORD;
}

/* The list must end with NULL. */
static inline bool is_one_of(const char *text, const char *const *words)
{
    return find_word(span_of_text(text), words, SIZE_MAX, EXACT_CASE) != NO_WORD;
}

static inline bool is_one_of_any_case(const char *text, const char *const *words)
{
    return find_word(span_of_text(text), words, SIZE_MAX, ANY_CASE) != NO_WORD;
}

#endif
