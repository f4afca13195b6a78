#include "base/spelling.h"

#include <stdio.h>

enum {
    MAX_NAME = 32,
    MAX_EDITS = 2,
    LETTERS_PER_EDIT = 3,
};

/* Swapping two neighbouring letters counts as one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t edits[MAX_NAME + 1][MAX_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j)
                least = min_u64(edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                                min_u64(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = min_u64(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void spelling_try(struct spelling *spelling, const char *name)
{
    const size_t typed_length = strlen(spelling->typed);
    const size_t length = strlen(name);
    if (typed_length > MAX_NAME || length > MAX_NAME)
        return;
    const size_t edits = edit_distance(spelling->typed, typed_length, name, length);
    if (edits <= min_u64(length / LETTERS_PER_EDIT, MAX_EDITS) &&
        (!spelling->nearest || edits < spelling->distance))
        *spelling = (struct spelling){spelling->typed, name, edits};
}

struct advice spelling_advice(const struct spelling *spelling, const char *prefix,
                              const char *otherwise)
{
    struct advice advice;
    if (spelling->nearest)
        snprintf(advice.text, sizeof advice.text, "did you mean %s%s?", prefix, spelling->nearest);
    else
        snprintf(advice.text, sizeof advice.text, "%s", otherwise);
    return advice;
}
