/* Finds the images among an Example's bytes: image files, and bare pixels. */
#ifndef FORMATS_ARRAYS_TFRECORD_PICTURES_H
#define FORMATS_ARRAYS_TFRECORD_PICTURES_H

#include "formats/arrays/samples/sample.h"

/* The feature that holds bare pixels. Of no name if there is none. */
struct bare_pixels {
    struct item_name name;
    enum dtype dtype;
};

/* From the first records. Remarks on pixels that cannot be read. */
struct bare_pixels find_bare_pixels(const struct sample *samples, size_t count,
                                    struct buffer *scoped_findings);

/* Gives a parsed Example's items what they need to be checked as pictures. */
void mark_pictures(struct sample *sample, const struct bare_pixels *pixels);

#endif
