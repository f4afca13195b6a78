/* Types for inputs that consist of several files. */
#ifndef FORMATS_IO_GROUPING_H
#define FORMATS_IO_GROUPING_H

#include <limits.h>

#include "base/error.h"
#include "formats/io/catalog.h"

/* Files in one folder that have the same key are read together, record by record. */
struct pair_key {
    char key[NAME_MAX + 1];
    char part[NAME_MAX + 1]; /* What the file holds, such as "images". */
    int rank; /* The file of lowest rank is the input, and the others are its companions. */
    bool is_label;
    bool is_vague; /* Its name gives no hint, so it joins only a group that has labels. */
    /* Its companions are also sought among files that the user did not give. */
    bool seeks_partners;
};

struct companion {
    const char *name; /* The name that it gets in a mirror. */
    struct place place;
    bool is_labels_file; /* --labels-file named it. */
};

/* An input of many files. It is the first member of a format's struct, in the catalog's arena. */
struct bundle {
    const char *folder; /* Relative to the catalog's root. */
    const char *split;  /* May be NULL. */
    uint64_t size;
    const struct format *format; /* NULL for the format that has gathered it. */
};

struct gathering {
    const struct dataset *dataset;
    struct catalog *catalog;
    struct catalog *masks; /* What --masks names, or NULL. */
    const char *name;      /* The name of the catalog's folder. */
    /* True for a file that is named like another format's data. */
    bool (*is_other_data)(const char *name);
    bool skips_tables;           /* --format asks for the images themselves. */
    bool skips_images;           /* --format asks for another format. */
    const struct format *forced; /* What --format asks for, or NULL. */
    bool has_exclusions;         /* --exclude may have left whole folders out of the catalog. */
    bool is_one_file; /* The catalog has only the file that was given, and nothing around it. */

    /* Lists a further folder on disk. Returns NULL, with the cause in `err`, if the job must stop.
     */
    struct catalog *(*list_folder)(struct gathering *gathering, const char *path);
    void *context;
    struct spool *spool;                   /* It lasts as long as the catalog. */
    struct buffer *notices;                /* Receives findings about the whole dataset. */
    struct annotated_set **annotated_sets; /* Points to the first of the job's list. */

    unsigned layouts; /* Receives a bit for each dataset_layout that is found. */
    struct error *err;
    struct buffer bundles;      /* Receives a pointer to each bundle. */
    struct buffer *class_names; /* Receives strings, in any order. */
};

#endif
