/* What the parts of the HDF5 program share. formats/arrays/hdf5/protocol.h says what it is for. */
#ifndef PLUGINS_HDF5_PLUGIN_H
#define PLUGINS_HDF5_PLUGIN_H

#define H5_USE_110_API
#include <hdf5.h>
#include <stdbool.h>

#include "formats/arrays/hdf5/protocol.h"

/* main.c: the program ends if shardvet has gone away. */
void send_bytes(const void *bytes, size_t size);
void send_message(enum hdf5_message_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The program is killed if it computes for too long between two calls of this. */
void note_progress(void);
/* Returns the innermost cause of the library's latest failure. */
const char *library_error(void);

/* driver.c lets the library use a range of a descriptor, and no other file. */
struct file_range {
    int fd;
    uint64_t start, size;
};

/* Opens a file that is cut short too, and then sets `is_truncated`. */
hid_t open_source(struct file_range range, bool *is_truncated);
hid_t create_output(int fd, hid_t creation);
/* Finds where a chunk lies, without reading it. Returns false if it has no place. */
bool locate_chunk(hid_t dataset, const hsize_t *corner, struct hdf5_chunk *chunk);

/* Moves to the corner of the next chunk in C order, in the dimensions from `first` on. Returns
 * false after the last. */
bool next_corner(hsize_t *corner, const hsize_t *chunk_dims, const hsize_t *dims, int first,
                 int rank);

/* types.c: returns the number of parts, or 0 for a type that only the library can read. */
uint32_t describe_type(hid_t type, struct hdf5_part parts[HDF5_MAX_PARTS]);
bool has_variable_length(hid_t type);

/* rows.c: returns the new dataset, which is still open, or a negative id. */
hid_t copy_rows(hid_t source, hid_t output, const char *path, const uint64_t *rows, uint64_t count);

/* listing.c and copying.c. They return false with the cause in library_error(). */
bool list_file(hid_t file);
bool copy_file(hid_t file, struct file_range source, int plan_fd, int output_fd);
/* Makes library_error() return this text. It returns false. */
bool refuse(const char *cause);

#endif
