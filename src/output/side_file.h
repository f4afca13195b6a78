/* Writes --findings, --rejects or a report, to a file, a pipe, a terminal or "-". */
#ifndef SRC_OUTPUT_SIDE_FILE_H
#define SRC_OUTPUT_SIDE_FILE_H

#include "formats/io/codec.h"
#include "src/discover/input.h"
#include "src/output/staging.h"
#include "src/output/zstd_file.h"

/* Start with a zeroed struct. If its name is NULL, the functions do nothing. */
struct side_file {
    const char *name;
    struct staging staging; /* Used only for a regular file. */
    const struct codec *codec;
    struct buffer compressed;
    struct zstd_file zstd;
    bool replaces;
    bool is_logged_json; /* It may end up in the log of a CI job. */
    bool is_open;
    int fd;
};

/* Resolves the name and checks that writing it is safe, without changing anything on disk.
 * `start` is the text that such a file begins with, or NULL for a file of records. */
bool side_file_locate(struct side_file *file, const char *name, const char *start,
                      const struct job *job, const struct input_list *inputs, struct error *err);
/* The same for a report. `inputs` is NULL if discovery did not finish. In that case no file that
 * could be an input is replaced. */
bool side_file_locate_report(struct side_file *file, const char *name, const char *start,
                             const struct job *job, const struct input_list *inputs,
                             struct error *err);
bool side_file_open(struct side_file *file, struct error *err);
bool side_file_write(struct side_file *file, const struct buffer *bytes, struct error *err);
bool side_file_finish(struct side_file *file, struct error *err);
bool side_file_publish(struct side_file *file, struct error *err);
void side_file_close(struct side_file *file);

#endif
