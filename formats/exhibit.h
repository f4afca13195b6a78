/* One record as the HTML page wants it. */
#ifndef FORMATS_EXHIBIT_H
#define FORMATS_EXHIBIT_H

#include "formats/format.h"

/* Its "family", and the "fields" of `show` but for the drawing in text. A picture adds a
 * "thumbnail", which is a PNG in base64; KataGo the "side" by which it numbers its points. */
json_t *exhibit_record(const struct format *format, const struct records *records, size_t index);

/* arrays/show.c: the values of an array record, and the PNG of its first picture if it has one. */
json_t *show_with_thumbnail(const struct records *records, size_t index, struct buffer *png);

#endif
