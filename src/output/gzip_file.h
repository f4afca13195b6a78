/* Writes a file as one gzip member, whose pieces are compressed on several threads. */
#ifndef SRC_OUTPUT_GZIP_FILE_H
#define SRC_OUTPUT_GZIP_FILE_H

#include <pthread.h>

#include "base/buffer.h"

enum {
    MAX_GZIP_THREADS = 16,
};

struct gzip_piece {
    struct buffer plain, compressed;
    bool has_thread;
    pthread_t thread;
};

/* Start with a zeroed struct. It may be reused for one file after another. */
struct gzip_file {
    int fd;
    uint32_t crc;
    uint64_t plain_size;
    struct gzip_piece pieces[MAX_GZIP_THREADS + 1]; /* A ring. */
    size_t piece_count, filling;
};

/* Failures leave the cause in errno. The caller closes `fd`. The bytes are the same for any number
 * of threads. */
void gzip_file_begin(struct gzip_file *file, int fd, unsigned threads);
bool gzip_file_write(struct gzip_file *file, const void *bytes, size_t size);
bool gzip_file_end(struct gzip_file *file);
void gzip_file_free(struct gzip_file *file);

#endif
