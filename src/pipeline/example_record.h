/* One record as the HTML page wants it. */
#ifndef SRC_PIPELINE_EXAMPLE_RECORD_H
#define SRC_PIPELINE_EXAMPLE_RECORD_H

#include "formats/format.h"

/* Its "family", and the "fields" of `show` but for the drawing in text. A picture adds a
 * "thumbnail", which is a PNG in base64; KataGo the "side" by which it numbers its points. */
json_t *example_record(const struct format *format, const struct records *records, size_t index);

#endif
