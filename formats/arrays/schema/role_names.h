/* Chooses the data and the label among named fields, from options, names and values. */
#ifndef FORMATS_ARRAYS_SCHEMA_ROLE_NAMES_H
#define FORMATS_ARRAYS_SCHEMA_ROLE_NAMES_H

#include "formats/arrays/schema/label_counts.h"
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
/* Turns policy_007 into policy. */
void strip_numbering(char *name);

/* Finds the field that an option names, by name or by index. A negative index counts from the end.
 * The error lists the fields. */
bool schema_choose(const struct schema *schema, const char *option, const char *choice,
                   size_t *index, struct error *err);
/* Tells whether it is no usage error that the field of --label is missing: the split may lack
 * labels, or --expect names the label, which makes its absence a finding. */
bool labels_may_be_missing(const struct array_options *options, const char *split);
/* Finds the field that --label names, or else the likeliest one, or NO_FIELD. */
bool schema_choose_label(const struct schema *schema, const struct array_options *options,
                         const char *split, size_t *index, struct error *err);

/* Chooses ROLE_LABEL, ROLE_TARGET or ROLE_MASK. */
enum role choose_label_role(const struct field *field, const uint64_t counts[LABEL_COUNTS],
                            const struct array_options *options);
/* Tells whether choose_label_role gives one answer, whatever up to `left` more records hold. */
bool label_role_is_settled(const struct field *field, const uint64_t counts[LABEL_COUNTS],
                           uint64_t left, const struct array_options *options);

#endif
