/* One dataset of an HDF5 file, which any number of workers can read at once. */
#ifndef FORMATS_ARRAYS_HDF5_STORED_H
#define FORMATS_ARRAYS_HDF5_STORED_H

#include <pthread.h>

#include "formats/arrays/hdf5/protocol.h"
#include "formats/arrays/table.h"

struct hdf5_file {
    int fd;
    uint64_t start, size;
    bool is_truncated;
    const atomic_bool *cancelled;
    struct arena arena;     /* Holds the datasets and all that they point to. */
    struct buffer datasets; /* Pointers to them. */
    pthread_mutex_t lock;   /* Guards the windows of all datasets. */
    pthread_cond_t changed;
};

struct stored_dataset {
    struct hdf5_file *file;
    const char *path;
    struct hdf5_dataset layout; /* A scalar has the rank 0 and one row. */
    const struct hdf5_part *parts;
    const uint8_t *inline_bytes;
    const struct hdf5_chunk *chunks; /* They are sorted by their index. */
    uint64_t row_size, chunk_size;
    /* A slab is the chunks that hold the same rows. */
    uint64_t chunks_per_slab;
    struct chunk_window *windows;
};

/* Why some rows cannot be read. */
struct row_problem {
    enum array_fault fault;
    const char *cause; /* It is NULL if there is no problem. */
};

/* Says which records a read is for. If `table` is NULL, problems are not reported. */
struct row_owner {
    struct table *table;
    size_t index;
    bool is_one_record; /* All rows belong to the record `index`, and not one to each from there. */
};

/* chunks.c: a row that cannot be read gets zeros and a fault. Returns false, with the cause in
 * errno, if the job cannot go on. */
bool read_dataset_rows(struct stored_dataset *dataset, uint64_t first, uint64_t count, uint8_t *out,
                       struct row_owner owner);
void free_unused_windows(struct stored_dataset *dataset);

/* The memory of one worker for filters. It starts as zeros. */
struct chunk_decoder {
    struct buffer buffers[2];
    struct libdeflate_decompressor *inflater;
    int error; /* An errno value that ends the job, or 0. */
};

/* filters.c: returns the chunk's values, or NULL. They are put at `place` unless that is NULL. */
const uint8_t *decode_chunk(struct chunk_decoder *decoder, const struct stored_dataset *dataset,
                            const struct hdf5_chunk *chunk, uint8_t *place,
                            struct row_problem *problem);
void chunk_decoder_free(struct chunk_decoder *decoder);
bool filter_is_known(uint32_t filter);

/* heap.c: replaces `per_record` heap cells for each record of the table by their values. */
void resolve_heap_cells(const struct stored_dataset *dataset, const uint8_t *stored,
                        size_t per_record, struct table *table, struct cell *cells);
/* Reads the start of a heap cell's value. Returns how many bytes that gave. */
size_t peek_heap_cell(const struct stored_dataset *dataset, const uint8_t *stored, uint8_t *out,
                      size_t size);

/* listing.c: asks the plug-in for the file's datasets. Faults that leave the rest readable become
 * notices, and others become `damage`. */
bool list_hdf5_file(struct hdf5_file *file, const struct dataset *dataset, struct buffer *notices,
                    struct damage *damage, struct error *err);

static inline size_t stored_count(const struct hdf5_file *file)
{
    return BUFFER_COUNT(&file->datasets, struct stored_dataset *);
}

static inline struct stored_dataset *stored_at(const struct hdf5_file *file, size_t index)
{
    return BUFFER_ITEMS(&file->datasets, struct stored_dataset *)[index];
}

#endif
