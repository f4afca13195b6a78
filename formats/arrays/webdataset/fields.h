/* Makes a sample of the members that have one key. */
#ifndef FORMATS_ARRAYS_WEBDATASET_FIELDS_H
#define FORMATS_ARRAYS_WEBDATASET_FIELDS_H

#include "formats/arrays/samples/sample_reader.h"
#include "formats/arrays/webdataset/decoding.h"

/* What a file's first samples decide about the reading of all. */
struct conventions {
    /* Where samples have one image each, it is one field whether it is a jpg or a png. This is its
     * commonest name, or else empty. */
    struct item_name image_field;
    struct json_dtypes json_dtypes;
};

struct conventions find_conventions(const struct sample *samples, size_t count);

void parse_members(struct framed record, const struct conventions *conventions,
                   struct sample *sample);

#endif
