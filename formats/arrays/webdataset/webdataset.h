/* Tars in which adjacent members with one key make a sample. */
#ifndef FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H
#define FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H

#include "formats/arrays/table.h"
#include "formats/format.h"
#include "formats/writer.h"

extern const struct format webdataset_format;

/* writer.c writes the kept samples' own tar bytes. It refuses to put two samples with one key side
 * by side, where they would be read as one. */
void pack_samples(const struct table *table, const struct selection *selection, struct buffer *out);
struct writer *sample_writer_open(struct sink *sink);

#endif
