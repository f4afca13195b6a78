/* A table is one batch of array records in memory. Every format of the family decodes into one. It
 * has a column for each field, and holds the faults of each record. */
#ifndef FORMATS_ARRAYS_TABLE_H
#define FORMATS_ARRAYS_TABLE_H

#include "formats/arrays/classes.h"
#include "formats/arrays/objects.h"
#include "formats/arrays/pools.h"
#include "formats/arrays/schema/faults.h"
#include "formats/codecs/image.h"
#include "formats/common/splits.h"
#include "formats/reader.h"

/* Only these limits decide where a batch ends, so every device adds in the same order. */
#define TABLE_BYTES (512 * KIB)

enum {
    MAX_TABLE_RECORDS = 65536,
    MAX_TABLE_IMAGES = 16, /* The limit for records that hold images, which grow when decoded. */
};

/* One record's value in a field that is not dense. */
struct cell {
    const uint8_t *bytes; /* NULL if the record lacks the field. */
    size_t size;
    const struct shape *shape;  /* Set for a list that has a shape of its own. */
    const char *name;           /* The name of an image's file, or NULL. */
    const struct image *header; /* A prescan may keep this in place of an image file's bytes. */
};

/* The values of one field. If both members are NULL the field is skipped, as in a prescan that does
 * not need it. */
struct column {
    const uint8_t *values; /* A dense field has these, one record after another. */
    struct cell *cells;    /* Any other field has one of these for each record. */
};

/* Any lack of memory sets `failed` in `arena`, which process_table() reports. */
struct table {
    const struct format *format;
    const struct dataset *dataset;
    struct schema schema;
    size_t count;
    uint64_t first_record; /* The number of the batch's first row, if the reader sets it. */
    const char *split;     /* Or NULL. A ROLE_SPLIT field overrides it. */
    bool is_extra_array;   /* The rows are not the input's records, but lie beside them. */

    /* A reader may keep the batch's stored bytes here, and where each record starts. */
    struct buffer stored, starts;
    /* Unless NULL, these give each record's file or archive member, and its line of text. */
    const char **members;
    uint64_t *lines;
    /* If the schema has boxes, each record has a list. A reader may fill it in, and otherwise the
     * check makes it from the fields. */
    struct object_list *objects;
    /* Optional. It is called when the batch is over, perhaps after the reader was closed. */
    void (*release_priv)(void *priv);
    struct buffer named_files; /* Only formats/arrays/hub uses this. */
    void *priv;                /* Only the reader uses this. */
    struct arena arena;        /* Holds everything that lasts as long as the batch. */
    struct pool pool;          /* A reader that infers the schema adds the batch's evidence here. */
    const char *undecoded_field; /* Names a field of a type that cannot be decoded, or is NULL. */

    struct buffer columns;
    fault_set *faults;    /* One for each record. */
    fault_set all_faults; /* The union of those. */
    struct buffer
        fault_memory; /* Holds `faults`. A batch without any leaves its zeros to the next. */
    struct table_steps *steps;
    /* Only `claim` and the steps may add to this. Later batches wait for `fetch`, while they hold
     * memory of their own. */
    struct memory_hold *hold;

    /* table_faults.c keeps the messages here. */
    struct buffer messages, message_texts;
    uint32_t *last_messages;
    uint32_t message_counts[ARRAY_FAULT_COUNT], furthest_messages[ARRAY_FAULT_COUNT];
};

/* steps/steps.c: returns how many records of this size in memory make one batch, at least 1. */
size_t table_capacity(const struct dataset *dataset, uint64_t record_size);
void table_steps_free(struct table_steps *steps);

/* A reader's `claim` starts its batch with this. The table has no records yet, and a copy of the
 * schema. Returns NULL without memory. */
struct table *table_begin(struct batch *batch, const struct format *format,
                          const struct dataset *dataset, const struct schema *schema,
                          const char *split);
/* A reader's `fetch` gets that table back with this. */
static inline struct table *table_of(const struct batch *batch)
{
    return batch->workspace->state;
}

/* Call this once, before adding any column or fault. A reader may lower `count` afterwards. */
bool table_set_count(struct table *table, size_t count);

static inline struct column *table_column(const struct table *table, size_t field)
{
    return &BUFFER_ITEMS(&table->columns, struct column)[field];
}

/* These give a field its column, all zeros, and return NULL without memory. */
uint8_t *table_make_values(struct table *table, size_t field);
struct cell *table_make_cells(struct table *table, size_t field);
/* Adds an optional plain field that only this batch has, with its cells. Returns its index, or
 * NO_FIELD past MAX_FIELDS or without memory. */
size_t table_add_field(struct table *table, const char *name, enum form form, enum dtype dtype);

/* These give a record a fault, named by its rule or directly. Only the first message for each fault
 * is kept. After a fault in ARRAY_UNDECODABLE, the values of the record are not checked. */
void table_rule_fault(struct table *table, size_t index, enum rule rule, const char *format, ...)
    PRINTF_LIKE(4);
void table_fault(struct table *table, size_t index, enum array_fault fault, const char *format, ...)
    PRINTF_LIKE(4);
const char *table_message(const struct table *table, size_t index, enum array_fault fault);

/* Returns a record's split, which is empty if it has none. */
struct split_name table_split(const struct table *table, size_t split_field, size_t index);

/* image_loading.c: reads an image file into a cell called `name`, or gives the record a fault. A
 * prescan reads only its header. Returns false if the job cannot go on. */
bool table_load_image(struct table *table, size_t index, const struct place *place,
                      const char *name, struct cell *cell, struct error *err);

/* Like table_load_image, but always reads the whole file. */
bool table_load_file(struct table *table, size_t index, const struct place *place, const char *name,
                     struct cell *cell, struct error *err);

static inline enum image_need mask_need(const struct dataset *dataset)
{
    return dataset->options->mask_map.has_colours ? NEED_COLOURS : NEED_INDICES;
}

/* True for a field whose values the check replaces, so that it is converted record by record. */
static inline bool field_is_mapped(const struct field *field, const struct dataset *dataset)
{
    return field->role == ROLE_LABELS ||
           (field->role == ROLE_MASK && mask_map_is_given(&dataset->options->mask_map));
}

/* One record's numbers in one field. */
struct value {
    struct numbers numbers; /* `bytes` is NULL for an image that was not decoded in full. */
    struct shape shape;
    int orientation; /* The EXIF orientation, or 0. */
};

static inline struct value dense_value(const struct field *field, const struct column *column,
                                       size_t index)
{
    const uint8_t *bytes = column->values + index * field_size(field);
    return (struct value){.numbers = {field->dtype, bytes, shape_elements(&field->shape)},
                          .shape = field->shape};
}

/* Gets a value from any column, without decoding images. Returns false if the record has none. */
bool stored_value(const struct field *field, const struct column *column, size_t index,
                  struct value *value);

/* Describes a picture whose channels come last, as those of a decoded image do. */
static inline struct geometry picture_geometry(size_t height, size_t width, size_t channels)
{
    return (struct geometry){
        .is_picture = true, .height = height, .width = width, .channels = channels};
}

static inline struct geometry value_geometry(const struct field *field, const struct value *value)
{
    const uint64_t *dims = value->shape.dims;
    return field->form == FORM_IMAGE ? picture_geometry(dims[0], dims[1], dims[2])
                                     : shape_geometry(&value->shape);
}

/* Only pictures have more than one channel. */
static inline struct channels field_channels(const struct field *field, const struct shape *shape)
{
    const bool may_be_picture = field->role == ROLE_DATA || field->form == FORM_IMAGE;
    const struct geometry geometry = may_be_picture ? shape_geometry(shape) : (struct geometry){0};
    if (!geometry.is_picture || geometry.channels == 1)
        return (struct channels){.count = 1, .plane = 1};
    return (struct channels){.count = geometry.channels,
                             .plane =
                                 geometry.channels_first ? geometry.height * geometry.width : 1};
}

static inline bool orientation_swaps_sides(int orientation)
{
    return orientation >= 5;
}

/* Returns the shape that an image has once its orientation is applied. */
static inline struct shape upright_shape(const struct value *value)
{
    struct shape shape = value->shape;
    if (orientation_swaps_sides(value->orientation)) {
        shape.dims[0] = value->shape.dims[1];
        shape.dims[1] = value->shape.dims[0];
    }
    return shape;
}

#endif
