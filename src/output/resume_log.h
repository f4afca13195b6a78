/* Values by key, in a file that only grows. After a kill, or a loss of power, it is read as far as
 * it is whole. Only the build that wrote it can make sense of the values. */
#ifndef SRC_OUTPUT_RESUME_LOG_H
#define SRC_OUTPUT_RESUME_LOG_H

#include "base/buffer.h"

/* Starts as zeros. Failures leave the cause in errno. */
struct resume_log {
    bool is_open;
    int fd;
    uint64_t size;
    struct buffer index; /* Of what earlier runs left. */
    struct buffer scratch;
};

/* Makes the file if there is none. */
bool resume_log_open(struct resume_log *resume_log, const char *path);
/* Calls follow one another. The size is a multiple of 8, and zeros take next to no room. */
bool resume_log_put(struct resume_log *resume_log, uint64_t key, const struct buffer *value);
/* The last value that earlier runs gave the key. Calls may overlap each other and resume_log_put.
 */
bool resume_log_get(const struct resume_log *resume_log, uint64_t key, struct buffer *value);
void resume_log_close(struct resume_log *resume_log);

#endif
