/* Detects that a file has changed. */
#ifndef BASE_STAMP_H
#define BASE_STAMP_H

#include <sys/stat.h>

#include "base/digest.h"

/* The status-change time is included because programs can set the modification time back. */
struct file_version {
    int64_t size;
    int64_t modified[2], status_changed[2]; /* Seconds and nanoseconds. */
};

static inline struct file_version version_of(const struct stat *status)
{
    return (struct file_version){status->st_size,
                                 {status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                                 {status->st_ctim.tv_sec, status->st_ctim.tv_nsec}};
}

/* Hashes a file's version. To cover several files, add their stamps. */
static inline uint64_t stamp_of(const struct stat *status)
{
    const struct file_version version = version_of(status);
    return digest_of(&version, sizeof version, 0).low;
}

#endif
