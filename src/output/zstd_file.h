/* Writes a file as one zstd frame with its size in the header. Python's `zstandard.decompress`
 * reads only the first frame of a file, and refuses a frame that does not give its size. */
#ifndef SRC_OUTPUT_ZSTD_FILE_H
#define SRC_OUTPUT_ZSTD_FILE_H

#include <zstd.h>

#include "base/buffer.h"

/* Start with a zeroed struct. It may be reused for one file after another. */
struct zstd_file {
    ZSTD_CCtx *context;
    struct buffer compressed;
    int fd;
    uint64_t plain_size;
};

/* Failures leave the cause in errno. `fd` is a new regular file, which the caller closes. The bytes
 * are the same for any number of threads. */
bool zstd_file_begin(struct zstd_file *file, int fd, unsigned threads);
bool zstd_file_write(struct zstd_file *file, const void *bytes, size_t size);
bool zstd_file_end(struct zstd_file *file);
void zstd_file_free(struct zstd_file *file);

#endif
