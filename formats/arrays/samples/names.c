#include "formats/arrays/samples/sample.h"

#include <xxhash.h>

/* Returns the slot that holds the name, or else the free slot that it would get. */
static size_t slot_of(const struct name_index *index, const struct item *item)
{
    for (uint64_t hash = XXH3_64bits(item->name, item->name_size);; hash++) {
        const size_t slot = hash % COUNT_OF(index->slots);
        const size_t taken = index->slots[slot];
        if (!taken || (span_size(index->names[taken - 1]) == item->name_size &&
                       memcmp(index->names[taken - 1].at, item->name, item->name_size) == 0))
            return slot;
    }
}

size_t name_index_find(const struct name_index *index, const struct item *item)
{
    const size_t taken = index->slots[slot_of(index, item)];
    return taken ? taken - 1 : NO_FIELD;
}

size_t name_index_add(struct name_index *index, const struct item *item)
{
    uint16_t *taken = &index->slots[slot_of(index, item)];
    if (!*taken && index->count < MAX_FIELDS) {
        index->names[index->count] = span_of(item->name, item->name_size);
        *taken = (uint16_t)++index->count;
    }
    return *taken ? *taken - 1U : NO_FIELD;
}
