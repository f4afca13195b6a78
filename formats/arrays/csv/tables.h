/* CSV and TSV: tables of pixels or features, and lists of image files. */
#ifndef FORMATS_ARRAYS_CSV_TABLES_H
#define FORMATS_ARRAYS_CSV_TABLES_H

#include "formats/format.h"

extern const struct format csv_format;

#endif
