/* Tells a stream's compression and format from its first bytes. */
#ifndef FORMATS_DETECT_H
#define FORMATS_DETECT_H

#include "formats/format.h"
#include "formats/io/stream.h"

/* Detection looks at this many bytes first, and at up to MAX_LOOK if those do not decide. */
#define FIRST_LOOK (4 * KIB)
#define MAX_LOOK MIB

struct detection {
    const char *name;            /* The file's name, which decides only what the bytes cannot. */
    const struct format *forced; /* The format that --format names, or NULL. */
    bool expects_data;           /* The file was asked for, or is named like data. */
    struct compute *compute;
};

/* Returns the format, or NULL with the reason in `damage`. `*is_data` then says whether the file
 * still looks like data, as it does when two formats tie or a compressed file is damaged. */
const struct format *detect_format(struct stream *stream, const struct detection *file,
                                   struct damage *damage, bool *is_data);

/* Returns the format of a gzipped self-play chunk from its start alone, or else NULL. The gzip's
 * checksum is not verified, so detect_format may later find damage. The stream must be unread. */
const struct format *guess_chunk_format(struct stream *stream, const struct detection *file);

/* Tells whether the stream is an archive of files. It may be passed to detect_format afterwards. */
bool detect_archive(struct stream *stream, const struct detection *file);
/* Decompresses the stream if need be, and looks at up to `size` bytes. */
struct probe_data peek_probe_data(struct stream *stream, const struct detection *file, size_t size);

/* Tells whether the bytes are self-play data, whose files have no extension of their own. */
bool starts_self_play(const struct probe_data *data);

#endif
