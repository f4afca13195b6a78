/* A known schema is a kind of data whose fields are fixed, such as KataGo's. Its rules apply on top
 * of the rules for all arrays, and nothing is guessed about its labels or pictures. */
#ifndef FORMATS_ARRAYS_KNOWN_SCHEMA_H
#define FORMATS_ARRAYS_KNOWN_SCHEMA_H

#include "formats/arrays/table.h"

struct known_schema {
    const char *name; /* Manifests store this name. */
    /* Names the fields that make up a record's position. Some may be absent. Ends with NULL. */
    const char *const *inputs;
    const char *policy; /* Names the field whose first row is the policy target. */

    /* Tells whether a schema has the right fields, and sets `problem` if not. The functions below
     * are called only for a schema that has. */
    bool (*fits)(const struct schema *schema, struct error *problem);
    /* Gives the records their faults. It is not called in a prescan. */
    void (*check_whole)(struct table *table);
    /* Adds a record's values, and draws its "picture". Returns false to have it shown as arrays. */
    bool (*show)(const struct table *table, size_t index, json_t **values, struct buffer *picture);

    bool (*starts_game)(const struct table *table, size_t index); /* Optional. */

    /* These two are optional, and return false for a record that does not say. */
    bool (*version)(const struct table *table, size_t index, unsigned *version); /* Below 64. */
    bool (*game_id)(const struct table *table, size_t index, uint64_t id[2]); /* Low half first. */
    /* Optional. Gives the side of the board by which the records number their points. */
    uint64_t (*board_side)(const struct schema *schema);
};

/* Returns the table's known schema, except in a prescan, which leaves out columns that it needs. */
static inline const struct known_schema *usable_known_schema(const struct table *table)
{
    return in_prescan(table->dataset) ? NULL : table->schema.known_schema;
}

/* Returns NULL if there is none. */
const struct known_schema *known_schema_named(const char *name);

struct known_field {
    const char *name;
    enum dtype dtype;
    bool is_optional;
    struct shape shape; /* May hold ANY_SIZE. */
};

/* Implements `fits` for a list of fields: the schema must have these and no others. */
bool schema_has_only(const struct schema *schema, const struct known_field *known, size_t count,
                     struct error *problem);
/* Returns one record's numbers in a dense field, or NULL if there is no such field. */
const uint8_t *table_numbers(const struct table *table, const char *name, size_t index);
/* show.c: gives one number for `show`. NaN and the infinities become strings. */
json_t *number_to_json(struct numbers numbers, size_t index);

#endif
