/* What each field becomes in the shards. A census settles it, before anything is written. */
#ifndef FORMATS_ARRAYS_OUTPUT_SCHEMA_H
#define FORMATS_ARRAYS_OUTPUT_SCHEMA_H

#include "formats/arrays/stats.h"
#include "formats/shards/layout.h"

#define OFFSETS_SUFFIX "_offsets"

struct product {
    struct field field; /* Its title names the tensor. */
    enum dtype dtype;
    struct shape shape;
    bool is_ragged;
    char offsets_name[NAME_SIZE + sizeof OFFSETS_SUFFIX];
    bool is_normalized;
    bool is_widened;          /* Its images differ in depth, and keep their values. */
    struct geometry geometry; /* Of a picture that is turned, resized or laid out anew. */
};

struct recipe {
    struct buffer products;
    const struct domain *domain; /* Or NULL. */
    enum {
        CAST_DATA,
        CAST_FLOATS,
        CAST_ALL,
    } cast; /* What --dtype and --normalize apply to. */
    struct geometry
        data; /* Of dense data as it is read. Other arrays of its size are resized with it. */
    struct shard_schema whole;
    struct shard_schema unanswered; /* For a test set without its labels. */
};

static inline size_t product_count(const struct recipe *recipe)
{
    return BUFFER_COUNT(&recipe->products, struct product);
}

static inline struct product *product_at(const struct recipe *recipe, size_t index)
{
    return &BUFFER_ITEMS(&recipe->products, struct product)[index];
}

/* Of one record of a product that is not ragged. */
static inline size_t product_size(const struct product *product)
{
    return shape_elements(&product->shape) * dtype_size(product->dtype);
}

/* Fails if the records cannot share tensors, or the options do not suit them. */
bool recipe_write(struct dataset *dataset, const struct array_stats *census, struct error *err);
/* Whether a dense field, in a file other than the first, would become the same. */
bool recipe_suits(const struct dataset *dataset, const struct product *product,
                  const struct field *field);
/* By the tensor's name, or that of its offsets. NULL if there is none. */
const struct product *recipe_find(const struct recipe *recipe, const char *name, size_t likely);
void recipe_free(struct recipe *recipe);

#endif
