/* The interface of the plug-in in plugins/arrow, which reads and writes Parquet and Arrow IPC with
 * the Arrow C++ library. Data crosses it in the structs of Arrow's C data interface. */
#ifndef FORMATS_ARRAYS_ARROW_PLUGIN_H
#define FORMATS_ARRAYS_ARROW_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Arrow's specification fixes these two structs, and the name of their guard. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_NULLABLE 2

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#define ARROW_PLUGIN_SYMBOL "shardvet_arrow_plugin"
#define UNKNOWN_ROWS UINT64_MAX

enum arrow_container {
    CONTAINER_PARQUET,
    CONTAINER_IPC_STREAM,
    CONTAINER_IPC_FILE,
};

struct arrow_problem {
    enum arrow_problem_kind {
        PROBLEM_NONE,
        PROBLEM_CORRUPT,
        PROBLEM_CHECKSUM,
        PROBLEM_TRUNCATED,
        PROBLEM_TOO_LARGE,
        PROBLEM_UNSUPPORTED,
        PROBLEM_OF_PROCESS, /* Memory has run out, or a write has failed. */
    } kind;
    /* These rows of the row group are lost. The count is 0 if it is all that remain. */
    uint64_t first_row, row_count;
    char message[256];
};

/* Says which row group to read, and how many rows at a time. An IPC file is one row group. */
struct arrow_part {
    size_t group, batch_rows;
    bool is_shared; /* Several threads read batches of this Parquet row group at once. */
};

/* Rows that have been read. They may outlast their file. */
struct arrow_rows {
    struct ArrowArray array; /* A struct with a child for each column. */
    /* These pages could not be read, and their rows hold nulls or zeros. */
    const struct arrow_problem *lost_pages;
    size_t lost_page_count;
    uint64_t position; /* An IPC file has been read up to about this offset. */
};

/* Receives the bytes of a file that is being written. */
struct arrow_output {
    bool (*write)(void *context, const void *bytes, size_t size);
    void *context;
};

struct arrow_file;
struct arrow_cursor;
struct arrow_writer;

/* A function that fails returns NULL or false, and sets `problem`. Each `close` accepts NULL. */
struct arrow_plugin {
    const char *version; /* This must be SHARDVET_VERSION. */

    /* Borrows the descriptor. */
    struct arrow_file *(*open)(enum arrow_container container, int fd, uint64_t start,
                               uint64_t size, struct arrow_problem *problem);
    const struct ArrowSchema *(*schema)(const struct arrow_file *file);
    size_t (*group_count)(const struct arrow_file *file);
    uint64_t (*group_rows)(const struct arrow_file *file, size_t group); /* Or UNKNOWN_ROWS. */
    /* Estimates the size of a column of a row group once it is decoded. */
    uint64_t (*column_bytes)(const struct arrow_file *file, size_t group, size_t column);
    void (*close)(struct arrow_file *file);

    /* Different cursors of one file may be used on different threads. */
    struct arrow_cursor *(*open_cursor)(const struct arrow_file *file, struct arrow_part part,
                                        struct arrow_problem *problem);
    /* Reads a Parquet row group's batch of this number, or an IPC file's next batch. It can go on
     * after a problem that has a count of rows. After any other problem, and at the end, it returns
     * NULL with PROBLEM_NONE. */
    struct arrow_rows *(*read)(struct arrow_cursor *cursor, uint64_t batch,
                               struct arrow_problem *problem);
    void (*close_cursor)(struct arrow_cursor *cursor);
    void (*close_rows)(struct arrow_rows *rows);

    /* Serialises rows for `write_packed`. `runs` has the first row and the length of each run that
     * is kept. The writer must get the dictionaries before any of the batch's rows. */
    bool (*pack)(const struct arrow_rows *rows, const size_t *runs, size_t run_count,
                 bool with_dictionaries, struct arrow_output output, struct arrow_problem *problem);

    /* Starts a file with the container, schema and compression of another. */
    struct arrow_writer *(*open_copy)(const struct arrow_file *like, struct arrow_output output,
                                      struct arrow_problem *problem);
    /* Tells whether a copy can take the rows of this file too. */
    bool (*accepts)(const struct arrow_writer *writer, const struct arrow_file *file);
    /* `is_whole_batch` tells that no more rows of the same batch will come. */
    bool (*write_packed)(struct arrow_writer *writer, const void *bytes, size_t size,
                         bool is_whole_batch, struct arrow_problem *problem);
    /* Starts a Parquet file. `features` is the JSON for Hugging Face's key in its metadata. */
    struct arrow_writer *(*open_parquet)(struct ArrowSchema *schema, const char *features,
                                         struct arrow_output output, struct arrow_problem *problem);
    bool (*write)(struct arrow_writer *writer, struct ArrowArray *rows,
                  struct arrow_problem *problem);
    bool (*finish)(struct arrow_writer *writer, struct arrow_problem *problem);
    void (*close_writer)(struct arrow_writer *writer);
};

#endif
