/* Finds the files that a manifest lists, on disk or in the archive that holds it. */
#ifndef FORMATS_ARRAYS_CSV_LOCATOR_H
#define FORMATS_ARRAYS_CSV_LOCATOR_H

#include <limits.h>
#include <pthread.h>

#include "formats/arrays/table.h"

/* Where the paths start. */
struct anchor {
    const struct catalog *archive; /* NULL for the disk. */
    char folder[PATH_MAX];
    size_t likely_extension;
};

enum {
    MAX_ANCHORS = 3,
};

/* Returns how many places the paths may start from; the last is the default. */
size_t list_anchors(const struct opening *opening, struct anchor anchors[MAX_ANCHORS]);
/* Whether the path, with an image's extension if it lacks one, is an image. Remembers which. */
bool anchor_finds(struct anchor *anchor, const char *path);
/* Without empty and `.` parts, and if it `climbs` without `..`. False if it is too long. */
bool tidy_path(const char *folder, const char *path, bool climbs, char out[PATH_MAX]);

/* Starts as zeros, but for the mutex. */
struct locator {
    struct anchor anchor;
    /* Real names by their lower-case forms, of the folders in which a file was missed. */
    pthread_mutex_t mutex;
    json_t *spellings;
};

/* Reads a record's file into `cell`, or complains. `path` lasts as long as the batch. Returns
 * false if the job cannot go on. Calls may overlap. */
bool locator_load(struct locator *locator, struct table *table, size_t index, const char *path,
                  struct cell *cell, struct error *err);
bool locator_finds(const struct locator *locator, const char *path);
void locator_free(struct locator *locator);

#endif
