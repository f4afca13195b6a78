#include "formats/arrays/annotations/finder.h"

#include <stdio.h>

#include "base/digest.h"
#include "formats/arrays/csv/locator.h"
#include "formats/codecs/image.h"

bool is_image_entry(const struct entry *entry)
{
    return entry->kind == ENTRY_FILE && is_decodable_image(entry->name) &&
           !is_litter(entry->name) && !(entry->damage && entry->damage->rule == RULE_UNSAFE_NAME);
}

struct entry *find_file_in(const struct catalog *catalog, struct span folder, const char *name)
{
    char start[PATH_MAX], path[PATH_MAX];
    if (span_size(folder) >= sizeof start)
        return NULL;
    memcpy(start, folder.at, span_size(folder));
    start[span_size(folder)] = '\0';
    struct entry *entry =
        join_normalised(start, name, true, path) ? catalog_find(catalog, path) : NULL;
    const bool is_unsafe = entry && entry->damage && entry->damage->rule == RULE_UNSAFE_NAME;
    return entry && entry->kind == ENTRY_FILE && !is_unsafe ? entry : NULL;
}

static uint64_t key_of(struct span stem)
{
    uint8_t lower[NAME_MAX + 1];
    const size_t size = min_u64(span_size(stem), sizeof lower);
    for (size_t i = 0; i < size; i++)
        lower[i] = stem.at[i] >= 'A' && stem.at[i] <= 'Z' ? stem.at[i] | 0x20 : stem.at[i];
    return digest_of(lower, size, 0).low;
}

static int compare_images(const void *left, const void *right)
{
    const struct indexed_image *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->entry > b->entry) - (a->entry < b->entry);
}

static void list_images(struct image_index *index)
{
    for (size_t i = 0; i < catalog_count(index->catalog); i++) {
        struct entry *entry = catalog_at(index->catalog, i);
        if (is_image_entry(entry))
            buffer_append(&index->items,
                          &(struct indexed_image){key_of(path_stem(entry->name)), entry},
                          sizeof(struct indexed_image));
    }
    if (index->items.size > 0)
        qsort(index->items.data, BUFFER_COUNT(&index->items, struct indexed_image),
              sizeof(struct indexed_image), compare_images);
    index->catalog->texts.failed |= index->items.failed;
    index->is_listed = true;
}

/* Returns the first item whose key is above `key`, or else not below it. */
static const struct indexed_image *find_bound(const struct image_index *index, uint64_t key,
                                              bool is_above)
{
    const struct indexed_image *items = BUFFER_ITEMS(&index->items, struct indexed_image);
    size_t low = 0, high = BUFFER_COUNT(&index->items, struct indexed_image);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (items[middle].key < key || (is_above && items[middle].key == key))
            low = middle + 1;
        else
            high = middle;
    }
    return items + low;
}

struct image_range images_with_stem(struct image_index *index, struct span stem)
{
    if (!index->is_listed)
        list_images(index);
    if (index->items.size == 0)
        return (struct image_range){0};
    const uint64_t key = key_of(stem);
    return (struct image_range){find_bound(index, key, false), find_bound(index, key, true)};
}

struct entry *image_at_stem(const struct catalog *catalog, const char *path)
{
    const size_t max_neighbours = 16;
    const size_t size = strlen(path);
    char start[PATH_MAX];
    if (snprintf(start, sizeof start, "%s.", path) >= PATH_MAX)
        return NULL;
    const size_t first = catalog_position(catalog, start);
    for (size_t i = first; i < min_u64(first + max_neighbours, catalog_count(catalog)); i++) {
        struct entry *entry = catalog_at(catalog, i);
        if (strncmp(entry->name, start, size + 1) != 0)
            break;
        if (span_size(path_without_extension(entry->name)) == size && is_image_entry(entry))
            return entry;
    }
    return NULL;
}
