/* Writes cleaned arrays. A header states the row count, so the rows wait in a temporary file. */
#ifndef FORMATS_ARRAYS_NPY_WRITER_H
#define FORMATS_ARRAYS_NPY_WRITER_H

#include "formats/arrays/npy/reader.h"
#include "formats/common/zip_writer.h"
#include "formats/writer.h"

struct kept_array {
    struct array array; /* Holds no data. Its shape counts the kept rows. */
    uint64_t size;
    struct buffer pieces, pending;
    bool is_started;
};

struct column_writer {
    struct writer base;
    struct sink *sink;
    bool (*emit)(struct column_writer *writer, struct error *err);
    char *name;
    json_t *metadata;
    struct kept_array *arrays;
    size_t count;
    struct spool spool;
    struct buffer scratch;
};

/* An array format's `pack`. */
void pack_rows(const struct table *table, const struct selection *selection, struct buffer *out);
/* `emit` writes the files. Returns NULL without memory. */
struct writer *column_writer_open(struct sink *sink,
                                  bool (*emit)(struct column_writer *writer, struct error *err));

/* Sends an array's kept rows to `sink`. Call it from `emit`. */
bool write_kept_rows(struct column_writer *writer, const struct kept_array *kept, byte_sink *sink,
                     void *context, struct error *err);
/* A byte_sink whose context is a `struct sink`. */
bool write_to_sink(void *sink, const void *bytes, size_t size, struct error *err);

/* lone_arrays.c: the `open` and `open_writer` of .npy and IDX. */
bool open_lone_arrays(const struct opening *opening, struct reader **reader, struct damage *damage,
                      struct error *err);
struct writer *open_lone_array_writer(struct sink *sink);

#endif
