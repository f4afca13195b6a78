/* Tells the test set's files from the data's, where --against and an argument lie one inside the
 * other. A file belongs to whichever of them is nearer to it on its path, and to the test set if
 * both are. */
#ifndef SRC_DATASET_TEST_PATHS_H
#define SRC_DATASET_TEST_PATHS_H

#include "src/job/job.h"

/* Starts as zeros. */
struct test_paths {
    struct buffer of_data, of_test_set; /* Sorted strings: resolved paths. */
};

/* Returns false without memory. */
bool test_paths_find(struct test_paths *paths, const struct job *job);

enum file_owner {
    OWNER_UNKNOWN,
    OWNER_DATA,
    OWNER_TEST_SET,
};

enum file_owner test_paths_owner(const struct test_paths *paths, const char *file);
void test_paths_free(struct test_paths *paths);

#endif
