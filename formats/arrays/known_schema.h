/* A kind of data whose fields are known. Its rules come on top of those for any numbers, and
 * nothing is guessed about its labels or pictures. */
#ifndef FORMATS_ARRAYS_KNOWN_SCHEMA_H
#define FORMATS_ARRAYS_KNOWN_SCHEMA_H

#include "formats/arrays/table.h"

struct known_schema {
    const char *name; /* As manifests have it. */
    /* The fields that make a record's position, as far as a schema has them. Ends with NULL. */
    const char *const *inputs;

    /* Whether these are its fields; if not, `problem` says why. The functions below rely on it. */
    bool (*fits)(const struct schema *schema, struct error *problem);
    /* Complains of records. It gets no table of a census, whose columns may be missing. */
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

/* Returns NULL if there is none. */
const struct known_schema *known_schema_named(const char *name);

struct known_field {
    const char *name;
    enum dtype dtype;
    bool is_optional;
    struct shape shape; /* May hold ANY_SIZE. */
};

/* For a domain's `fits`. */
bool schema_has_only(const struct schema *schema, const struct known_field *known, size_t count,
                     struct error *problem);
/* One record's numbers in a dense field, or NULL if there is no such field. */
const uint8_t *table_numbers(const struct table *table, const char *name, size_t index);
/* show.c: for its `show`. What is not finite becomes a string. */
json_t *number_to_json(struct numbers numbers, size_t index);

#endif
