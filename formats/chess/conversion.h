/* The chess family's `convert` and `describe_loss`. */
#ifndef FORMATS_CHESS_CONVERSION_H
#define FORMATS_CHESS_CONVERSION_H

#include "formats/format.h"

void chess_convert(const struct conversion *conversion, struct buffer *out);
void chess_describe_loss(const void *stats, field_set source, const struct format *target,
                         struct buffer *out);

#endif
