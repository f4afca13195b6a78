/* A sink that writes one staged file, or the files of a staged folder and their listing. */
#ifndef SRC_OUTPUT_FILE_SINK_H
#define SRC_OUTPUT_FILE_SINK_H

#include "base/span.h"
#include "formats/writer.h"
#include "src/output/gzip_file.h"
#include "src/output/staging.h"
#include "src/output/zstd_file.h"

struct file_sink {
    struct sink base;
    const struct staging *staging;
    bool is_one_file;
    const char *subfolder; /* May be empty. */
    struct file_writer writer;
    struct span lent; /* Bytes in this range last until the tasks that write them have ended. */
    struct archive *packer; /* NULL unless the sink itself applies xz. */
    bool has_packer_failed;
    struct error packer_error;
    bool is_gzip, is_zstd;
    struct gzip_file gzip;
    struct zstd_file zstd;
    unsigned threads; /* How many threads libzstd may start. */
    struct buffer listing;
};

void file_sink_start(struct file_sink *sink, const struct staging *staging, bool is_one_file,
                     const char *subfolder, struct task_pool *pool, unsigned threads);
/* Creates a file whose bytes are written as they are, whatever its name. */
bool file_sink_begin_copy(struct file_sink *sink, const char *name, struct error *err);
/* Completes all files that have been begun. */
bool file_sink_end(struct file_sink *sink, struct error *err);
/* Removes the files that the listing names from byte `start` on. */
bool file_sink_retract(struct file_sink *sink, size_t start, struct error *err);
/* Completes the open file, and writes the listing. */
bool file_sink_finish(struct file_sink *sink, struct error *err);
void file_sink_close(struct file_sink *sink);

#endif
