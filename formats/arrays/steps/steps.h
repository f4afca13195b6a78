/* The state of the steps that steps.c runs on each table. Checking is in roles/, and converting is
 * in convert/. Hashing and counting are declared here. */
#ifndef FORMATS_ARRAYS_STEPS_STEPS_H
#define FORMATS_ARRAYS_STEPS_STEPS_H

#include "formats/arrays/convert/converter.h"
#include "formats/arrays/roles/checks.h"
#include "formats/common/record_hash.h"

/* A hasher starts as zeros, and keeps its buffers from one table to the next. */
struct hasher {
    struct table *table;
    const struct compute *compute;
    struct hashed_field *fields; /* One for each field of the table. */
    struct record_hash *hashes;  /* One for each record, or NULL if the pass needs none. */
    struct record_look *looks;   /* Likewise. */
    bool has_pictures;
    struct buffer widened, transposed, rows;
};

/* hashing.c. A cell is hashed while it is decoded. The columns are hashed later, by
 * hash_table_records(), when it is known which records are kept. */
void hasher_begin(struct hasher *hasher, struct table *table, const struct compute *compute);
void hash_value(struct hasher *hasher, size_t field_index, size_t index, const struct value *value);
void hash_table_records(const struct conversion *conversion, struct record_hash *hashes);
void hasher_free(struct hasher *hasher);

/* Adds a table to the request's statistics. These describe converted values where there are any. */
struct counter {
    struct table *table;
    const struct check_request *request;
    const struct checker *checker;
    const struct converter *converter;
    size_t split_field, label_field; /* Either may be NO_FIELD. */
    struct measured_cell *cells;     /* One for each field of the current record. */
};

/* counting.c. A record's cells are measured one by one, and counted once its faults are known. */
struct counter counter_begin(const struct check_request *request, const struct checker *checker,
                             const struct converter *converter);
void measure_cell(const struct counter *counter, size_t field_index, size_t index,
                  const struct value *value);
void count_cells(const struct counter *counter, size_t index);
/* Counts the records, their labels and their dense fields. */
void count_columns(const struct counter *counter);

static inline bool is_counted(const struct counter *counter, size_t index)
{
    return !(counter->table->faults[index] & counter->request->uncounted);
}

/* A table owns one of these, because its records are hashed and packed after the steps have run. */
struct table_steps {
    struct checker checker;
    struct hasher hasher;
    struct converter converter;
};

#endif
