/* Reads the names of the files that a table lists, so that discovery can account for them. */
#ifndef FORMATS_ARRAYS_CSV_FILE_LIST_H
#define FORMATS_ARRAYS_CSV_FILE_LIST_H

#include "formats/common/dataset.h"
#include "formats/io/catalog.h"

struct file_list {
    /* The caller sets these two. */
    bool (*is_known_file)(void *context, const char *name);
    void *context;

    struct buffer names; /* A string for each row. It stays empty if the table lists no files. */
    size_t column;
    bool has_file_names; /* The names end as images do, so they are no row numbers. */
    bool has_labels;
    bool has_boxes;          /* It has boxes or masks in a form that is not read. */
    bool has_several_values; /* It is a text file with more than one label on a line. */
};

/* Decides from the file's name. */
bool csv_may_list_files(const char *path);
/* Returns false only if the job cannot go on. */
bool csv_list_files(const struct entry *table, const struct dataset *dataset,
                    struct file_list *list, struct error *err);

#endif
