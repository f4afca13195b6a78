/* Divides the rows of an export among files, by their split and by --shard-size. */
#ifndef FORMATS_ARRAYS_EXPORT_WRITER_H
#define FORMATS_ARRAYS_EXPORT_WRITER_H

#include "formats/arrays/convert/export.h"
#include "formats/arrays/family.h"
#include "formats/writer.h"

/* Writes one file after another in one format. */
struct export_files {
    size_t file_overhead, cell_overhead; /* About so many bytes come on top of the packed rows. */
    /* Names file `number` of a split, which may be empty. */
    void (*name)(struct buffer *out, const char *split, uint64_t number);
    /* Returns the file's state, or NULL. */
    void *(*begin)(struct sink *sink, const char *name, const struct export_schema *schema,
                   struct error *err);
    /* `number` counts the rows of all files. */
    bool (*add)(void *file, struct span cells, uint64_t number, struct error *err);
    bool (*finish)(void *file, struct error *err);
    void (*close)(void *file);
};

struct writer *open_export_writer(struct sink *sink, const struct export_files *files);

extern const struct array_format export_array_format;

/* Starts the descriptor of the format that stands for an export. */
#define EXPORT_FORMAT                                                                              \
    .extensions = (const char *const[]){NULL}, .family = &array_family,                            \
    .traits = {.is_export = true}, .records = &array_record_ops, .priv = &export_array_format

/* tar_shards.c */
extern const struct format webdataset_export_format;

#endif
