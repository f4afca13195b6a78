/* Turns a batch's kept records into those of any shogi format. */
#ifndef FORMATS_SHOGI_CONVERSION_H
#define FORMATS_SHOGI_CONVERSION_H

#include "formats/format.h"

void shogi_identify(const struct conversion *conversion, struct identity *identities);
void shogi_convert(const struct conversion *conversion, struct buffer *out);
/* Says what is lost on the way, and what the output has that the source lacks. */
void shogi_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

#endif
