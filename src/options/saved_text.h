/* Reads a whole text file that an editor or a shell has saved. */
#ifndef SRC_OPTIONS_SAVED_TEXT_H
#define SRC_OPTIONS_SAVED_TEXT_H

#include "base/buffer.h"
#include "base/error.h"

/* The text has no byte-order mark and no NUL. `limit` is a number of whole MiB. */
bool read_saved_text(const char *path, size_t limit, struct buffer *text, struct error *err);

#endif
