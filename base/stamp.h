/* Numbers that change when a file does. Those of several files are added up. */
#ifndef BASE_STAMP_H
#define BASE_STAMP_H

#include <sys/stat.h>

#include "base/digest.h"

/* The time of the last change of status counts too, as programs may set the other one back. */
static inline uint64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                             status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return digest_of(facts, sizeof facts, 0).low;
}

#endif
