/* Tars in which adjacent members with one key make a sample. */
#ifndef FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H
#define FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H

#include "formats/format.h"

extern const struct format webdataset_format;

#endif
