/* Suggests the known name that is closest to a misspelt one. */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include "base/bytes.h"

/* Set `typed`, and then call spelling_try with each known name. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL until a name is close enough. */
    size_t distance;
};

void spelling_try(struct spelling *spelling, const char *name);

struct advice {
    char text[128];
};

/* Returns "did you mean X?", with `prefix` before the name, or `otherwise` if no name is close. */
struct advice spelling_advice(const struct spelling *spelling, const char *prefix,
                              const char *otherwise);

#endif
