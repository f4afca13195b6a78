/* What people find under a data file's name when it is not data. */
#ifndef FORMATS_IO_UNSUPPORTED_TYPE_H
#define FORMATS_IO_UNSUPPORTED_TYPE_H

#include "base/bytes.h"

/* Each returns words that follow "this is", or NULL. */

/* Containers, which may hold real records at odd places. */
const char *container_unsupported_type(const uint8_t *head, size_t size);
const char *other_unsupported_type(const uint8_t *head, size_t size);

bool starts_pickle(const uint8_t *head, size_t size);

/* Whether one of these, or its being all zeros, says more about a file than that it is text. */
bool has_better_explanation(const uint8_t *head, size_t size);

#endif
