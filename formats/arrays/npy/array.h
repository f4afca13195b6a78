/* One stored array, whose first dimension counts its rows. */
#ifndef FORMATS_ARRAYS_NPY_ARRAY_H
#define FORMATS_ARRAYS_NPY_ARRAY_H

#include "formats/arrays/schema/schema.h"
#include "formats/io/excerpt.h"

/* A part of each item: the whole item, or one field of a structured type. */
struct item_part {
    char name[NAME_SIZE]; /* Empty unless the type is structured. */
    enum {
        PART_NUMBERS,
        PART_EXTENDED, /* x86's long doubles, which are read as F64. */
        PART_BYTES,    /* Text that is padded with zeros. */
        PART_UNICODE,  /* UTF-32 text that is padded with zeros. */
        PART_OPAQUE,
        PART_CELLS,  /* The array's store makes a cell of `form` for each row. */
        PART_UNREAD, /* Its values cannot be read at all. */
    } kind;
    enum form form;
    enum dtype dtype;
    bool is_big_endian;
    struct shape shape; /* The shape within one item. A complex number counts as two numbers. */
    size_t offset, size;
};

struct array;
struct cell;
struct table;

/* Gives the rows of an array that is no plain run of bytes, as in HDF5. */
struct array_store {
    /* Calls may overlap. Rows that cannot be read get zeros, and faults if there is a `table`. It
     * returns false, with the cause in errno, if the job cannot go on. */
    bool (*read)(const struct array *array, uint64_t first, size_t count, uint8_t *out,
                 struct table *table);
    void (*make_cells)(const struct array *array, const uint8_t *rows, struct table *table,
                       struct cell *cells);
    /* Says why the rows from `whole_rows` on are missing. */
    void (*describe_end)(const struct array *array, struct damage *damage);
    uint64_t whole_rows;
    uint64_t slab_rows; /* Unless it is 0, batches are fastest with a multiple of it. */
    uint64_t max_rows;  /* Unless it is 0, this limits the rows of a batch. */
    double stored_row_size;
    bool is_shifted; /* The number of a row does not tell where it lies in the file. */
};

/* Starts as zeros. */
struct array {
    char name[NAME_SIZE];
    char part[NAME_SIZE]; /* What the file's name says it holds, such as "labels", or empty. */
    /* read_array_names sets these two: the split in its name, and the name without it. */
    struct split_name split;
    char alias[NAME_SIZE];
    struct shape shape; /* The shape that the header states. */
    size_t item_size;
    bool is_fortran;
    struct buffer parts; /* Empty if the array is only copied, not checked. */
    uint64_t data_start;
    uint64_t rows, row_size; /* Set by array_measure. */

    /* These are kept for writing the array again. */
    char *type; /* The type as the header spells it. */
    bool type_is_utf8;
    char *file; /* The name of the member, tensor or companion file. NULL for the input itself. */

    bool is_label, is_paired; /* What the file's name or format says about the array. */
    bool is_alone;            /* No other array has rows that belong to its records. */
    bool ends_file; /* It should be the last thing in its file, so any later bytes are a finding. */

    /* If `is_plain`, the file is read at any offset through `fd`, and otherwise through
     * `stream`. */
    bool is_plain;
    int fd;
    uint64_t file_start, file_size;
    struct stream *stream; /* Owned by the array. If NULL, array_prepare opens it from `place`. */
    struct place place;
    const struct sv_array *memory; /* If this is set, the array is plain, and has no file. */
    struct array_store *store;     /* Likewise. The reader's `priv` owns it. */
    /* A plain array may be a zip member, whose CRC-32 in `place` is verified with its last row. */
    bool adds_up_crc;
    uint32_t crc; /* Covers the header and the rows that have been added up. */

    /* These exist only if a writer could copy the array in its compressed form. The first is empty,
     * and starts at the first row. The second is set when the last row is claimed. */
    struct excerpt excerpt, original;
};

static inline size_t part_count(const struct array *array)
{
    return BUFFER_COUNT(&array->parts, struct item_part);
}

static inline struct item_part *part_at(const struct array *array, size_t index)
{
    return &BUFFER_ITEMS(&array->parts, struct item_part)[index];
}

static inline bool array_holds_plain_numbers(const struct array *array)
{
    const struct item_part *part = part_count(array) == 1 ? part_at(array, 0) : NULL;
    return part && part->kind == PART_NUMBERS && dtype_size(part->dtype) == array->item_size;
}

/* Sets `rows` and `row_size`. A scalar has one row. Fails with `damage` above the size limits. */
bool array_measure(struct array *array, struct damage *damage);
/* Gives an array of plain numbers its one part. */
void array_set_dtype(struct array *array, enum dtype dtype, bool is_big_endian);
/* Takes ownership of a stream from which nothing has been read. */
void array_attach(struct array *array, struct stream *stream);
/* Opens the array. One in Fortran order is copied to the spool if it lacks random access. */
bool array_prepare(struct array *array, struct spool *spool, const atomic_bool *cancelled,
                   struct damage *damage, struct error *err);
/* Lets a prepared array be read twice. It either opens a second stream at the first row, or leaves
 * `stream` NULL because the array is plain. A pipe is made plain by copying it to the spool. */
bool array_open_again(struct array *array, struct spool *spool, struct stream **stream,
                      struct damage *damage, struct error *err);

/* Returns how many rows are complete. A stream must be unread, and may still end earlier. */
uint64_t array_whole_rows(const struct array *array);
/* Reads rows of a plain array, in C order. On failure errno is the cause, or 0 at the file's
 * end. */
bool array_read(const struct array *array, uint64_t first, size_t count, uint8_t *out);
/* fortran.c: does what array_read does for an array in Fortran order. `count` must not be 0. */
bool array_read_transposed(const struct array *array, uint64_t first, size_t count, uint8_t *out);
/* memory.c: does what array_read does for an array in memory. */
void array_read_memory(const struct array *array, uint64_t first, size_t count, uint8_t *out);
/* Returns the rows themselves if they are in memory and in C order, and otherwise NULL. */
const uint8_t *array_rows_in_memory(const struct array *array, uint64_t first);
void array_free(struct array *array);

/* npy_header.c reads and writes the header of NumPy's .npy, which is a Python literal. */

#define NPY_MAGIC "\x93NUMPY"

bool starts_npy(const uint8_t *bytes, size_t size);

/* Sets an array's shape, type, parts and sizes, or fails with `damage`. Free the array either way.
 * A lack of memory sets `array->parts.failed`. */
bool npy_parse(const uint8_t *bytes, size_t size, struct array *array, struct damage *damage);
/* Like npy_parse, for the start of a stream. It consumes no bytes. */
bool npy_peek(struct stream *stream, struct array *array, struct damage *damage);

/* Appends the header for the array, in C order. */
void npy_print_header(const struct array *array, struct buffer *out);

/* idx.c does the same for IDX. An IDX array's `type` is the header's type byte. */
bool idx_peek(struct stream *stream, struct array *array, struct damage *damage);
void idx_print_header(const struct array *array, struct buffer *out);

#endif
