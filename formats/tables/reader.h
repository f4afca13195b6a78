/* Reads a CSV file: cuts its rows in order, and parses them in parallel. */
#ifndef FORMATS_TABLES_READER_H
#define FORMATS_TABLES_READER_H

#include "formats/tables/columns.h"

bool csv_reader_open(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err);
const struct columns *csv_reader_columns(const struct reader *reader);

#endif
