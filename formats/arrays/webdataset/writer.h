/* Writes the kept samples' own tar bytes. Two with one key would fuse if they met, so it refuses
 * to put them side by side. */
#ifndef FORMATS_ARRAYS_WEBDATASET_WRITER_H
#define FORMATS_ARRAYS_WEBDATASET_WRITER_H

#include "formats/arrays/table.h"
#include "formats/writer.h"

void pack_samples(const struct table *table, const struct selection *selection, struct buffer *out);
struct writer *sample_writer_open(struct sink *sink);

#endif
