/* The messages between shardvet and the program in plugins/hdf5, which alone uses libhdf5.
 *
 * That library can crash or loop on a damaged file, and lets only one thread in at a time. So it
 * runs in a process of its own, and only says where each dataset's bytes lie. shardvet's workers
 * then read and inflate those. The program also writes cleaned copies. */
#ifndef FORMATS_ARRAYS_HDF5_PROTOCOL_H
#define FORMATS_ARRAYS_HDF5_PROTOCOL_H

#include <stdint.h>

enum {
    HDF5_MAX_RANK = 7,
    HDF5_MAX_FILTERS = 8,
    HDF5_MAX_PARTS = 1024,
    HDF5_MAX_PATH = 4096,
    HDF5_MAX_LINKS = 1 << 22,
    HDF5_MAX_CHUNKS = 1 << 26,
    HDF5_MAX_INLINE = 1 << 16, /* This bounds a fill value, and a dataset in its own header. */
    HDF5_HEAP_CELL = 16,       /* A value of variable length is stored as a cell of this size. */
    HDF5_FILTER_LZF = 32000,
};

/* A request comes with the descriptors of the file, and for a copy those of its plan and output. */
struct hdf5_request {
    enum {
        HDF5_LIST,
        HDF5_COPY,
    } task;
    uint64_t start, size; /* The file's range in its descriptor. */
};

/* A reply is a series of these, each followed by its text. The last is HDF5_END or HDF5_FAILURE. */
struct hdf5_message {
    enum hdf5_message_kind {
        HDF5_END,
        HDF5_FAILURE,
        HDF5_TRUNCATED, /* The listing goes on with what is left of the file. */
        HDF5_DATASET,   /* The text is its path, and a struct hdf5_dataset follows. */
        /* These concern one link, which the text names. */
        HDF5_DANGLING,
        HDF5_EXTERNAL,
        HDF5_UNREADABLE,
    } kind;
    uint32_t text_size;
};

/* An element of a dataset, or one member of it. */
struct hdf5_part {
    char name[128];
    enum hdf5_part_kind {
        HDF5_UNSIGNED,
        HDF5_SIGNED,
        HDF5_FLOAT,
        HDF5_BOOL,
        HDF5_TEXT,
        HDF5_OPAQUE,
    } kind;
    uint32_t is_big_endian, is_variable;
    uint32_t number_size, rank;
    uint64_t dims[HDF5_MAX_RANK];
    uint64_t offset, size;
};

struct hdf5_chunk {
    uint64_t index; /* Its place in the grid of chunks, in C order. */
    uint64_t offset;
    uint32_t size;
    uint32_t skipped_filters;
};

/* Its parts, its inline bytes and its chunks follow it. */
struct hdf5_dataset {
    enum hdf5_storage {
        HDF5_CONTIGUOUS,
        HDF5_CHUNKED,
        HDF5_COMPACT, /* The inline bytes are its values. Otherwise they are its fill value. */
        HDF5_UNWRITTEN,
    } storage;
    uint32_t rank, filter_count;
    uint32_t part_count; /* It is 0 for a type that only the library can read. */
    uint32_t has_damaged_index;
    uint32_t filters[HDF5_MAX_FILTERS];
    uint64_t dims[HDF5_MAX_RANK], chunk_dims[HDF5_MAX_RANK];
    uint64_t item_size, inline_size, chunk_count;
    uint64_t offset;     /* Where contiguous values start. */
    uint64_t user_block; /* The addresses in heap cells count from this offset. */
};

/* The plan of a copy is a file. It has the count of these, then these sorted by path, and then the
 * paths and lists that they point to. Datasets that it does not name are copied whole. */
struct hdf5_change {
    uint64_t path; /* The offset of a string. */
    uint64_t is_left_out;
    uint64_t rows, row_count; /* The offset and length of a list of the uint64_t rows to keep. */
};

#endif
