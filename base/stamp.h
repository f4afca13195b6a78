/* Numbers that change when a file does. */
#ifndef BASE_STAMP_H
#define BASE_STAMP_H

#include <sys/stat.h>

#include "base/digest.h"

/* The time of the last change of status counts too, as programs may set the other one back. */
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

/* The stamps of several files are added up. */
static inline uint64_t stamp_of(const struct stat *status)
{
    const struct file_version version = version_of(status);
    return digest_of(&version, sizeof version, 0).low;
}

#endif
