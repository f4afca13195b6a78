/* The files and folders below one folder, or inside one archive. */
#ifndef FORMATS_IO_CATALOG_H
#define FORMATS_IO_CATALOG_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/stamp.h"
#include "formats/io/damage.h"
#include "formats/io/place.h"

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
    bool is_unwanted; /* --include or --exclude leaves it out. */
    bool is_taken;    /* It belongs to an input that consists of many files. */
    bool is_claimed;  /* It is a mask that has been paired with an image. */
};

/* Starts as zeros. */
struct catalog {
    const char *path;   /* The folder or archive, as messages name it. */
    const char *member; /* The name of an archive that is inside another, or NULL. */
    bool is_archive;
    struct file_version version; /* Zeros unless it is an archive on disk. */
    struct buffer entries;
    struct arena texts;
};

/* Copies the entry's name, its path and its damage. Returns NULL without memory. */
struct entry *catalog_add(struct catalog *catalog, const struct entry *entry);
/* Sorts depth first, each folder's names in byte order. Equal names keep the archive's order. */
void catalog_sort(struct catalog *catalog);
/* The catalog must be sorted. Returns NULL if no entry has that name. */
struct entry *catalog_find(const struct catalog *catalog, const char *name);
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
