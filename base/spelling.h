/* Guesses which name was meant by one that does not exist. */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include "base/bytes.h"

/* Starts with `typed` alone. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL while none is near. */
    size_t distance;
};

void spelling_try(struct spelling *spelling, const char *name);

struct advice {
    char text[128];
};

/* "did you mean X?", with `prefix` before the name; or else `otherwise`. */
struct advice spelling_advice(const struct spelling *spelling, const char *prefix,
                              const char *otherwise);

#endif
