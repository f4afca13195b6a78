/* CSV and TSV: tables of pixels or features, and lists of image files. */
#ifndef FORMATS_TABLES_TABLES_H
#define FORMATS_TABLES_TABLES_H

#include "formats/format.h"

extern const struct format csv_format;

#endif
