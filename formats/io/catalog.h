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
    uint64_t device, inode;      /* Of a file on disk. */
    struct file_version version; /* Of a file on disk, or of a shard folder's manifest. */
    enum {
        ENTRY_FILE,
        ENTRY_FOLDER,
        ENTRY_SHARDS, /* A shard folder, whose own files are not listed. */
        ENTRY_SEEN,   /* A link to a folder that is listed under another name. */
        ENTRY_CYCLE,  /* A link to a folder that holds it. */
    } kind;
    bool is_unwanted; /* By --include or --exclude. */
    bool is_taken;    /* By an input of many files. */
    bool is_claimed;  /* A mask, by its image. */
};

/* Starts as zeros. */
struct catalog {
    const char *path;   /* Of the folder or the archive, as messages give it. */
    const char *member; /* Of an archive inside another, or NULL. */
    bool is_archive;
    struct file_version version; /* Of an archive that is a file on disk; otherwise zeros. */
    struct buffer entries;
    struct arena texts;
};

/* Copies the entry's name, its path and its damage. Returns NULL without memory. */
struct entry *catalog_add(struct catalog *catalog, const struct entry *entry);
/* Into the order of a walk, with each folder's names in byte order. Equal names keep theirs. */
void catalog_sort(struct catalog *catalog);
/* The catalog is sorted. Returns NULL if there is none. */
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
