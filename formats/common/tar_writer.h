/* Writes a tar of files whose sizes are not known beforehand. It stores no time and no owner. */
#ifndef FORMATS_COMMON_TAR_WRITER_H
#define FORMATS_COMMON_TAR_WRITER_H

#include "formats/writer.h"

struct tar_writer;

/* The name of the tar's file is borrowed. Returns NULL without memory. */
struct tar_writer *tar_writer_open(struct sink *sink, const char *name);
/* Accepts NULL. */
void tar_writer_close(struct tar_writer *writer);

/* Ends the previous member and starts one. */
bool tar_writer_begin(struct tar_writer *writer, const char *name, struct error *err);
bool tar_writer_add(struct tar_writer *writer, const void *bytes, size_t size, struct error *err);
/* Fails if two members have one name. */
bool tar_writer_finish(struct tar_writer *writer, struct error *err);

#endif
