/* Reads Parquet and Arrow IPC through the plug-in. Each row becomes a sample, except that columns
 * of plain numbers go into the table whole. */
#ifndef FORMATS_ARRAYS_ARROW_READER_H
#define FORMATS_ARRAYS_ARROW_READER_H

#include "formats/arrays/arrow/leaves.h"
#include "formats/arrays/arrow/row_groups.h"
#include "formats/arrays/samples/inferred_schema.h"
#include "formats/io/spool.h"

struct arrow_reader {
    struct reader base;
    const struct dataset *dataset;
    const struct arrow_plugin *plugin;
    struct arrow_file *file;
    enum arrow_container container;
    struct stream *stream;
    struct spool spool;  /* Holds the file if that has no random access. */
    uint64_t size, rows; /* The rows of an IPC file are 0. */
    bool lacks_end;      /* An IPC file has no footer, or a stream no end marker. */

    struct split_name split;
    bool may_be_unlabelled; /* The label -1 means that a row has none. */
    struct leaves leaves;
    struct named_files files;
    struct pool_key pool_key;
    struct inferred_schema inferred;
    bool has_schema; /* The first batch that can be decoded gives it. */

    size_t next_group;
    struct row_group *group;
    uint64_t group_start, next_row;
    uint64_t position; /* How much of an IPC file has been read. */
};

/* reader.c: takes a reader whose file is open. */
void begin_arrow_reading(struct arrow_reader *reader);

/* filling.c: the first makes the reader's schema from a decoded batch. */
bool find_arrow_schema(struct arrow_reader *reader, const struct row_batch *first,
                       struct error *err);
/* Returns false without memory. */
bool fill_arrow_table(struct arrow_reader *reader, struct table *table);
enum rule rule_of_problem(const struct arrow_problem *problem);

/* writer.c */
void pack_arrow_rows(const struct table *table, const struct selection *selection,
                     struct buffer *out);
struct writer *open_arrow_writer(struct sink *sink);

/* parquet_shards.c */
extern const struct format parquet_export_format;

#endif
