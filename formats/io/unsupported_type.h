/* Recognises files that cannot be read as data, so that a message can say what they are. */
#ifndef FORMATS_IO_UNSUPPORTED_TYPE_H
#define FORMATS_IO_UNSUPPORTED_TYPE_H

#include "base/bytes.h"

/* These return words that complete "this is ...", or NULL. */

/* Recognises containers, whose contents could be mistaken for records. */
const char *container_unsupported_type(const uint8_t *head, size_t size);
const char *other_unsupported_type(const uint8_t *head, size_t size);

bool starts_pickle(const uint8_t *head, size_t size);

/* True if the file is all zeros, or of a known type that is more specific than "text". */
bool has_better_explanation(const uint8_t *head, size_t size);

#endif
