/* Writes cleaned arrays. A header states the row count, which is known only at the end. writer.c
 * collects the rows, and files.c decides where they wait and writes them. */
#ifndef FORMATS_ARRAYS_NPY_WRITER_H
#define FORMATS_ARRAYS_NPY_WRITER_H

#include "formats/arrays/npy/reader.h"
#include "formats/common/zip_writer.h"
#include "formats/writer.h"

struct kept_array {
    struct array array; /* Holds no data. Its shape counts the kept rows. */
    uint64_t rows, size;
    bool is_started;
    uint32_t crc; /* The CRC-32 of the rows, if they become a stored member of a zip. */

    /* The first rows lie in the output file, where they would be if no row were lost. They may take
     * up to `room` bytes there. Later rows lie in the spool's `ranges`, and then in `pending`. */
    struct spool_range placed;
    uint64_t room;
    struct buffer ranges, pending;
    uint64_t measured_start; /* Where the rows go in the first file, or NO_OFFSET. */

    /* Rows that will be deflated again are not stored while they follow each other as in the input.
     * They come before all others. The original exists if they are the whole array. */
    bool is_unchanged;
    struct excerpt unchanged, original;
};

struct column_writer {
    struct writer base;
    struct sink *sink;
    bool (*emit)(struct column_writer *writer, struct error *err);
    char *name;
    const char *first_input; /* The `name` of the first reader, which is only compared. */
    bool is_zip;
    json_t *metadata;
    struct kept_array *arrays;
    size_t count;
    struct spool spool;

    /* `emit` runs without writing to measure the files, and then to write them. */
    bool is_measuring;
    size_t files;          /* How many files `emit` has begun. */
    uint64_t position;     /* Where the next write goes in the current file. */
    bool has_placed;       /* The first file was begun early, to place rows in it. */
    struct spool old_file; /* Holds the placed rows if they have turned out to be misplaced. */
};

static inline bool is_deflated(const struct kept_array *kept)
{
    return kept->array.place.packing != PACKING_NONE;
}

/* An array format's `pack`. */
void pack_rows(const struct table *table, const struct selection *selection, struct buffer *out);
/* `emit` writes the files. Returns NULL without memory. */
struct writer *column_writer_open(struct sink *sink,
                                  bool (*emit)(struct column_writer *writer, struct error *err));

/* files.c: begins the first file early, if the rows can go straight into it. The arrays must have
 * the shapes and sizes that they are expected to reach. */
bool plan_places(struct column_writer *writer, struct error *err);
/* Stores an array's next rows until the end. */
bool keep_rows(struct column_writer *writer, struct kept_array *kept, const uint8_t *rows,
               size_t size, struct error *err);
/* Runs `emit`, once all rows have been kept. */
bool write_files(struct column_writer *writer, struct error *err);

/* `emit` writes through these. Its first file must have the writer's name. `compresses` is as for a
 * sink. */
bool emit_file(struct column_writer *writer, const char *name, bool compresses, struct error *err);
/* This is a byte_sink whose context is the writer. */
bool emit_bytes(void *writer, const void *bytes, size_t size, struct error *err);
bool emit_rows(struct column_writer *writer, struct kept_array *kept, struct error *err);
/* Gives the rows to `sink` instead. They must not have been placed. */
bool send_rows(const struct column_writer *writer, const struct kept_array *kept, byte_sink *sink,
               void *context, struct error *err);

/* lone_arrays.c: the `open` and `open_writer` of .npy and IDX. */
bool open_lone_arrays(const struct opening *opening, struct reader **reader, struct damage *damage,
                      struct error *err);
struct writer *open_lone_array_writer(struct sink *sink);

#endif
