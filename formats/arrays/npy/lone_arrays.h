/* What .npy and IDX share: each file is one array, and either may hold the other's labels. */
#ifndef FORMATS_ARRAYS_NPY_LONE_ARRAYS_H
#define FORMATS_ARRAYS_NPY_LONE_ARRAYS_H

#include "formats/arrays/npy/writer.h"

/* The two formats' `open` and `open_writer`. */
bool open_lone_arrays(const struct opening *opening, struct reader **reader, struct damage *damage,
                      struct error *err);
struct writer *open_lone_array_writer(struct sink *sink);

/* These are in idx.c. An IDX array's `type` is the header's type byte. */
bool idx_peek(struct stream *stream, struct array *array, struct damage *damage);
void idx_print_header(const struct array *array, struct buffer *out);

#endif
