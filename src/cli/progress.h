/* The progress bar, on standard error when that is a terminal. */
#ifndef SRC_CLI_PROGRESS_H
#define SRC_CLI_PROGRESS_H

#include "base/bytes.h"

/* Tells whether `fd` leads to a terminal that understands escape sequences. */
bool supports_escapes(int fd);

struct progress {
    bool enabled, drawn;
    double started;
};

void progress_draw(struct progress *progress, uint64_t records, uint64_t bytes,
                   uint64_t total_bytes);
void progress_erase(const struct progress *progress);

#endif
