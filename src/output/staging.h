/* Makes a file or a folder appear whole or not at all. It is built inside the locked folder
 * TARGET.partial, synced, and then renamed or exchanged into place. */
#ifndef SRC_OUTPUT_STAGING_H
#define SRC_OUTPUT_STAGING_H

#include "base/error.h"
#include "src/discover/own_files.h"

/* Starts as zeros. */
struct staging {
    const char *name; /* The target as the user gave it. */
    char *target;     /* Resolved. */
    char *folder;
    char *payload; /* For the caller to create. */
    char *memory;  /* The same; a folder of what --resume needs. */
    int lock;
    bool locked;
    bool is_kept; /* What is staged outlasts staging_end. */
};

/* Resolves the paths, and touches nothing. */
bool staging_locate(struct staging *staging, const char *name, struct error *err);
/* Takes the lock, and leaves what a killed run left, */
bool staging_lock(struct staging *staging, struct error *err);
/* of which this clears away all but the memory. */
void staging_clear(const struct staging *staging);
/* Takes the lock, and clears away all that a killed run left. */
bool staging_begin(struct staging *staging, struct error *err);
bool staging_sync(const struct staging *staging, struct error *err);
/* Without `replace`, only an empty folder gives way. */
bool staging_publish(const struct staging *staging, bool replace, struct error *err);
/* Removes whatever is still staged. */
void staging_end(struct staging *staging);

#endif
