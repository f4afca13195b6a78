/* Finds the files that more than one argument reaches, so that each is read once. */
#ifndef SRC_DISCOVER_OVERLAP_H
#define SRC_DISCOVER_OVERLAP_H

#include "base/arena.h"
#include "base/error.h"

#define NO_INPUT SIZE_MAX

/* One way to a file or a shard folder on disk. */
struct route {
    const char *path;
    uint64_t device, inode;
    size_t argument;
    size_t input; /* Its index, or NO_INPUT for an archive and for a file of a folder of images. */
    bool is_one_of_many; /* It belongs to an input of many files. */
    bool expects_data;
};

/* Starts as zeros. */
struct routes {
    void *tree;
    struct arena memory;
};

/* Sets `is_repeat` if an earlier argument reads the file, so that this one should not. Where this
 * route is the better one, `superseded` gets the earlier input's index instead. */
bool routes_add(struct routes *routes, struct route route, bool *is_repeat, size_t *superseded,
                struct error *err);
void routes_free(struct routes *routes);

#endif
