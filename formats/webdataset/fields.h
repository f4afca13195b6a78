/* Makes a sample of the members that have one key. */
#ifndef FORMATS_WEBDATASET_FIELDS_H
#define FORMATS_WEBDATASET_FIELDS_H

#include "formats/samples/sample_reader.h"

/* Where samples have one image each, it is one field whether it is a jpg or a png. Returns its
 * commonest name, or else an empty one. */
struct item_name find_image_field(const struct sample *samples, size_t count);

void parse_members(struct framed record, const char *image_field, struct sample *sample);

#endif
