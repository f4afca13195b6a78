#include "formats/arrays/samples/sample.h"

#include <ctype.h>
#include <stdio.h>
#include <xxhash.h>

#include "formats/codecs/image.h"

struct item_name item_name(const struct item *item)
{
    struct item_name name = {""};
    memcpy(name.text, item->name, min_u64(item->name_size, NAME_SIZE - 1));
    return name;
}

struct shape item_shape(const struct item *item)
{
    if (item->cell.shape)
        return *item->cell.shape;
    const size_t count = item->form == FORM_LIST ? item->cell.size / dtype_size(item->dtype)
                                                 : max_u64(item->strings, 1);
    return count == 1 ? (struct shape){0} : (struct shape){1, {count}};
}

struct cell cell_trimmed(struct cell cell)
{
    while (cell.size > 0 && isspace(cell.bytes[cell.size - 1]))
        cell.size--;
    for (; cell.size > 0 && isspace(cell.bytes[0]); cell.size--)
        cell.bytes++;
    return cell;
}

void sample_add(struct sample *sample, const struct item *item)
{
    if (item_count(sample) < MAX_FIELDS)
        buffer_append(&sample->items, item, sizeof *item);
    else
        sample_report(sample, RULE_TOO_LARGE, "it has more than %d fields", MAX_FIELDS);
    sample->arena->failed |= sample->items.failed;
}

struct item *sample_find(const struct sample *sample, const char *name)
{
    for (size_t i = item_count(sample); i-- > 0;) {
        if (item_is_named(item_at(sample, i), name))
            return item_at(sample, i);
    }
    return NULL;
}

void *sample_allocate(struct sample *sample, size_t size)
{
    sample->made_bytes += size;
    return arena_allocate(sample->arena, size);
}

const struct shape *sample_keep_shape(struct sample *sample, const struct shape *shape)
{
    struct shape *kept = sample_allocate(sample, sizeof *kept);
    if (kept)
        *kept = *shape;
    return kept;
}

void sample_report(struct sample *sample, enum rule rule, const char *format, ...)
{
    for (enum array_fault fault = 0; FAULT_BIT(fault) & ARRAY_UNDECODABLE; fault++)
        sample->is_discarded |= array_fault_rules[fault] == rule;
    if (!sample->table)
        return;
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    table_rule_fault(sample->table, sample->index, rule, "%s", message);
}

void sample_check_image(struct sample *sample, const struct cell *cell, const char *title)
{
    struct image_decoder decoder = {0};
    struct image image;
    sample->arena->failed |=
        !image_decode(&decoder, cell->bytes, cell->size, cell->name, NEED_VERDICT, &image);
    for (size_t i = 0; !sample->arena->failed && i < image.finding_count; i++)
        sample_report(sample, image.findings[i].rule, "%.200s: %s", title,
                      image.findings[i].message);
    image_decoder_free(&decoder);
}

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
