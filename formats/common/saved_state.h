/* Saves structs as JSON and loads them again, exactly. What is loaded is untrusted. Keys and names
 * are stored, so they never change; a member that is all zeros is left out. */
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

    const struct state_member *members; /* Of a struct. */
    const char *const *names;           /* Of an enum. */
    size_t count;                       /* Of either. */
    uint64_t most;                      /* Of a number, either way from 0. */
    const struct state_member *item;    /* Of an array or a buffer. */
    bool keeps_zero;                    /* As 0 may stand for something else in another release. */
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
/* A struct buffer. */
#define ITEMS_OF(type, how, limit)                                                                 \
    {                                                                                              \
        save_items, load_items, .most = (limit), .item = ITEM(type, how)                           \
    }

extern const struct coding as_flag;     /* bool */
extern const struct coding as_count;    /* uint64_t, small enough to be added to */
extern const struct coding as_counts;   /* An array of those. */
extern const struct coding as_sum;      /* int64_t, as small */
extern const struct coding as_bit_set;  /* unsigned; merged by OR */
extern const struct coding as_wide_sum; /* wide_sum */
extern const struct coding as_maximum;  /* int, from 0 to 65,535; merged by taking the larger */
extern const struct coding as_word;     /* Any uint64_t or int64_t. */
extern const struct coding as_bits;     /* Any value of 4, 8 or 16 bytes, such as a double. */
extern const struct coding as_name;     /* An array of char. */
extern const struct coding as_text;     /* A char *, which is to be freed. */

/* Returns NULL without memory. */
json_t *state_save(const struct coding *coding, const void *value);
/* After a failure, what was loaded is still to be freed. */
bool state_load(const struct coding *coding, void *zeros, const json_t *saved);

/* These three are for a family's statistics. What is loaded is to be freed even if that fails. */
bool stats_merge(const struct family *family, void *into, const void *from);
json_t *stats_save(const struct family *family, const void *stats);
bool stats_load(const struct family *family, void *zeros, const json_t *saved);
/* Frees statistics that are on the heap, or NULL. */
void stats_free(const struct family *family, void *stats);

/* Any bytes but zeros. The second returns a string to be freed, or NULL. */
json_t *save_text(const char *text);
char *load_text(const json_t *saved);

#endif
