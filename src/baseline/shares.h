/* Compares how records are shared among categories, such as results or classes. */
#ifndef SRC_BASELINE_SHARES_H
#define SRC_BASELINE_SHARES_H

#include "src/baseline/comparison.h"

struct category {
    const char *name; /* NULL for one that goes by its number. */
    size_t number;
    struct both counts;
};

struct distribution {
    enum measure measure;
    const char *kind, *unit; /* As in "KIND 3 has 10% of the UNIT". */
    struct buffer categories;
    struct both sizes;
    struct both rare_sizes; /* By which a category is held to have vanished, or to be new. */
};

void distribution_add(struct distribution *distribution, struct category category);
/* Adds a category for each index of two arrays. */
void distribution_add_counts(struct distribution *distribution, struct twins counts);
/* Frees the categories. */
void compare_shares(const struct comparison *comparison, struct distribution *distribution);

#endif
