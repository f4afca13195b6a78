/* The family of arrays, CSV files and images. Each of its formats decodes a batch of records into a
 * table (table.h). All formats then share the same steps (steps/steps.c). */
#ifndef FORMATS_ARRAYS_FAMILY_H
#define FORMATS_ARRAYS_FAMILY_H

#include "formats/arrays/table.h"

enum {
    MIN_AGREEING_RECORDS = 16, /* Fewer samples than this may agree on a field by chance. */
};

/* Each format of the family has one of these as its `priv`. */
struct array_format {
    /* Files whose formats are in one group must agree in their fields, even in a plain check. */
    const char *format_group;
    bool has_samples;       /* Each record names its own fields. */
    bool may_be_sorted;     /* Records in the order of their labels are normal. */
    bool is_preallocated;   /* A writer that stops may leave zeros. */
    bool has_whole_objects; /* A record cannot lose some of its objects. */
    bool states_classes;    /* Each file lists the classes, and all must agree. */
    unsigned object_traits; /* What it can store of enum object_trait. */
    /* Gathers the kept records for the format's writer. NULL to copy their stored bytes. */
    void (*pack)(const struct table *table, const struct selection *selection, struct buffer *out);
};

/* Either argument may be NULL, which matches only NULL. */
static inline bool share_format_group(const struct array_format *a, const struct array_format *b)
{
    return a == b || (a && b && strcmp(a->format_group, b->format_group) == 0);
}

extern const struct family array_family;
extern const struct format array_shard_format;

/* Checks, hashes, converts and counts the request's table, as far as the pass needs it. */
void process_table(const struct check_request *request);
/* Converted records wait for their turn to be written, outside the budget for pictures. This lowers
 * the number of workers so that large records fit it, if each worker has `waiting_batches`. */
unsigned affordable_workers(const struct dataset *dataset, unsigned wanted,
                            unsigned waiting_batches);
void describe_table_fault(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out);
json_t *show_table_record(const struct format *format, const struct records *records, size_t index);
void locate_table_record(const struct records *records, size_t index, fault_set fault,
                         struct location *place);
json_t *show_table_example(const struct records *records, size_t index, struct buffer *png,
                           json_t **example);
bool print_table_class(const struct records *records, size_t index, size_t which,
                       struct buffer *out);

extern const struct record_ops array_record_ops;
/* A format with record_ops of its own starts them with these members, and adds `check`. */
#define ARRAY_RECORD_OPS                                                                           \
    .describe = describe_table_fault, .show = show_table_record,                                   \
    .show_example = show_table_example, .print_class = print_table_class,                          \
    .locate = locate_table_record

#endif
