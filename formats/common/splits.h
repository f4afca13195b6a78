/* Recognises train, validation and test splits by their names. */
#ifndef FORMATS_COMMON_SPLITS_H
#define FORMATS_COMMON_SPLITS_H

#include "base/bytes.h"

enum {
    NAME_SIZE = 128, /* The room for an array's or a field's name, with its terminator. */
    SPLIT_SIZE = 64,
    MAX_SPLITS = 64,
};

/* The text is safe as a folder's name. It is empty for no split. */
struct split_name {
    char text[SPLIT_SIZE];
};

/* Finds a split's word in a name such as x_train, testX or t10k-images. `rest`, unless it is NULL,
 * gets the name without that word. */
struct split_name split_in_name(const char *name, char rest[NAME_SIZE]);
/* Accepts a folder such as val, train2017 or seg_test, but not one that merely mentions a split. */
struct split_name split_of_folder(const char *name, size_t length);
/* Goes by the last folder of a relative path that names a split, or else by the file's name. */
struct split_name split_of_path(const char *path);
/* Takes a value from a column that names each record's split. */
struct split_name split_of_text(const uint8_t *text, size_t size);

/* Copies a name that is already a split's. It accepts NULL. */
struct split_name split_named(const char *name);

/* Of two equal records in different splits, the one of the lower rank is the leak. */
enum split_rank {
    RANK_UNKNOWN,
    RANK_TRAINING,
    RANK_VALIDATION,
    RANK_TEST,
};

enum split_rank split_rank(const char *split);

/* True for test sets, whose labels competitions withhold. `split` may be NULL. */
bool split_may_lack_labels(const char *split);

#endif
