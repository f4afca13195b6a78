/* Reads arrays in step, for formats that store each field as one long array. */
#ifndef FORMATS_ARRAYS_NPY_READER_H
#define FORMATS_ARRAYS_NPY_READER_H

#include "base/span.h"
#include "formats/arrays/family.h"
#include "formats/arrays/npy/array.h"

/* Where a field's values come from. */
struct column_source {
    size_t array, part;
    bool takes_first; /* Only the first number of each row. */
};

/* Arrays whose rows belong together: the records of one split, or one array beside them. */
struct array_group {
    struct split_name split;
    bool is_extra_array;
    uint64_t rows;
    struct buffer arrays; /* Indices. */
    struct schema schema;
    struct buffer column_sources; /* By field. */
};

struct column_reader;

/* Finds the arrays and forms the banks, or sets `damage`. */
typedef bool array_group_former(struct column_reader *reader, struct damage *damage,
                                struct error *err);

struct column_reader {
    struct reader base;
    const struct dataset *dataset;
    struct split_name split; /* The file's. */
    struct buffer arrays, array_groups;
    bool has_names;           /* Its arrays are the named members of one file. */
    bool wants_whole_members; /* As in struct place. */
    json_t *metadata;         /* To be written again, or NULL. */
    struct stream *container; /* Or NULL. */
    struct spool spool;
    array_group_former *former; /* Still to be called, or NULL. */

    size_t next_array_group;
    uint64_t next_row, end_row;
    bool is_in_array_group;
    struct damage ending; /* Of the bank at hand, if it is known to fall short. */
};

/* A table's `priv`. */
struct column_batch {
    const struct column_reader *reader;
    const struct array_group *array_group;
    uint8_t *rows[]; /* By the bank's arrays: as stored but in C order, or NULL. */
};

static inline size_t array_count(const struct column_reader *reader)
{
    return BUFFER_COUNT(&reader->arrays, struct array);
}

static inline struct array *array_at(const struct column_reader *reader, size_t index)
{
    return &BUFFER_ITEMS(&reader->arrays, struct array)[index];
}

static inline size_t array_group_size(const struct array_group *array_group)
{
    return BUFFER_COUNT(&array_group->arrays, size_t);
}

static inline size_t array_group_index(const struct array_group *array_group, size_t index)
{
    return BUFFER_ITEMS(&array_group->arrays, size_t)[index];
}

static inline const struct column_source *column_source_at(const struct array_group *array_group,
                                                           size_t field)
{
    return &BUFFER_ITEMS(&array_group->column_sources, struct column_source)[field];
}

/* Adds the input's arrays, or sets `damage`. The opening's stream becomes an array's or the
 * container, unless this fails or sets `damage`. */
typedef bool array_lister(struct column_reader *reader, const struct opening *opening,
                          struct damage *damage, struct error *err);

/* A format's `open`, given its lister. */
bool columns_open(const struct opening *opening, array_lister *list, struct reader **opened,
                  struct damage *damage, struct error *err);
/* The same, for a container that is looked into only once its records are wanted. */
bool columns_open_lazily(const struct opening *opening, array_group_former *former,
                         struct reader **opened, struct error *err);
/* Takes the array over, even if there is no memory for it. */
bool columns_add(struct column_reader *reader, struct array *array, struct error *err);

void array_group_free(struct array_group *array_group);

extern const struct record_ops stored_array_record_ops;

/* banks.c: sorts the arrays into banks, and gives their fields roles. */
bool form_array_groups(struct column_reader *reader, struct error *err);
/* The same for the arrays of a domain, which all hold records; or sets `damage`. */
bool form_known_schema_array_group(struct column_reader *reader,
                                   const struct known_schema *known_schema, struct damage *damage,
                                   struct error *err);

/* npz.c: adds the members of the reader's container as arrays, and writes them again. */
bool list_npz(struct column_reader *reader, struct damage *damage, struct error *err);
struct writer *open_npz_writer(struct sink *sink);
/* The name of the first member of a zip that may be an npz. It is empty if there is none. */
struct span first_npz_member(const struct probe_data *probe_data);

/* strands.c: a field's schema and values. `rows` are as in a column_batch. */
void add_column_sources(struct array_group *array_group, const struct array *array, size_t index,
                        const char *alias);
bool decode_column_source(const struct array *array, const struct column_source *column_source,
                          const struct field *field, const uint8_t *rows, size_t count,
                          struct arena *arena, struct column *column);

/* assign_roles.c gives the fields of an array group their roles. */

/* Goes by the options and the names, before it is known which arrays are paired. In a group of
 * `leftovers`, an option that names nothing is no failure. */
bool cast_by_names(const struct column_reader *reader, struct array_group *array_group,
                   bool leftovers, struct error *err);
/* Goes by the first values, once the group holds only paired arrays. Settles the schema. */
bool cast_by_values(struct column_reader *reader, struct array_group *array_group,
                    struct error *err);

#endif
