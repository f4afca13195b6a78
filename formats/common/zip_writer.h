/* Writes a zip from front to back. The same members always give the same bytes. */
#ifndef FORMATS_COMMON_ZIP_WRITER_H
#define FORMATS_COMMON_ZIP_WRITER_H

#include "formats/io/spool.h"

struct zip_writer;

/* Returns NULL without memory. */
struct zip_writer *zip_writer_open(byte_sink *sink, void *context);
void zip_writer_close(struct zip_writer *writer);

/* Starts a member, which then takes exactly `size` bytes. */
bool zip_writer_begin(struct zip_writer *writer, const char *name, uint64_t size, bool deflated,
                      struct error *err);
bool zip_writer_write(struct zip_writer *writer, const void *bytes, size_t size, struct error *err);
/* Ends a member with `size` bytes that the caller has written to the sink itself, where they take
 * `stored_size`. `crc` is their CRC-32. In a deflated member they must be the whole stream. */
bool zip_writer_count(struct zip_writer *writer, uint64_t size, uint64_t stored_size, uint32_t crc,
                      struct error *err);
bool zip_writer_finish(struct zip_writer *writer, struct error *err);

#endif
