/* Reads a CSV file: cuts its rows in order, and parses them in parallel. */
#ifndef FORMATS_ARRAYS_CSV_READER_H
#define FORMATS_ARRAYS_CSV_READER_H

#include "formats/arrays/csv/columns.h"

bool csv_reader_open(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err);
const struct columns *csv_reader_columns(const struct reader *reader);

#endif
