/* Writes the kept rows of tables as they are stored, under the first one's header. */
#ifndef FORMATS_ARRAYS_CSV_WRITER_H
#define FORMATS_ARRAYS_CSV_WRITER_H

#include "formats/arrays/table.h"
#include "formats/writer.h"

void pack_csv_rows(const struct table *table, const struct selection *selection,
                   struct buffer *out);
struct writer *csv_writer_open(struct sink *sink);

#endif
