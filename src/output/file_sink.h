/* The outlet of clean: one staged file, or the files of a staged folder and their listing. */
#ifndef SRC_OUTPUT_FILE_SINK_H
#define SRC_OUTPUT_FILE_SINK_H

#include "formats/writer.h"
#include "src/output/staging.h"
#include "src/output/zstd_file.h"

/* Starts as zeros. */
struct file_sink {
    struct sink base;
    const struct staging *staging;
    bool is_one_file;
    const char *subfolder; /* Or empty. */
    bool is_open;
    int fd;
    struct archive *packer; /* NULL unless the file gets gzip or xz here. */
    int packer_error;
    bool is_zstd;
    struct zstd_file zstd;
    unsigned threads; /* That may compress. */
    size_t unflushed;
    struct buffer pending, listing;
};

void file_sink_start(struct file_sink *sink, const struct staging *staging, bool is_one_file,
                     const char *subfolder, unsigned threads);
/* Of the file that is open, if any. */
bool file_sink_end(struct file_sink *sink, struct error *err);
/* Removes the files that are listed from `start` on. */
bool file_sink_retract(struct file_sink *sink, size_t start, struct error *err);
/* Writes the listing too. */
bool file_sink_finish(struct file_sink *sink, struct error *err);
void file_sink_close(struct file_sink *sink);

#endif
