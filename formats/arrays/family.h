/* The family of arrays, tables and images. Its formats decode into a table while they read, and
 * share all that follows. */
#ifndef FORMATS_ARRAYS_FAMILY_H
#define FORMATS_ARRAYS_FAMILY_H

#include "formats/arrays/table.h"

/* A format's `priv`. */
struct array_format {
    /* Files of one kin must agree in their fields, even if they are only checked. */
    const char *format_group;
    bool may_be_sorted;   /* Records in the order of their labels are normal. */
    bool is_preallocated; /* A writer that stops may leave zeros. */
    /* Gathers the kept records for the format's writer. NULL to copy their stored bytes. */
    void (*pack)(const struct table *table, const struct selection *selection, struct buffer *out);
};

/* Either may be NULL, which is kin to itself alone. */
static inline bool share_format_group(const struct array_format *a, const struct array_format *b)
{
    return a == b || (a && b && strcmp(a->format_group, b->format_group) == 0);
}

extern const struct family array_family;
extern const struct format array_shard_format;

void check_table(const struct check_request *request);
void describe_table_fault(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out);
json_t *show_table_record(const struct format *format, const struct records *records, size_t index);
void locate_table_record(const struct records *records, size_t index, fault_set fault,
                         struct location *place);

json_t *show_table_example(const struct records *records, size_t index, struct buffer *png,
                           json_t **example);

extern const struct record_ops array_record_ops;
/* The members of that, for a format that adds one of its own. */
#define ARRAY_RECORD_OPS                                                                           \
    .describe = describe_table_fault, .show = show_table_record,                                   \
    .show_example = show_table_example, .locate = locate_table_record

#endif
