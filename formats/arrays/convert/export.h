/* An export writes records for other loaders, as Parquet or WebDataset. Unlike shards, it keeps
 * images encoded. It needs of the prescan what shards need, so its purpose is PURPOSE_SHARDS. */
#ifndef FORMATS_ARRAYS_CONVERT_EXPORT_H
#define FORMATS_ARRAYS_CONVERT_EXPORT_H

#include "formats/arrays/convert/converter.h"

struct export_column {
    enum export_kind {
        EXPORT_IMAGE, /* An image file. The next column is its name. */
        EXPORT_FILE_NAME,
        EXPORT_LABEL,
        EXPORT_LABELS,
        EXPORT_BOXES, /* Left, top, width and height, in pixels of the upright image. */
        EXPORT_BOX_CLASSES,
        EXPORT_BOX_CROWDS,
        EXPORT_TEXT,
        EXPORT_BYTES,
        EXPORT_NUMBERS,
    } kind;
    char name[NAME_SIZE];
    const char *member;    /* Its name in the struct `name`, or NULL if it is no part of one. */
    char title[NAME_SIZE]; /* The title of the field that it comes from. */
    enum role role;
    enum dtype dtype;
    size_t rank;
};

struct export_schema {
    struct buffer columns;
    json_t *class_names; /* Or NULL. */
};

static inline size_t export_column_count(const struct export_schema *schema)
{
    return BUFFER_COUNT(&schema->columns, struct export_column);
}

static inline const struct export_column *export_column_at(const struct export_schema *schema,
                                                           size_t index)
{
    return &BUFFER_ITEMS(&schema->columns, struct export_column)[index];
}

/* export_schema.c: sets the dataset's export schema from the statistics of the prescan. */
bool export_schema_build(struct dataset *dataset, const struct array_stats *prescan,
                         struct error *err);
void export_schema_free(struct export_schema *schema);
/* True if the field's values become image files. */
bool is_exported_as_image(const struct field *field);

/* steps/export_rows.c: keeps what only the check has of a cell, which is its pixels or its classes.
 */
void export_cell(struct converter *converter, size_t field_index, size_t index,
                 const struct value *value);
void pack_for_export(const struct table *table, const struct selection *selection,
                     struct buffer *out);

/* A packed row is this, and then a cell for each column. */
struct export_row {
    uint64_t size; /* Of its cells. */
    const struct dataset *dataset;
    struct split_name split;
};

struct export_cell {
    struct span bytes; /* It is all NULL for a null. */
    struct shape shape;
};

struct export_cell take_export_cell(struct span *row, const struct export_column *column);

#endif
