/* Compares how records are distributed over categories, such as results or classes. */
#ifndef SRC_BASELINE_SHARES_H
#define SRC_BASELINE_SHARES_H

#include "src/baseline/comparison.h"

struct category {
    const char *name; /* If it is NULL, messages give the number. */
    size_t number;
    struct number_pair counts;
};

struct distribution {
    enum measure measure;
    const char *kind, *unit; /* Words for messages: "KIND 3 has 10% of the UNIT". */
    struct buffer categories;
    struct number_pair sizes;
    struct number_pair
        rare_sizes; /* The sample sizes for judging that a category is new or gone. */
};

void distribution_add(struct distribution *distribution, struct category category);
/* Adds a category for each index of two arrays. */
void distribution_add_counts(struct distribution *distribution, struct json_pair counts);
/* Reports any drift, and frees the categories. */
void compare_shares(const struct comparison *comparison, struct distribution *distribution);

#endif
