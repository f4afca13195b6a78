#include "formats/shards/tensor_batch.h"

void tensor_batch_begin(struct tensor_batch *tensor_batch, size_t records)
{
    tensor_batch->records = records;
    tensor_batch->items.size = tensor_batch->size = tensor_batch->host_size = 0;
}

void tensor_batch_add(struct tensor_batch *tensor_batch, const struct tensor *tensor, uint64_t rows,
                      bool is_hidden)
{
    struct tensor_batch_item item = {tensor->name,    tensor->dtype,      1 + tensor->rank,
                                     {(int64_t)rows}, tensor_batch->size, is_hidden};
    for (size_t i = 0; i < tensor->rank; i++)
        item.shape[1 + i] = (int64_t)tensor->shape[i];
    buffer_append(&tensor_batch->items, &item, sizeof item);
    /* An empty tensor gets an address of its own too. */
    tensor_batch->size +=
        (rows * tensor->size / TENSOR_BATCH_ALIGNMENT + 1) * TENSOR_BATCH_ALIGNMENT;
}

const struct tensor_batch_item *tensor_batch_find(const struct tensor_batch *tensor_batch,
                                                  const char *name)
{
    for (size_t i = 0; i < tensor_batch_count(tensor_batch); i++) {
        if (strcmp(tensor_batch_at(tensor_batch, i)->name, name) == 0)
            return tensor_batch_at(tensor_batch, i);
    }
    return NULL;
}

void *tensor_batch_data(const struct tensor_batch *tensor_batch, const uint8_t *bytes,
                        const char *name)
{
    const struct tensor_batch_item *item = tensor_batch_find(tensor_batch, name);
    return item ? (uint8_t *)bytes + item->offset : NULL;
}
