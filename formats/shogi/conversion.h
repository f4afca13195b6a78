/* Turns a batch's kept records into those of any shogi format. */
#ifndef FORMATS_SHOGI_CONVERSION_H
#define FORMATS_SHOGI_CONVERSION_H

#include "formats/format.h"

/* Whether a format, which may be NULL, says "no score" with YaneuraOu's marker SHOGI_SCORE_NONE. */
bool shogi_marks_no_score(const struct format *format);

void shogi_identify(const struct conversion *conversion, struct record_hash *hashes);
void shogi_convert(const struct conversion *conversion, struct buffer *out);
/* Says what is lost on the way, and what the output has that the source lacks. */
void shogi_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

#endif
