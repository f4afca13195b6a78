/* One record of a format whose records each name their own fields. */
#ifndef FORMATS_ARRAYS_SAMPLES_SAMPLE_H
#define FORMATS_ARRAYS_SAMPLES_SAMPLE_H

#include "formats/arrays/table.h"

/* One field's value in one record. */
struct item {
    const char *name; /* Without a terminator. */
    size_t name_size;
    const char *hint;      /* What tells its role better than its name does, or NULL. */
    enum role chosen_role; /* Where an option has picked it in a way of the format's own. */

    enum form form; /* Never dense. */
    enum dtype dtype;
    struct cell cell; /* Without bytes for a missing value. A list without a shape is flat. */
    size_t strings;   /* How many lie back to back in a text, where that may be several. */

    /* JSON's numbers have no dtype of their own. This has a bit for each that holds them exactly.
     */
    unsigned exact_dtypes;

    bool is_refused;   /* It has no value, and a complaint says why. */
    bool is_unchecked; /* It is left as bytes, though its name promised more. */
    bool may_be_image; /* Of a text. */
    bool may_vary;     /* Its length, and its absence, say nothing. */
};

struct sample {
    const struct dataset *dataset;
    struct arena *arena; /* For the values. A lack of memory sticks here. */
    struct table *table; /* NULL while the first records are studied, which is done silently. */
    size_t index;

    struct buffer items; /* Of two with one name, the later counts. */
    const char *key;     /* Or NULL. */
    size_t made_bytes;   /* What its values take up beyond the record's own bytes. */
    bool is_discarded;   /* It has a fault that leaves nothing to look at. */
};

static inline size_t item_count(const struct sample *sample)
{
    return BUFFER_COUNT(&sample->items, struct item);
}

static inline struct item *item_at(const struct sample *sample, size_t index)
{
    return &BUFFER_ITEMS(&sample->items, struct item)[index];
}

static inline bool item_is_named(const struct item *item, const char *name)
{
    return item->name_size == strlen(name) && memcmp(item->name, name, item->name_size) == 0;
}

struct item_name {
    char text[NAME_SIZE];
};

/* Cut to what fits. */
struct item_name item_name(const struct item *item);
/* That of a list, or a text's count of strings. One value is a scalar. */
struct shape item_shape(const struct item *item);
/* Without the white space around it. */
struct cell cell_trimmed(struct cell cell);

void sample_add(struct sample *sample, const struct item *item);
/* Returns NULL if there is none. */
struct item *sample_find(const struct sample *sample, const char *name);
/* These return NULL without memory. */
void *sample_allocate(struct sample *sample, size_t size);
const struct shape *sample_keep_shape(struct sample *sample, const struct shape *shape);

void sample_complain(struct sample *sample, enum rule rule, const char *format, ...) PRINTF_LIKE(3);
/* For an image that gets no image's cell, which the table's own check would decode. */
void sample_check_image(struct sample *sample, const struct cell *cell, const char *title);
/* Complains, and takes the item's value away. */
#define refuse_item(sample, item, ...)                                                             \
    (sample_complain(sample, __VA_ARGS__), (item)->cell = (struct cell){0},                        \
     (void)((item)->is_refused = true))

#endif
