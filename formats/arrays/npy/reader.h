/* Reads several arrays row by row, for formats that store each field as one long array. */
#ifndef FORMATS_ARRAYS_NPY_READER_H
#define FORMATS_ARRAYS_NPY_READER_H

#include "base/span.h"
#include "formats/arrays/family.h"
#include "formats/arrays/npy/array.h"
#include "formats/arrays/schema/label_counts.h"
#include "formats/format.h"

/* Where a field's values come from. */
struct column_source {
    size_t array, part;
    bool takes_first; /* Only the first number of each row is used. */
};

/* Arrays whose rows belong together: the records of one split, or a single extra array. */
struct array_group {
    struct split_name split;
    bool is_extra_array;
    uint64_t rows;
    struct buffer arrays; /* Indices into the reader's arrays. */
    struct schema schema;
    struct buffer column_sources; /* One for each field. */
};

struct column_reader;

/* Finds the arrays and forms the groups, or sets `damage`. */
typedef bool array_group_former(struct column_reader *reader, struct damage *damage,
                                struct error *err);

struct column_reader {
    struct reader base;
    const struct dataset *dataset;
    const char *name;        /* The address of this name tells one input from another. */
    struct split_name split; /* The split that the file belongs to. */
    struct buffer arrays, array_groups;
    bool has_names;           /* Its arrays are the named members of one file. */
    bool wants_whole_members; /* Sets `is_wanted_whole` in the members' places. */
    json_t *metadata;         /* Safetensors metadata that the writer copies, or NULL. */
    struct stream *container; /* The file that holds all the arrays, or NULL. */
    struct spool spool;
    void *priv; /* The format's own state, or NULL. */
    void (*free_priv)(void *priv);
    array_group_former *former; /* Called by the first claim, or NULL. */

    size_t next_group;
    uint64_t next_row, end_row;
    bool is_in_group;
    bool has_missed_rows; /* A read has failed the dataset, so no CRC-32 can be verified. */
    struct damage ending; /* Why the current group ends early, if it does. */
};

/* A table's `priv`. */
struct column_batch {
    const struct column_reader *reader;
    const struct array_group *group;
    uint32_t *crcs;  /* One for each of the group's arrays, which is set if it `adds_up_crc`. */
    uint8_t *rows[]; /* One for each of the group's arrays: its rows in C order, or NULL. */
};

static inline size_t array_count(const struct column_reader *reader)
{
    return BUFFER_COUNT(&reader->arrays, struct array);
}

static inline struct array *array_at(const struct column_reader *reader, size_t index)
{
    return &BUFFER_ITEMS(&reader->arrays, struct array)[index];
}

static inline size_t group_count(const struct column_reader *reader)
{
    return BUFFER_COUNT(&reader->array_groups, struct array_group);
}

static inline struct array_group *group_at(const struct column_reader *reader, size_t index)
{
    return &BUFFER_ITEMS(&reader->array_groups, struct array_group)[index];
}

static inline size_t group_size(const struct array_group *group)
{
    return BUFFER_COUNT(&group->arrays, size_t);
}

static inline size_t group_array_index(const struct array_group *group, size_t index)
{
    return BUFFER_ITEMS(&group->arrays, size_t)[index];
}

static inline const struct column_source *column_source_at(const struct array_group *group,
                                                           size_t field)
{
    return &BUFFER_ITEMS(&group->column_sources, struct column_source)[field];
}

/* Adds the input's arrays, or sets `damage`. On success without damage, an array or `container`
 * takes ownership of the opening's stream. */
typedef bool array_lister(struct column_reader *reader, const struct opening *opening,
                          struct damage *damage, struct error *err);

/* Implements a format's `open` with the given lister. */
bool columns_open(const struct opening *opening, array_lister *list, struct reader **opened,
                  struct damage *damage, struct error *err);
/* Like columns_open, but the container is not listed until its records are needed. */
bool columns_open_lazily(const struct opening *opening, array_group_former *former,
                         struct reader **opened, struct error *err);
/* Takes ownership of the array, even on failure. */
bool columns_add(struct column_reader *reader, struct array *array, struct error *err);

/* This is the reader's `add_up` if any array `adds_up_crc`. */
void add_up_crcs(struct reader *reader, struct batch *batch);

void array_group_free(struct array_group *group);

extern const struct record_ops stored_array_record_ops;

/* array_groups.c: sorts the arrays into groups, and gives their fields roles. */
bool form_array_groups(struct column_reader *reader, struct error *err);
/* Forms one group from the arrays of a known schema, which all hold records, or sets `damage`. */
bool form_known_schema_group(struct column_reader *reader, const struct known_schema *known_schema,
                             struct damage *damage, struct error *err);

/* npz.c: adds the members of the reader's container as arrays, and writes them again. */
bool list_npz(struct column_reader *reader, struct damage *damage, struct error *err);
struct writer *open_npz_writer(struct sink *sink);
/* The name of the first member of a zip that may be an npz. It is empty if there is none. */
struct span first_npz_member(const struct probe_data *data);

/* column_sources.c: makes an array's fields and decodes them. `rows` is as in column_batch. */
void add_column_sources(struct array_group *group, const struct array *array, size_t index,
                        const char *alias);
bool decode_column_source(const struct array *array, const struct column_source *source,
                          const struct field *field, const uint8_t *rows, size_t count,
                          struct arena *arena, struct column *column);

/* assign_roles.c: assigns roles from the options and the names, before the arrays are paired. If
 * the group `is_remainder`, the arrays that name no split, an option need not match a field. */
bool assign_roles_by_name(const struct column_reader *reader, struct array_group *group,
                          bool is_remainder, struct error *err);
/* Refines the roles from the values, once the arrays are paired. Finishes the schema. */
bool assign_roles_by_value(struct column_reader *reader, struct array_group *group,
                           struct error *err);

/* label_array.c: counts the rows of a dense field until the rest cannot change what
 * choose_label_role says. `counts` must start as zeros. */
bool count_label_array(struct column_reader *reader, const struct column_source *source,
                       const struct field *field, uint64_t counts[LABEL_COUNTS], struct error *err);

/* lone_samples.c: keeps the rows of arrays that may be one sample each from being written as
 * records, unless an option says that they are. */
bool guard_lone_samples(struct column_reader *reader, struct error *err);

extern const struct format npy_format, npz_format, struct_format, safetensors_format, idx_format;

#endif
