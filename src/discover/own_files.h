/* The files that shardvet leaves beside its outputs. Discovery skips them. */
#ifndef SRC_DISCOVER_OWN_FILES_H
#define SRC_DISCOVER_OWN_FILES_H

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define LISTING_NAME ".shardvet-files"
#define STAGING_SUFFIX ".partial"
#define LOCK_NAME "shardvet.lock"

static inline bool is_staging_folder(const char *path)
{
    char *lock = text_ends_with(path, STAGING_SUFFIX) ? path_join(path, LOCK_NAME) : NULL;
    const bool found = lock && access(lock, F_OK) == 0;
    free(lock);
    return found;
}

#endif
