#include "formats/shards/tensor_batch.h"

void parcel_begin(struct parcel *parcel, size_t records)
{
    parcel->records = records;
    parcel->items.size = parcel->size = parcel->host_size = 0;
}

void parcel_add(struct parcel *parcel, const struct tensor *tensor, uint64_t rows, bool is_hidden)
{
    struct parcel_item item = {tensor->name,    tensor->dtype, 1 + tensor->rank,
                               {(int64_t)rows}, parcel->size,  is_hidden};
    for (size_t i = 0; i < tensor->rank; i++)
        item.shape[1 + i] = (int64_t)tensor->shape[i];
    buffer_append(&parcel->items, &item, sizeof item);
    /* An empty tensor gets an address of its own too. */
    parcel->size += (rows * tensor->size / PARCEL_ALIGNMENT + 1) * PARCEL_ALIGNMENT;
}

const struct parcel_item *parcel_find(const struct parcel *parcel, const char *name)
{
    for (size_t i = 0; i < parcel_count(parcel); i++) {
        if (strcmp(parcel_at(parcel, i)->name, name) == 0)
            return parcel_at(parcel, i);
    }
    return NULL;
}

void *parcel_data(const struct parcel *parcel, const uint8_t *bytes, const char *name)
{
    const struct parcel_item *item = parcel_find(parcel, name);
    return item ? (uint8_t *)bytes + item->offset : NULL;
}
