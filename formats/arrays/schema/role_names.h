/* Tells the data and the label among named fields, by the options, their names and their values. */
#ifndef FORMATS_ARRAYS_SCHEMA_ROLE_NAMES_H
#define FORMATS_ARRAYS_SCHEMA_ROLE_NAMES_H

#include "formats/arrays/schema/schema.h"

enum label_hint {
    NOT_A_LABEL,
    VAGUE_LABEL, /* Such as y, which may as well be a number to predict. */
    CLEAR_LABEL,
};

/* These ignore case, and know TensorFlow's names, such as image/class/label. */
enum label_hint label_hint(const char *name);
bool name_suggests_data(const char *name);
bool name_suggests_mask(const char *name);
/* The arrays of AlphaZero and its like, which have a row for each position. */
bool name_suggests_self_play(const char *name);
/* Turns policy_007 into policy. */
void strip_numbering(char *name);

/* The field that an option names, by name or by an index that may count from the end. Fails with
 * the choices. */
bool schema_choose(const struct schema *schema, const char *option, const char *choice,
                   size_t *index, struct error *err);
/* The field that --label names, or else the likeliest; NO_FIELD for none. In a split that may lack
 * its labels, a --label that is not there is no failure. */
bool schema_choose_label(const struct schema *schema, const struct array_options *options,
                         const char *split, size_t *index, struct error *err);

/* ROLE_LABEL, ROLE_TARGET or ROLE_MASK, going by the values of the field's first records. */
enum role role_of_answers(const struct field *field, struct numbers sample,
                          const struct array_options *options);

#endif
