/* An append-only file of keys and values for --resume. After a kill or a power cut, it is read up
 * to the first incomplete entry. Only the build that wrote the values can interpret them. */
#ifndef SRC_OUTPUT_RESUME_LOG_H
#define SRC_OUTPUT_RESUME_LOG_H

#include "base/buffer.h"

/* Start with a zeroed struct. The functions leave the cause of a failure in errno. */
struct resume_log {
    bool is_open;
    int fd;
    uint64_t size;
    struct buffer index; /* The entries that earlier runs wrote, sorted by key. */
    struct buffer scratch, unwritten;
};

/* Creates the file if it does not exist. */
bool resume_log_open(struct resume_log *log, const char *path);
/* Calls must not overlap. The value's size must be a multiple of 8. Zero words are compressed. */
bool resume_log_put(struct resume_log *log, uint64_t key, const struct buffer *value);
/* The same, but the entry may wait in memory until the next resume_log_put. */
bool resume_log_put_later(struct resume_log *log, uint64_t key, const struct buffer *value);
/* Reads the last value that an earlier run stored for the key. Any thread may call it at any
 * time. */
bool resume_log_get(const struct resume_log *log, uint64_t key, struct buffer *value);
void resume_log_close(struct resume_log *log);

#endif
