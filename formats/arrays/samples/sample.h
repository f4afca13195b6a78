/* One record of a format whose records each name their own fields. */
#ifndef FORMATS_ARRAYS_SAMPLES_SAMPLE_H
#define FORMATS_ARRAYS_SAMPLES_SAMPLE_H

#include "base/span.h"
#include "formats/arrays/table.h"

/* Tables and JSON keep a list of texts as one text, with this between them. */
#define LIST_SEPARATOR '\n'

/* One field's value in one record. */
struct item {
    const char *name; /* It has no terminator. */
    size_t name_size;
    const char *hint; /* A name that suggests the role better than `name` does, or NULL. */
    /* Set if an option chose it in the format's own way, as by a JSON key. */
    enum role chosen_role;

    enum form form; /* Never FORM_DENSE. */
    enum dtype dtype;
    struct cell cell; /* `bytes` is NULL for a missing value. A list without a shape is flat. */
    size_t strings;   /* How many strings are concatenated in a text, if it may have several. */

    /* JSON numbers have no dtype. This has a bit for each dtype that holds the values exactly. */
    unsigned exact_dtypes;

    bool is_refused;      /* It has no value, and a finding says why. */
    bool is_unchecked;    /* It is kept as bytes, because its type cannot be decoded. */
    bool has_lengths;     /* The next item holds the length of each of its strings. */
    bool may_be_image;    /* The text may be an image file. */
    bool may_vary;        /* Its length may differ between records, and it may be absent. */
    bool has_fixed_shape; /* Its type states its shape. */
    bool holds_classes;   /* Its type says so. */
    bool is_widened;      /* It is whole, and becomes F64 if other records have fractions. */
    uint16_t column;      /* Its place among the columns of a table, or 0. */
    size_t list_length;   /* One more than the length of its outermost list, or 0. */
    /* Its name is only the extension of an image file. If most samples have one such item, all of
     * them are one field. */
    bool is_bare_image;
    uint8_t clues; /* The format's own bits, from which it chooses its conventions. */
};

struct sample {
    const struct dataset *dataset;
    struct arena *arena; /* Holds the values. A lack of memory sets its `failed`. */
    struct table *table; /* NULL during schema inference, when findings are not reported. */
    size_t index;

    struct buffer items; /* If two have the same name, the later one counts. */
    const char *key;     /* May be NULL. */
    size_t made_bytes;   /* How much has been allocated for its values. */
    size_t bare_images;  /* How many of its items have `is_bare_image`. */
    bool is_discarded;   /* It has a fault that makes it undecodable. */
    bool is_opaque;      /* It is whole, and is not of the kind that names its fields. */
};

static inline size_t item_count(const struct sample *sample)
{
    return BUFFER_COUNT(&sample->items, struct item);
}

static inline struct item *item_at(const struct sample *sample, size_t index)
{
    return &BUFFER_ITEMS(&sample->items, struct item)[index];
}

static inline bool item_has_name(const struct item *item, struct span name)
{
    return item->name_size == span_size(name) && memcmp(item->name, name.at, item->name_size) == 0;
}

static inline bool item_is_named(const struct item *item, const char *name)
{
    return item_has_name(item, span_of_text(name));
}

/* Returns an item that has nothing but a name. */
static inline struct item item_named(struct span name)
{
    return (struct item){.name = (const char *)name.at, .name_size = span_size(name)};
}

struct item_name {
    char text[NAME_SIZE];
};

/* Returns the name as a string, truncated to fit. */
struct item_name item_name(const struct item *item);
/* Returns a list's shape, or a text's number of strings. A single value is a scalar. */
struct shape item_shape(const struct item *item);
/* Returns the cell without leading and trailing white space. */
struct cell cell_trimmed(struct cell cell);

void sample_add(struct sample *sample, const struct item *item);
/* Returns NULL if there is none. */
struct item *sample_find(const struct sample *sample, const char *name);
/* These return NULL without memory. */
void *sample_allocate(struct sample *sample, size_t size);
const struct shape *sample_keep_shape(struct sample *sample, const struct shape *shape);

void sample_report(struct sample *sample, enum rule rule, const char *format, ...) PRINTF_LIKE(3);
/* Checks an image that is not stored in an image cell, so that the table's check would miss it. */
void sample_check_image(struct sample *sample, const struct cell *cell, const char *title);
/* Reports a finding, and removes the item's value. */
#define refuse_item(sample, item, ...)                                                             \
    (sample_report(sample, __VA_ARGS__), (item)->cell = (struct cell){0},                          \
     (void)((item)->is_refused = true))

/* A hash table that numbers field names. Starts as zeros, and borrows the names' bytes. */
struct name_index {
    size_t count;
    uint16_t slots[2 * MAX_FIELDS]; /* A name's number plus one, or 0. */
    struct span names[MAX_FIELDS];
};

/* Returns the number of the item's name, or NO_FIELD. */
size_t name_index_find(const struct name_index *index, const struct item *item);
/* Like name_index_find, but adds a new name. Returns NO_FIELD if the index is full. */
size_t name_index_add(struct name_index *index, const struct item *item);

#endif
