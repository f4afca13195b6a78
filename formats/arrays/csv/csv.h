/* CSV and TSV: tables of pixels or features, and lists of image files. */
#ifndef FORMATS_ARRAYS_CSV_CSV_H
#define FORMATS_ARRAYS_CSV_CSV_H

#include "formats/arrays/csv/columns.h"
#include "formats/arrays/table.h"
#include "formats/format.h"
#include "formats/writer.h"

extern const struct format csv_format;

/* reader.c cuts the rows in order, and parses them in parallel. */
bool csv_reader_open(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err);
const struct columns *csv_reader_columns(const struct reader *reader);

/* writer.c writes the kept rows as they are stored, under the first table's header. */
void pack_csv_rows(const struct table *table, const struct selection *selection,
                   struct buffer *out);
struct writer *csv_writer_open(struct sink *sink);

#endif
