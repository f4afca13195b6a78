/* Saves structs as JSON, loads them again exactly, and merges them, all by a table of members.
 * Loaded JSON is untrusted. Stored keys and names never change. A member of zeros is left out. */
#ifndef FORMATS_COMMON_SAVED_STATE_H
#define FORMATS_COMMON_SAVED_STATE_H

#include "formats/family.h"

struct state_member {
    const char *key;
    size_t offset, size;
    const struct coding *coding;
};

/* The key is what is stored, so it stays when the member is renamed. */
#define MEMBER(key, type, name, how)                                                               \
    {                                                                                              \
        (key), offsetof(type, name), sizeof(__typeof__(((type *)NULL)->name)), (how)               \
    }

/* How the values of one type are stored. */
struct coding {
    json_t *(*save)(const struct state_member *member, const void *value);
    bool (*load)(const struct state_member *member, void *zeros, const json_t *saved);
    /* Adds one value to another, and returns false without memory. Only statistics have it. */
    bool (*merge)(const struct state_member *member, void *into, const void *from);

    const struct state_member *members; /* A struct's members. */
    const char *const *names;           /* An enum's names. */
    size_t count;                       /* The number of members or names. */
    uint64_t most;                      /* A number's largest magnitude. */
    const struct state_member *item;    /* An array's or a buffer's element. */
    bool keeps_zero; /* Saves 0 too, as another release may read it differently. */
};

json_t *save_struct(const struct state_member *member, const void *value);
bool load_struct(const struct state_member *member, void *zeros, const json_t *saved);
bool merge_struct(const struct state_member *member, void *into, const void *from);
json_t *save_unsigned(const struct state_member *member, const void *value);
bool load_unsigned(const struct state_member *member, void *zeros, const json_t *saved);
json_t *save_enum(const struct state_member *member, const void *value);
bool load_enum(const struct state_member *member, void *zeros, const json_t *saved);
json_t *save_array(const struct state_member *member, const void *value);
bool load_array(const struct state_member *member, void *zeros, const json_t *saved);
json_t *save_items(const struct state_member *member, const void *value);
bool load_items(const struct state_member *member, void *zeros, const json_t *saved);

#define STRUCT_OF(table)                                                                           \
    {                                                                                              \
        save_struct, load_struct, merge_struct, .members = (table), .count = COUNT_OF(table)       \
    }
#define UP_TO(limit)                                                                               \
    {                                                                                              \
        save_unsigned, load_unsigned, .most = (limit)                                              \
    }
#define ENUM_OF(table)                                                                             \
    {                                                                                              \
        save_enum, load_enum, .names = (table), .count = COUNT_OF(table)                           \
    }
#define ITEM(type, how) (&(const struct state_member){.size = sizeof(type), .coding = (how)})
#define ARRAY_OF(type, how)                                                                        \
    {                                                                                              \
        save_array, load_array, .item = ITEM(type, how)                                            \
    }
/* Describes a struct buffer of up to `limit` items. */
#define ITEMS_OF(type, how, limit)                                                                 \
    {                                                                                              \
        save_items, load_items, .most = (limit), .item = ITEM(type, how)                           \
    }

extern const struct coding as_flag;     /* bool */
extern const struct coding as_count;    /* uint64_t, small enough to be added to */
extern const struct coding as_counts;   /* An array of those. */
extern const struct coding as_sum;      /* int64_t, with the same limit */
extern const struct coding as_bit_set;  /* unsigned; merged by OR */
extern const struct coding as_wide_sum; /* wide_sum */
extern const struct coding as_maximum;  /* int, from 0 to 65,535; merged by taking the larger */
extern const struct coding as_word;     /* Any uint64_t or int64_t. */
extern const struct coding as_bits;     /* Any value of 4, 8 or 16 bytes, such as a double. */
extern const struct coding as_name;     /* An array of char. */
extern const struct coding as_text;     /* A char *, which is to be freed. */

/* Returns NULL without memory. */
json_t *state_save(const struct coding *coding, const void *value);
/* `zeros` is a zeroed value. Even after a failure, the caller frees what was loaded into it. */
bool state_load(const struct coding *coding, void *zeros, const json_t *saved);

/* These three apply the table of a family's statistics. */
bool stats_merge(const struct family *family, void *into, const void *from);
json_t *stats_save(const struct family *family, const void *stats);
bool stats_load(const struct family *family, void *zeros, const json_t *saved);
/* Frees statistics that are on the heap, or NULL. */
void stats_free(const struct family *family, void *stats);

/* Saves any string, even if it is not UTF-8. load_text returns a string to be freed, or NULL. */
json_t *save_text(const char *text);
char *load_text(const json_t *saved);

#endif
