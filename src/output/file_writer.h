/* Writes the staged files one after another. It only chooses where bytes go, and tasks write them.
 * A failure may therefore be reported by a later call. */
#ifndef SRC_OUTPUT_FILE_WRITER_H
#define SRC_OUTPUT_FILE_WRITER_H

#include "base/buffer.h"
#include "base/task_queue.h"
#include "src/output/staging.h"

struct file_writer {
    const struct staging *staging;
    struct task_queue writes;
    bool is_open;
    char *name; /* It is set until the file is created. A small file is created by a task. */
    int fd;
    uint64_t position;  /* Where the pending bytes go. */
    uint64_t unflushed; /* How many bytes have been submitted since writeback was last started. */
    struct buffer pending;
};

void file_writer_start(struct file_writer *writer, const struct staging *staging,
                       struct task_pool *pool);
/* `name` is relative to the staged folder, or empty if the output is one file. */
bool file_writer_begin(struct file_writer *writer, const char *name, struct error *err);
/* Creates the file now, and so sets `fd`. */
bool file_writer_create(struct file_writer *writer, struct error *err);
/* `is_lent` says that the bytes last until the tasks that this adds have ended. */
bool file_writer_put(struct file_writer *writer, const void *bytes, size_t size, bool is_lent,
                     struct error *err);
/* Moves to where the next bytes go. No byte of a file may be written twice, as tasks may overtake
 * each other. */
bool file_writer_seek(struct file_writer *writer, uint64_t offset, struct error *err);
/* Begins the current file, whose name is `name`, again. `*fd` gets the old content to close. */
bool file_writer_take_back(struct file_writer *writer, const char *name, int *fd,
                           struct error *err);
/* Ends the file, if one is open. It is complete once the queue `writes` has been drained. */
bool file_writer_end(struct file_writer *writer, struct error *err);
void file_writer_close(struct file_writer *writer);

#endif
