/* The chess family's `hash_records`, `convert` and `describe_loss`. */
#ifndef FORMATS_CHESS_CONVERSION_H
#define FORMATS_CHESS_CONVERSION_H

#include "formats/format.h"

void chess_identify(const struct conversion *conversion, struct record_hash *hashes);
void chess_convert(const struct conversion *conversion, struct buffer *out);
void chess_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

#endif
