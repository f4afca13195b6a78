/* Finds the files that more than one argument reaches, so that each is read once. */
#ifndef SRC_DISCOVER_OVERLAP_H
#define SRC_DISCOVER_OVERLAP_H

#include "base/arena.h"
#include "base/error.h"

#define NO_INPUT SIZE_MAX

/* One path by which an argument reaches a file or a shard folder. */
struct route {
    const char *path;
    uint64_t device, inode;
    size_t argument;
    size_t input;        /* An index, or NO_INPUT for an archive or a file in a folder of images. */
    bool is_one_of_many; /* It belongs to an input of many files. */
    bool expects_data;
};

/* Start with a zeroed struct. */
struct routes {
    void *tree;
    struct arena memory;
};

/* Sets `is_repeat` if an earlier argument already covers the file. If the new route should be read
 * instead, it sets `superseded` to the index of the earlier input. */
bool routes_add(struct routes *routes, struct route route, bool *is_repeat, size_t *superseded,
                struct error *err);
void routes_free(struct routes *routes);

#endif
