/* A leaf is a column of an Arrow schema, or a member of a struct in one, that has values of its
 * own. Each becomes a field, with a name such as objects.bbox. */
#ifndef FORMATS_ARRAYS_ARROW_LEAVES_H
#define FORMATS_ARRAYS_ARROW_LEAVES_H

#include "formats/arrays/arrow/plugin.h"
#include "formats/arrays/hub/named_files.h"

enum {
    MAX_STEPS = 16,
};

/* Leads from an array to one of its children. */
struct step {
    enum {
        STEP_MEMBER,
        STEP_LIST,
        STEP_LARGE_LIST,
        STEP_FIXED_LIST,
    } kind;
    uint32_t number; /* The member's index, or the list's length. */
};

/* How an array without children stores its values. */
struct storage {
    enum {
        STORED_NUMBERS,
        STORED_BITS,
        STORED_BYTES,
        STORED_LARGE_BYTES,
        STORED_VIEWS,
        STORED_FIXED_BYTES,
        STORED_UNKNOWN,
    } kind;
    enum dtype dtype;
    uint32_t size; /* Of STORED_FIXED_BYTES. */
    bool is_text;
    enum dtype index_dtype; /* It is DTYPE_COUNT unless the values lie in a dictionary. */
};

struct leaf {
    char name[NAME_SIZE];
    size_t column;
    struct step steps[MAX_STEPS];
    size_t step_count, rank; /* The rank counts the steps into lists. */
    struct storage storage;

    /* The steps of a file lead to a struct of its bytes and its path. */
    bool is_file;
    size_t bytes_member, path_member;
    struct storage path_storage;

    /* Hugging Face's features say these. */
    bool has_feature, is_image;
    json_t *class_names;
    bool has_stated_shape; /* The first size may be ANY_SIZE. */
    struct shape shape;

    bool has_role_of_classes; /* The table's rules check its classes. */
};

/* Starts as zeros. */
struct leaves {
    struct buffer items;
    json_t *features;
    bool has_bytes, may_have_boxes;
};

static inline size_t leaf_count(const struct leaves *leaves)
{
    return BUFFER_COUNT(&leaves->items, struct leaf);
}

static inline struct leaf *leaf_at(const struct leaves *leaves, size_t index)
{
    return &BUFFER_ITEMS(&leaves->items, struct leaf)[index];
}

/* Stops after MAX_FIELDS + 1 leaves. A lack of memory sets `failed` in `items`. */
void find_leaves(struct leaves *leaves, const struct ArrowSchema *schema, struct buffer *notices);
void leaves_free(struct leaves *leaves);

/* values.c: `column` is the leaf's column, and `row` counts from its start. */
void add_leaf_item(const struct leaf *leaf, size_t number, const struct ArrowArray *column,
                   int64_t row, struct named_files *files, struct sample *sample);
/* Gives the item of the first row if `count` rows are numbers of one shape without nulls, whose
 * values then follow it. */
bool take_whole_leaf(const struct leaf *leaf, size_t number, const struct ArrowArray *column,
                     int64_t count, struct arena *arena, struct item *item);

#endif
