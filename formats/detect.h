/* Tells a stream's compression and format from its first bytes. */
#ifndef FORMATS_DETECT_H
#define FORMATS_DETECT_H

#include "formats/format.h"
#include "formats/io/stream.h"

/* Bytes that settle an ordinary case. */
#define FIRST_LOOK (4 * KIB)
#define MAX_LOOK MIB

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

/* Whether the stream is an archive of files, and not one format's data. It may still go to
 * detect_format. */
bool detect_archive(struct stream *stream, const struct detection *detection);
/* Decompresses the stream if need be, and looks at up to `size` bytes. */
struct probe_data peek_probe_data(struct stream *stream, const struct detection *detection,
                                  size_t size);

/* After a gap the bytes may start in mid-record. Returns how many come before the first whole one;
 * `likely` where the bytes do not say. */
size_t find_first_record(const struct format *format, const uint8_t *bytes, size_t size,
                         size_t likely);

/* Whether it is in a format of self-play that no extension gives away. */
bool starts_self_play(const struct probe_data *probe_data);

#endif
