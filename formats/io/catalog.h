/* The files and folders below one folder, or inside one archive. */
#ifndef FORMATS_IO_CATALOG_H
#define FORMATS_IO_CATALOG_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/span.h"
#include "base/stamp.h"
#include "formats/io/damage.h"
#include "formats/io/place.h"

struct file_type;

/* The files that a table lists, by the names that its rows give them. */
struct listed_files {
    const struct catalog *catalog;
    size_t column;
    const char *base; /* The folder of the catalog from which most names start. */
    const struct listed_file {
        const char *name;
        const struct entry *entry;
    } * files; /* Sorted by name. */
    size_t count;
};

/* A part of a file that `clean` writes in place of the file's own bytes. */
struct file_part {
    struct span text;
    const bool *is_kept; /* If it is not NULL, it tells whether the part is written. */
};

struct entry {
    const char *name;            /* Relative to the root. */
    struct place place;          /* Its size is set for a file on disk too. */
    const struct damage *damage; /* Why it cannot be read, or NULL. */
    uint64_t device, inode;      /* Set only for a file on disk. */
    /* Set for a file on disk. For a shard folder, it is the manifest's. */
    struct file_version version;
    enum {
        ENTRY_FILE,
        ENTRY_FOLDER,
        ENTRY_SHARDS, /* A shard folder, whose own files are not listed. */
        ENTRY_SEEN,   /* A link to a folder that is listed under another name. */
        ENTRY_CYCLE,  /* A link to a folder that holds it. */
    } kind;
    bool is_unwanted;       /* --include or --exclude leaves it out. */
    bool is_taken;          /* It belongs to an input that consists of many files. */
    bool is_shared;         /* More than one record has it. */
    bool is_claimed;        /* It is a mask that has been paired with an image. */
    bool is_listed;         /* A table lists it. */
    bool is_sidecar;        /* It has the name of a record's file, and is copied with that. */
    bool is_kept;           /* `clean` has kept its record. */
    bool may_be_one_record; /* It is read as many records, which is a guess. */
    /* These count the YOLO splits whose folder holds this image, and those in which `clean` has
     * kept it. */
    uint32_t folder_splits, keeping_splits;
    const struct file_type *left_as;   /* What it is, if nothing reads it; otherwise NULL. */
    const struct listed_files *listed; /* Set for a table that lists other entries. */
    const struct file_part *parts;     /* Or NULL. They end with one that has no text. */
    struct entry *next_sidecar;        /* Starts or continues the list of a record's sidecars. */
};

/* Starts as zeros. */
struct catalog {
    const char *path;   /* The folder or archive, as messages name it. */
    const char *member; /* The name of an archive that is inside another, or NULL. */
    /* The prefix of its entries' names in a mirror. NULL if it holds only the masks of --masks. */
    const char *mirror;
    bool is_archive;
    bool has_samples, has_labels; /* Some of its files are one record each, and have labels. */
    struct file_version version;  /* Zeros unless it is an archive on disk. */
    struct buffer entries;
    struct arena texts;
};

/* Copies the entry's name, its path and its damage. Returns NULL without memory. */
struct entry *catalog_add(struct catalog *catalog, const struct entry *entry);
/* Sorts depth first, each folder's names in byte order. Equal names keep the archive's order. */
void catalog_sort(struct catalog *catalog);
/* The catalog must be sorted. Returns NULL if no entry has that name. */
struct entry *catalog_find(const struct catalog *catalog, const char *name);
/* Returns the index of the first entry that is not sorted before that name. */
size_t catalog_position(const struct catalog *catalog, const char *name);
/* True for "" too, and for a folder of an archive that has no entry of its own. */
bool catalog_has_folder(const struct catalog *catalog, const char *name);
/* Returns the entry of a folder on disk, or NULL. */
const struct entry *catalog_find_folder(const struct catalog *catalog, uint64_t device,
                                        uint64_t inode);
/* Returns the entry that a table's row names, or NULL. */
const struct entry *find_listed_file(const struct listed_files *listed, const char *name);
void catalog_free(struct catalog *catalog);

static inline size_t catalog_count(const struct catalog *catalog)
{
    return BUFFER_COUNT(&catalog->entries, struct entry);
}

static inline struct entry *catalog_at(const struct catalog *catalog, size_t index)
{
    return &BUFFER_ITEMS(&catalog->entries, struct entry)[index];
}

#endif
