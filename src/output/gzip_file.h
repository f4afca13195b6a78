/* Writes a file as one gzip member, whose pieces are compressed by tasks. The bytes are the same
 * for any number of threads. */
#ifndef SRC_OUTPUT_GZIP_FILE_H
#define SRC_OUTPUT_GZIP_FILE_H

#include "src/output/file_writer.h"

/* It serves one file after another. */
struct gzip_file {
    struct file_writer *writer;
    struct task_queue pieces;
    struct buffer filling;
    uint32_t crc;
    uint64_t plain_size;
};

void gzip_file_start(struct gzip_file *file, struct file_writer *writer);
bool gzip_file_write(struct gzip_file *file, const void *bytes, size_t size, struct error *err);
bool gzip_file_end(struct gzip_file *file, struct error *err);
void gzip_file_free(struct gzip_file *file);

#endif
