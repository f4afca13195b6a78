/* The progress bar, on standard error when that is a terminal. */
#ifndef SRC_CLI_PROGRESS_H
#define SRC_CLI_PROGRESS_H

#include "base/bytes.h"

struct progress {
    bool enabled, drawn;
    double started;
};

struct progress progress_start(void);
void progress_draw(struct progress *progress, uint64_t records, uint64_t bytes,
                   uint64_t total_bytes);
void progress_erase(struct progress *progress);

#endif
