/* Writes cleaned records in a format whose files are more than its records one after another. */
#ifndef FORMATS_WRITER_H
#define FORMATS_WRITER_H

#include "formats/reader.h"

/* Where a writer's files go. */
struct sink {
    const char *scratch_folder;
    /* Ends the file before. `name` is relative, and means nothing where the output is one file.
     * A name that ends like a compressed file gets one; without `packs` the caller gives gzip or xz
     * members. */
    bool (*begin)(struct sink *sink, const char *name, bool packs, struct error *err);
    bool (*write)(struct sink *sink, const void *bytes, size_t size, struct error *err);
    bool (*make_folder)(struct sink *sink, const char *name, struct error *err);
};

/* Serves one input, or all that go into one file. */
struct writer {
    /* Takes what the family's `pack` made of one batch. `name` is the input's. */
    bool (*add)(struct writer *writer, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err);
    bool (*finish)(struct writer *writer, struct error *err); /* Optional. */
    void (*close)(struct writer *writer);
};

/* For records that follow the first reader's `preamble` and precede the format's `final_zeros`. */
struct writer *plain_writer_open(struct sink *sink);

#endif
