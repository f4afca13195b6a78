/* One batch of array records, as every format of the family decodes it: a column for each field,
 * and what is wrong with each record. */
#ifndef FORMATS_ARRAYS_TABLE_H
#define FORMATS_ARRAYS_TABLE_H

#include "formats/arrays/classes.h"
#include "formats/arrays/schema/faults.h"
#include "formats/common/splits.h"
#include "formats/reader.h"

/* Batches are cut by these alone, so that sums are taken in the same order on every device. */
#define TABLE_BYTES (512 * KIB)

enum {
    MAX_TABLE_RECORDS = 65536,
    MAX_TABLE_IMAGES = 16, /* Records, where they hold images, which grow when decoded. */
};

/* One record's value in a field that is not dense. */
struct cell {
    const uint8_t *bytes; /* NULL where the record lacks it. */
    size_t size;
    const struct shape *shape; /* Of a list that has one of its own; else NULL. */
    const char *name;          /* Of an image's file, or NULL. */
};

/* Left as NULL, a column is passed over, as in a census that has no use for it. */
struct column {
    const uint8_t *values; /* Of a dense field, record after record. */
    struct cell *cells;
};

/* A lack of memory sticks in `arena`, and the check reports it. */
struct table {
    const struct format *format;
    const struct dataset *dataset;
    struct schema schema;
    size_t count;
    uint64_t first_record; /* Of an aside. */
    const char *split;     /* Or NULL. A ROLE_SPLIT field overrides it. */
    bool is_extra_array; /* Its rows are no records of the input, so faults in them are remarks. */

    /* For the reader, if it likes: the batch's stored bytes, and where each record starts. */
    struct buffer stored, starts;
    /* Optional, and by record: the file or archive member, and the line of text. */
    const char **members;
    uint64_t *lines;
    void *priv;         /* The reader's own. */
    struct arena arena; /* For all that lasts as long as the batch. */

    struct buffer columns;
    fault_set *faults, all_faults;
    struct buffer complaints, words;
    uint32_t *last_complaints;
    uint32_t worded[ARRAY_FAULT_COUNT], furthest_worded[ARRAY_FAULT_COUNT];
    struct table_check *table_check;
};

/* How many records of this size in memory make one batch; at least one. */
size_t table_capacity(const struct dataset *dataset, uint64_t record_size);

/* Starts a batch in `claim`, with no records and a copy of the schema. NULL without memory. */
struct table *table_begin(struct batch *batch, const struct format *format,
                          const struct dataset *dataset, const struct schema *schema,
                          const char *split);
/* In `fetch`. */
static inline struct table *table_of(const struct batch *batch)
{
    return batch->workspace->state;
}

/* Comes once, before any column or complaint. A reader may lessen `count` afterwards. */
bool table_set_count(struct table *table, size_t count);

static inline struct column *table_column(const struct table *table, size_t field)
{
    return &BUFFER_ITEMS(&table->columns, struct column)[field];
}

/* These give a field its column, all zeros, and return NULL without memory. */
uint8_t *table_make_values(struct table *table, size_t field);
struct cell *table_make_cells(struct table *table, size_t field);
/* Adds an optional plain field that only this batch has, with its cells. Returns its index, or
 * NO_FIELD past MAX_FIELDS or without memory. */
size_t table_add_field(struct table *table, const char *name, enum form form, enum dtype dtype);

/* The first complaint of each rule about a record stands. After one that leaves its values
 * meaningless, they are not looked at. */
void table_complain(struct table *table, size_t index, enum rule rule, const char *format, ...)
    PRINTF_LIKE(4);
void table_fault(struct table *table, size_t index, enum array_fault fault, const char *format, ...)
    PRINTF_LIKE(4);
const char *table_message(const struct table *table, size_t index, enum array_fault fault);

/* A record's split, which is empty if it has none. */
struct split_name table_split(const struct table *table, size_t split_field, size_t index);

/* Reads a whole file into a cell called `name`, or complains.
 * Returns false if the job cannot go on. */
bool table_load_file(struct table *table, size_t index, const struct place *place, const char *name,
                     struct cell *cell, struct error *err);

#endif
