/* How several files make one input. */
#ifndef FORMATS_IO_GROUPING_H
#define FORMATS_IO_GROUPING_H

#include <limits.h>

#include "formats/io/catalog.h"

/* Files in one folder that have the same key are read in step. */
struct pair_key {
    char key[NAME_MAX + 1];
    char part[NAME_MAX + 1]; /* What this one holds, such as "images". */
    int rank;                /* The lowest is the input, and the others are its companions. */
    bool is_label;
    bool is_vague;       /* Its name says nothing, so it joins only a group that has labels. */
    bool seeks_partners; /* Also among files that were not given. */
};

struct companion {
    const char *name; /* As in a mirror. */
    struct place place;
    bool is_labels_file; /* By the option. */
};

/* An input of many files. It lies in its catalog's arena, and starts a format's own struct. */
struct bundle {
    const char *folder; /* Relative to the catalog's root. */
    const char *split;  /* Or NULL. */
    uint64_t size;
};

struct gathering {
    const struct dataset *dataset;
    struct catalog *catalog;
    struct catalog *masks; /* What --masks names, or NULL. */
    const char *name;      /* Of the catalog's folder. */
    /* Tells files that are named like another format's data. */
    bool (*is_other_data)(const char *name);
    struct buffer bundles;      /* Gets pointers. */
    struct buffer *class_names; /* Gets strings, in any order. */
};

#endif
