/* Paths, and reads and writes that retry until done. Failures leave the cause in errno. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/buffer.h"

/* The functions that return `char *` return a string to be freed, or NULL. */
char *path_join(const char *folder, const char *name);
const char *path_last_part(const char *path);
char *path_without_final_slashes(const char *path);
/* Makes the path absolute and follows its links. Its last part need not exist. */
char *path_resolve(const char *path);
/* Like path_resolve, but does not follow a link in the last part. */
char *path_resolve_folders(const char *path);
/* True if `path` is `folder` or lies below it. Both must be resolved paths. */
bool path_is_within(const char *path, const char *folder);

/* Returns the count read. After a short read, errno is 0 if the file has ended. */
size_t read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool write_all(int fd, const void *bytes, size_t size);

/* Opens a file for reading without waiting on a pipe; anything but a regular file fails. */
int open_regular(const char *path, uint64_t *size);
/* Reads the first `limit` bytes of a regular file into `out`. */
bool read_file_head(const char *path, size_t limit, struct buffer *out);

/* Creates the folders between `folder` and the file `relative`, and returns the file's path. */
char *create_parent_folders(const char *folder, const char *relative);
bool rename_unless_taken(const char *from, const char *to);
/* Returns 0 or an errno value. Some file systems cannot sync a folder, and need not. */
int sync_path(const char *path);

/* Creates a file for reading and writing. Fails if it exists. */
int create_file(const char *path);
/* Starts the file's writeback, closes it and sets `*fd` to -1. Does nothing if that is -1. */
bool close_written(int *fd);

/* Starts writing a file's pages to disk, so that a later fsync has little to wait for. */
void start_writeback(int fd);
#define WRITEBACK_SIZE (8 * MIB) /* So many bytes are worth a call of start_writeback. */

/* The text of an errno value. Unlike strerror, this is thread-safe. */
struct errno_text {
    char text[128];
};

struct errno_text errno_text(int number);

#endif
