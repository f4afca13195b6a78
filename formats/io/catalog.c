#include "formats/io/catalog.h"

#include <stdlib.h>

struct entry *catalog_add(struct catalog *catalog, const struct entry *entry)
{
    struct arena *texts = &catalog->texts;
    struct entry copy = *entry;
    const size_t length = strlen(entry->name);
    if (catalog->is_archive) {
        copy.name = arena_copy(texts, entry->name, length);
    } else {
        /* On disk a name is the end of its path. */
        const size_t path_length = strlen(entry->place.path);
        copy.place.path = arena_copy(texts, entry->place.path, path_length);
        copy.name = copy.place.path ? copy.place.path + path_length - length : NULL;
    }
    if (entry->damage)
        copy.damage = (void *)arena_copy(texts, entry->damage, sizeof *entry->damage);
    struct entry *added = texts->failed ? NULL : buffer_extend(&catalog->entries, sizeof *added);
    if (added)
        *added = copy;
    return added;
}

static int compare_names(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    const int left = *a == '/' ? 1 : *a ? 2 + (uint8_t)*a : 0;
    const int right = *b == '/' ? 1 : *b ? 2 + (uint8_t)*b : 0;
    return left - right;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const int order = compare_names(a->name, b->name);
    return order ? order : (a->place.start > b->place.start) - (a->place.start < b->place.start);
}

void catalog_sort(struct catalog *catalog)
{
    if (catalog_count(catalog) > 0)
        qsort(catalog->entries.data, catalog_count(catalog), sizeof(struct entry), compare_entries);
}

static int compare_with_name(const void *name, const void *entry)
{
    return compare_names(name, ((const struct entry *)entry)->name);
}

struct entry *catalog_find(const struct catalog *catalog, const char *name)
{
    if (catalog_count(catalog) == 0)
        return NULL;
    return bsearch(name, catalog->entries.data, catalog_count(catalog), sizeof(struct entry),
                   compare_with_name);
}

size_t catalog_position(const struct catalog *catalog, const char *name)
{
    size_t low = 0, high = catalog_count(catalog);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (compare_names(catalog_at(catalog, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool catalog_has_folder(const struct catalog *catalog, const char *name)
{
    const size_t size = strlen(name), index = catalog_position(catalog, name);
    const struct entry *entry = index < catalog_count(catalog) ? catalog_at(catalog, index) : NULL;
    return size == 0 ||
           (entry && strncmp(entry->name, name, size) == 0 &&
            (entry->name[size] == '/' || (!entry->name[size] && entry->kind == ENTRY_FOLDER)));
}

const struct entry *catalog_find_folder(const struct catalog *catalog, uint64_t device,
                                        uint64_t inode)
{
    for (size_t i = 0; !catalog->is_archive && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        if (entry->kind == ENTRY_FOLDER && entry->device == device && entry->inode == inode)
            return entry;
    }
    return NULL;
}

static int compare_with_listed(const void *name, const void *file)
{
    return strcmp(name, ((const struct listed_file *)file)->name);
}

const struct entry *find_listed_file(const struct listed_files *listed, const char *name)
{
    const struct listed_file *file =
        bsearch(name, listed->files, listed->count, sizeof *file, compare_with_listed);
    return file ? file->entry : NULL;
}

void catalog_free(struct catalog *catalog)
{
    buffer_free(&catalog->entries);
    arena_free(&catalog->texts);
}
