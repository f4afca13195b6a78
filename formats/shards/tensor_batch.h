/* The tensors of one training batch, laid out in one block of memory. */
#ifndef FORMATS_SHARDS_TENSOR_BATCH_H
#define FORMATS_SHARDS_TENSOR_BATCH_H

#include "formats/shards/layout.h"

enum {
    PARCEL_ALIGNMENT = 256, /* As DLPack asks. */
};

struct parcel_item {
    const char *name;
    const char *dtype; /* As safetensors spells it. */
    size_t rank;
    int64_t shape[1 + MOST_RANK];
    size_t offset;
    bool is_hidden; /* Only a kernel's input. */
};

/* Starts as zeros. A lack of memory sticks in `items`. */
struct parcel {
    size_t records;
    struct buffer items;
    size_t size;
    size_t host_size; /* So much of it is filled on the host, and the rest by a kernel. */
};

static inline size_t parcel_count(const struct parcel *parcel)
{
    return BUFFER_COUNT(&parcel->items, struct parcel_item);
}

static inline const struct parcel_item *parcel_at(const struct parcel *parcel, size_t index)
{
    return &BUFFER_ITEMS(&parcel->items, struct parcel_item)[index];
}

/* Empties it. */
void parcel_begin(struct parcel *parcel, size_t records);
/* `tensor` gives the name, the type and the shape of a row. */
void parcel_add(struct parcel *parcel, const struct tensor *tensor, uint64_t rows, bool is_hidden);
/* These return NULL if there is none. The second is the item's place in `bytes`. */
const struct parcel_item *parcel_find(const struct parcel *parcel, const char *name);
void *parcel_data(const struct parcel *parcel, const uint8_t *bytes, const char *name);

/* What a network takes, made from a parcel of a family's own tensors. */
struct feature_set {
    const char *name;
    void (*lay_out)(const struct parcel *plain, struct parcel *out);
    /* Fills the host's part. Returns the count of records, or the index of one that it refuses. */
    size_t (*fill)(const struct parcel *plain, const uint8_t *plain_bytes, const struct parcel *out,
                   uint8_t *bytes);
    /* These two fill the rest. The second returns CUDA's status. */
    void (*expand)(enum simd_level simd, const struct parcel *parcel, uint8_t *bytes);
    int (*launch)(const struct parcel *parcel, uint8_t *device_bytes, void *stream);
    /* Corrects what an earlier release stored wrongly. It sees every batch of the family's own
     * tensors, whether or not features are made from them. */
    void (*correct)(const struct parcel *plain, uint8_t *plain_bytes);
    const char *refusal;                    /* Why `fill` refuses a record, as "has no ...". */
    const struct feature_set *policy_alone; /* The same without the value targets. */
};

#endif
