#include "formats/arrays/npy/sample_item.h"

#include <inttypes.h>

#include "formats/arrays/npy/array.h"

/* Converts from Fortran order by transposing one dimension at a time. NULL without memory. */
static const uint8_t *to_c_order(struct sample *sample, const struct array *array,
                                 const uint8_t *from, size_t size)
{
    uint8_t *rooms[] = {sample_allocate(sample, size), sample_allocate(sample, size)};
    if (!rooms[0] || !rooms[1])
        return NULL;
    size_t block = size;
    for (size_t i = 0; i + 1 < array->shape.rank; block /= array->shape.dims[i++]) {
        const size_t columns = array->shape.dims[i];
        for (size_t at = 0; at < size; at += block)
            transpose(from + at, block / array->item_size / columns, columns, array->item_size,
                      rooms[i % 2] + at);
        from = rooms[i % 2];
    }
    return from;
}

static void take_numbers(struct sample *sample, struct item *item, const struct array *array,
                         size_t size)
{
    const struct item_part *part = part_at(array, 0);
    const uint8_t *bytes = item->cell.bytes + array->data_start;
    if (array->is_fortran && size > 0)
        bytes = to_c_order(sample, array, bytes, size);
    uint8_t *swapped = bytes && part->is_big_endian ? sample_allocate(sample, size) : NULL;
    if (swapped)
        swap_bytes(memcpy(swapped, bytes, size), size, array->item_size);
    item->form = FORM_LIST;
    item->dtype = part->dtype;
    item->cell = (struct cell){swapped ? swapped : bytes, .size = size};
    /* An array of rank 1 stays flat, so that --shape can apply to it. */
    if (array->shape.rank > 1)
        item->cell.shape = sample_keep_shape(sample, &array->shape);
}

void decode_npy(struct sample *sample, struct item *item)
{
    struct array array = {0};
    struct damage damage;
    const bool is_parsed = npy_parse(item->cell.bytes, item->cell.size, &array, &damage);
    const uint64_t size = array.rows * array.row_size;
    if (array.parts.failed)
        sample->arena->failed = true;
    else if (!is_parsed)
        refuse_item(sample, item,
                    damage.rule == RULE_BAD_HEADER ? RULE_RECORD_CORRUPT : damage.rule,
                    "\"%.200s\": %s", item->name, damage.message);
    else if (size > item->cell.size - array.data_start)
        refuse_item(sample, item, RULE_TRUNCATED,
                    "\"%.200s\" has %" PRIu64 " bytes of data, and its header says %" PRIu64,
                    item->name, item->cell.size - array.data_start, size);
    else if (array_holds_plain_numbers(&array))
        take_numbers(sample, item, &array, size);
    else
        item->is_unchecked = true;
    array_free(&array);
}
