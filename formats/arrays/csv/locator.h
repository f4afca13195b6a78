/* Finds the files that a manifest lists, on disk or in the archive that holds it. */
#ifndef FORMATS_ARRAYS_CSV_LOCATOR_H
#define FORMATS_ARRAYS_CSV_LOCATOR_H

#include <limits.h>
#include <pthread.h>

#include "formats/arrays/table.h"

/* A folder from which a manifest's relative paths may start. */
struct base_folder {
    const struct catalog *archive;     /* NULL for a folder on disk. */
    const struct listed_files *listed; /* The files that discovery has found, or NULL. */
    char folder[PATH_MAX];
    size_t likely_extension; /* The extension to try first for a path that has none. */
};

enum {
    MAX_BASE_FOLDERS = 8,
};

/* Gives the folder and the files that discovery has found for a table. */
void base_folder_of_listed(const struct listed_files *listed, struct base_folder *base);
/* Lists the folders from which the paths may start, and returns their count. The last is the
 * default. */
size_t list_base_folders(const struct opening *opening, struct base_folder bases[MAX_BASE_FOLDERS]);
/* True if the path leads to an image. If it has no extension, the usual ones are tried, and the one
 * that worked becomes `likely_extension`. */
bool base_folder_has_image(struct base_folder *base, const char *path);
/* Joins `folder` and `path` without empty and `.` parts, and without `..` parts if
 * `resolves_parents`. Returns false if the result is too long. */
bool join_normalised(const char *folder, const char *path, bool resolves_parents,
                     char out[PATH_MAX]);

/* A locator starts as zeros, except for its mutex. */
struct locator {
    struct base_folder base_folder;
    /* Maps lower-case names to real ones, for each folder in which a file was not found. */
    pthread_mutex_t mutex;
    json_t *spellings;
};

/* Reads a record's file into `cell`, or gives the record a fault. `path` must last as long as the
 * batch. Returns false if the job cannot go on. Several threads may call this at once. */
bool locator_load(struct locator *locator, struct table *table, size_t index, const char *path,
                  struct cell *cell, struct error *err);
bool locator_finds(const struct locator *locator, const char *path);
void locator_free(struct locator *locator);

#endif
