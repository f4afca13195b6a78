/* Tells a stream's compression and format from its first bytes. */
#ifndef FORMATS_DETECT_H
#define FORMATS_DETECT_H

#include "formats/format.h"
#include "formats/stream/stream.h"

/* Bytes that settle an ordinary case. */
#define FIRST_LOOK (4 * KIB)

struct detection {
    const char *name;            /* Of the file; it only breaks ties. */
    const struct format *forced; /* Or NULL. */
    bool expects_data;           /* Worth a longer look. */
    struct compute *compute;
};

/* Returns NULL with the reason in `damage`. `*is_data` then says whether the bytes themselves
 * suggest data: a tie between formats, or compressed data too damaged to look into. */
const struct format *detect_format(struct stream *stream, const struct detection *detection,
                                   struct damage *damage, bool *is_data);

/* After a gap the bytes may start in mid-record. Returns how many come before the first whole one;
 * `likely` where the bytes do not say. */
size_t find_first_record(const struct format *format, const struct buffer *bytes, size_t likely);

#endif
