/* Makes a file or a folder appear complete or not at all. It is built inside the locked folder
 * TARGET.partial, synced, and then renamed or exchanged into place. */
#ifndef SRC_OUTPUT_STAGING_H
#define SRC_OUTPUT_STAGING_H

#include "base/error.h"
#include "src/discover/own_files.h"

/* Start with a zeroed struct. */
struct staging {
    const char *name; /* The target as the user gave it. */
    char *target;     /* The target's resolved path. */
    char *folder;
    char *payload;       /* Where the caller creates the output. */
    char *resume_folder; /* Where the caller may keep state for --resume. */
    int lock;
    bool locked;
    bool is_kept; /* If set, staging_end leaves the staged files in place. */
};

/* Resolves the paths, without changing anything on disk. */
bool staging_locate(struct staging *staging, const char *name, struct error *err);
/* Takes the lock, and keeps whatever a killed run left. */
bool staging_lock(struct staging *staging, struct error *err);
/* Removes what a killed run left, except for the resume folder. */
void staging_clear(const struct staging *staging);
/* Takes the lock, and removes everything that a killed run left. */
bool staging_begin(struct staging *staging, struct error *err);
bool staging_sync(const struct staging *staging, struct error *err);
/* Without `replace`, the target must be missing or an empty folder. */
bool staging_publish(const struct staging *staging, bool replace, struct error *err);
/* Removes whatever is still staged. */
void staging_end(struct staging *staging);

#endif
