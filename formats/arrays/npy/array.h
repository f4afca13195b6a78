/* One stored array, whose first dimension counts its rows. */
#ifndef FORMATS_ARRAYS_NPY_ARRAY_H
#define FORMATS_ARRAYS_NPY_ARRAY_H

#include "formats/arrays/schema/schema.h"
#include "formats/io/spool.h"

/* A stretch of each item: all of it, or one field of a structured type. */
struct item_part {
    char name[NAME_SIZE]; /* Empty unless the type is structured. */
    enum {
        PART_NUMBERS,
        PART_EXTENDED, /* x86's long doubles, which are read as F64. */
        PART_BYTES,    /* Text that is padded with zeros, */
        PART_UNICODE,  /* and the same in UTF-32. */
        PART_OPAQUE,
    } kind;
    enum dtype dtype;
    bool is_big_endian;
    struct shape shape; /* Within one item. A complex number is two numbers. */
    size_t offset, size;
};

/* Starts as zeros. */
struct array {
    char name[NAME_SIZE];
    char part[NAME_SIZE]; /* What its file's name says that it holds, or empty. */
    struct shape shape;   /* As the header has it. */
    size_t item_size;
    bool is_fortran;
    struct buffer parts; /* None if its bytes are only copied. */
    uint64_t data_start;
    uint64_t rows, row_size; /* Set by array_measure. */

    /* For writing it again. */
    char *type; /* As the header spells it. */
    bool type_is_utf8;
    char *file; /* The member, the tensor or the companion; NULL for the input itself. */

    bool is_label, is_paired; /* As far as its file says. */
    bool ends_file;           /* So that anything after it is a finding. */

    /* Its file is read at any offset through `fd`, or else through a stream. */
    bool is_plain;
    int fd;
    uint64_t file_start, file_size;
    struct stream *stream; /* Its own. Without one it is opened from `place` when its turn comes. */
    struct place place;
};

static inline size_t part_count(const struct array *array)
{
    return BUFFER_COUNT(&array->parts, struct item_part);
}

static inline struct item_part *part_at(const struct array *array, size_t index)
{
    return &BUFFER_ITEMS(&array->parts, struct item_part)[index];
}

/* A scalar has one row. Fails with `damage` if the sizes are past the limits. */
bool array_measure(struct array *array, struct damage *damage);
/* Gives an array of plain numbers its one part. */
void array_set_dtype(struct array *array, enum dtype dtype, bool is_big_endian);
/* Takes over a stream from which nothing has been read. */
void array_attach(struct array *array, struct stream *stream);
/* Opens it, and copies it to the spool if it needs random access and has none. */
bool array_prepare(struct array *array, struct spool *spool, const atomic_bool *cancelled,
                   struct damage *damage, struct error *err);

/* How many of its rows are whole. A stream, of which nothing has been read, may still fall short.
 */
uint64_t array_whole_rows(const struct array *array);
/* Reads rows of a plain array, in C order. Failure leaves the cause in errno, or 0 there. */
bool array_read(const struct array *array, uint64_t first, size_t count, uint8_t *out);
void array_free(struct array *array);

#endif
