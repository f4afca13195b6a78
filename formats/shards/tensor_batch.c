#include "formats/shards/tensor_batch.h"

void tensor_batch_begin(struct tensor_batch *batch, size_t records)
{
    batch->records = records;
    batch->items.size = batch->size = batch->host_size = 0;
}

void tensor_batch_add(struct tensor_batch *batch, const struct tensor *tensor, uint64_t rows,
                      bool is_hidden)
{
    struct tensor_batch_item item = {.name = tensor->name,
                                     .dtype = tensor->dtype,
                                     .rank = 1 + tensor->rank,
                                     .shape = {(int64_t)rows},
                                     .offset = batch->size,
                                     .is_hidden = is_hidden};
    for (size_t i = 0; i < tensor->rank; i++)
        item.shape[1 + i] = (int64_t)tensor->shape[i];
    buffer_append(&batch->items, &item, sizeof item);
    /* An empty tensor gets an address of its own too. */
    batch->size += (rows * tensor->size / TENSOR_BATCH_ALIGNMENT + 1) * TENSOR_BATCH_ALIGNMENT;
}

const struct tensor_batch_item *tensor_batch_find(const struct tensor_batch *batch,
                                                  const char *name)
{
    for (size_t i = 0; i < tensor_batch_count(batch); i++) {
        if (strcmp(tensor_batch_at(batch, i)->name, name) == 0)
            return tensor_batch_at(batch, i);
    }
    return NULL;
}

void *tensor_batch_data(const struct tensor_batch *batch, const uint8_t *bytes, const char *name)
{
    const struct tensor_batch_item *item = tensor_batch_find(batch, name);
    return item ? (uint8_t *)bytes + item->offset : NULL;
}
