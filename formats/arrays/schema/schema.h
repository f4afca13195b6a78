/* The named fields that an input's records have, and the part that each plays in training. */
#ifndef FORMATS_ARRAYS_SCHEMA_SCHEMA_H
#define FORMATS_ARRAYS_SCHEMA_SCHEMA_H

#include "formats/arrays/schema/box_fields.h"
#include "formats/arrays/schema/options.h"
#include "formats/arrays/schema/play_roles.h"

#define MAX_RECORD GIB
#define NO_FIELD SIZE_MAX

enum {
    MAX_FIELDS = 4096,
};

/* A schema has any number of plain fields, and at most one of each other role. */
enum role {
    ROLE_PLAIN,
    ROLE_DATA,
    ROLE_LABEL,  /* A class: one dense number, a dense one-hot row, or a name as text. */
    ROLE_TARGET, /* A value to predict that is not a class. */
    ROLE_MASK,
    ROLE_BOXES,      /* See enum object_field. */
    ROLE_BOX_LABELS, /* The class of each box. */
    ROLE_LABELS,     /* Any number of classes: a list of numbers, or a text that lists them. */
    ROLE_ID,
    ROLE_SPLIT, /* Text that names each record's split. */
    ROLES,
};

enum form {
    FORM_DENSE, /* Numbers of one shape, stored as a column. The other forms are stored in cells. */
    FORM_LIST,  /* Numbers whose shape may vary from record to record. */
    FORM_TEXT,  /* Text or opaque bytes, of dtype U8. */
    FORM_IMAGE, /* An image file. */
};

struct field {
    char name[NAME_SIZE];  /* The name in the source, which messages use. */
    char alias[NAME_SIZE]; /* Another name that options may use, such as x for x_train; or empty. */
    char title[NAME_SIZE]; /* The name in shards and statistics. schema_finish sets it if empty. */
    enum role role;
    enum play_role play_role;
    enum form form;
    enum dtype dtype;
    /* Always true if dense. If true for a list, each cell must match the shape's size. */
    bool has_shape;
    struct shape shape;
    bool is_optional; /* Records, and other files, may lack it. */
    bool may_widen;   /* Later versions of the format extend it, so other files may differ. */
    bool allows_nan;
    bool is_never_written;  /* It is checked, and left out of shards. */
    bool describes_objects; /* It is one of the object fields. */
    char list_separator;    /* With ROLE_LABELS as text, this comes between the labels. */
    bool lists_numbers;     /* Those labels are numbers, and not names. */
    uint64_t classes;       /* How many the format allows, or 0. */
    struct ignored_labels ignored;
};

/* Starts as zeros. */
struct schema {
    struct buffer fields;
    json_t *columns;                         /* The names of a table's data columns, or NULL. */
    json_t *class_names;                     /* The class names that the input states, or NULL. */
    const struct known_schema *known_schema; /* May be NULL. */
    json_t *class_ids; /* The id that the input gives each class, as strings, or NULL. */
    struct box_fields boxes;
};

static inline size_t field_count(const struct schema *schema)
{
    return BUFFER_COUNT(&schema->fields, struct field);
}

static inline struct field *field_at(const struct schema *schema, size_t index)
{
    return &BUFFER_ITEMS(&schema->fields, struct field)[index];
}

/* Returns the bytes that a dense field takes in one record. */
static inline size_t field_size(const struct field *field)
{
    return shape_elements(&field->shape) * dtype_size(field->dtype);
}

/* Adds a plain field, a scalar if it is dense. A name is cut to what fits, and made valid UTF-8.
 * Returns NULL without memory; the pointer lasts until the next is added. */
struct field *schema_add(struct schema *schema, const char *name, enum form form, enum dtype dtype);
/* These return NO_FIELD if there is none. */
size_t schema_find(const struct schema *schema, const char *name);
size_t schema_find_role(const struct schema *schema, enum role role);

/* Call it once the roles are assigned. It sets the titles and applies the options. */
void schema_finish(struct schema *schema, const struct array_options *options);
/* Replaces `into`. Returns false without memory. */
bool schema_copy(struct schema *into, const struct schema *from);
void schema_free(struct schema *schema);

void copy_name(char name[NAME_SIZE], const char *text);
/* True if `name` is the field's name, alias or title. */
bool field_has_name(const struct field *field, const char *name);
/* Returns NULL if --expect does not name it. */
const struct expectation *field_expectation_named(const char *name,
                                                  const struct array_options *options);
/* Never returns NULL. A field that --expect does not name gets an empty expectation. */
const struct expectation *field_expectation(const struct field *field,
                                            const struct array_options *options);
/* True if the field's numbers are pixels. */
bool field_is_picture(const struct field *field);
/* True for labels, targets and masks, which a test split may omit. */
static inline bool field_is_ground_truth(const struct field *field)
{
    return field->role == ROLE_LABEL || field->role == ROLE_TARGET || field->role == ROLE_MASK;
}

static inline bool field_holds_classes(const struct field *field)
{
    return field->role == ROLE_LABEL || field->role == ROLE_MASK ||
           field->role == ROLE_BOX_LABELS || field->role == ROLE_LABELS;
}

/* Takes the next label of a list, without the spaces, quotes and brackets around it. */
bool take_listed_label(struct span *text, char separator, struct span *label);

/* Manifests use these names. Each is also the default title of a field in that role. */
extern const char *const role_names[ROLES];

static inline const char *role_name(enum role role)
{
    return role_names[role];
}

#endif
