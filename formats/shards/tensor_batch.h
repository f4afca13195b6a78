/* The tensors of one training batch, laid out in one block of memory. */
#ifndef FORMATS_SHARDS_TENSOR_BATCH_H
#define FORMATS_SHARDS_TENSOR_BATCH_H

#include "formats/shards/layout.h"

enum {
    TENSOR_BATCH_ALIGNMENT = 256, /* DLPack requires this. */
};

struct tensor_batch_item {
    const char *name;
    const char *dtype; /* As safetensors spells it. */
    size_t rank;
    int64_t shape[1 + MAX_RANK];
    size_t offset;
    bool is_hidden; /* It is only a kernel's input, and the user does not get it. */
};

/* It starts as zeros. Without memory it sets `items.failed`. */
struct tensor_batch {
    size_t records;
    struct buffer items;
    size_t size;
    size_t host_size; /* The host fills this many bytes, and a kernel fills the rest. */
};

static inline size_t tensor_batch_count(const struct tensor_batch *batch)
{
    return BUFFER_COUNT(&batch->items, struct tensor_batch_item);
}

static inline const struct tensor_batch_item *tensor_batch_at(const struct tensor_batch *batch,
                                                              size_t index)
{
    return &BUFFER_ITEMS(&batch->items, struct tensor_batch_item)[index];
}

/* Empties the batch. */
void tensor_batch_begin(struct tensor_batch *batch, size_t records);
/* `tensor` gives the name, the type and the shape of a row. */
void tensor_batch_add(struct tensor_batch *batch, const struct tensor *tensor, uint64_t rows,
                      bool is_hidden);
/* These return NULL if no item has the name. tensor_batch_data points into `bytes`. */
const struct tensor_batch_item *tensor_batch_find(const struct tensor_batch *batch,
                                                  const char *name);
void *tensor_batch_data(const struct tensor_batch *batch, const uint8_t *bytes, const char *name);

enum feature_variation {
    FEATURES_OF_POLICY_ALONE = 1, /* There are no value targets. */
    FEATURES_OF_ENTERING_KINGS = 2,
};

/* Makes a network's inputs and targets from `plain`, a batch of the family's own tensors. */
struct feature_set {
    const char *name;
    void (*lay_out)(const struct tensor_batch *plain, unsigned variations,
                    struct tensor_batch *out);
    /* Fills the host's part. Returns the count of records, or the index of one that it refuses. */
    size_t (*fill)(const struct tensor_batch *plain, const uint8_t *plain_bytes,
                   const struct tensor_batch *out, uint8_t *bytes);
    /* These two fill the rest, on the CPU or on the GPU. `launch` returns CUDA's status. */
    void (*expand)(enum simd_level simd, const struct tensor_batch *batch, uint8_t *bytes);
    int (*launch)(const struct tensor_batch *batch, uint8_t *device_bytes, void *stream);
    /* Corrects what an earlier release stored wrongly. It sees every batch of the family's own
     * tensors, whether or not features are made from them. */
    void (*correct)(const struct tensor_batch *plain, uint8_t *plain_bytes);
    const char *refusal; /* Why `fill` refuses a record, as "has no ...". */
};

#endif
