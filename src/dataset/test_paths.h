/* Decides whether a file is data or part of the test set, when --against and an argument overlap.
 * The longer of the two matching paths owns the file, and the test set wins a tie. */
#ifndef SRC_DATASET_TEST_PATHS_H
#define SRC_DATASET_TEST_PATHS_H

#include "src/job/job.h"

/* Start with a zeroed struct. */
struct test_paths {
    struct buffer of_data, of_test_set; /* Resolved paths, as sorted strings. */
};

/* Returns false if out of memory. */
bool test_paths_find(struct test_paths *paths, const struct job *job);

enum file_owner {
    OWNER_UNKNOWN,
    OWNER_DATA,
    OWNER_TEST_SET,
};

enum file_owner test_paths_owner(const struct test_paths *paths, const char *file);
void test_paths_free(struct test_paths *paths);

#endif
