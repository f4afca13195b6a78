/* The formats that store each field as one long array. */
#ifndef FORMATS_ARRAYS_NPY_COLUMNS_H
#define FORMATS_ARRAYS_NPY_COLUMNS_H

#include "formats/format.h"

extern const struct format npy_format, npz_format, safetensors_format, idx_format;

#endif
