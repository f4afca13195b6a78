/* A compression format. Its files are runs of members, each of which can be decoded alone. */
#ifndef FORMATS_IO_CODEC_H
#define FORMATS_IO_CODEC_H

#include "base/buffer.h"

enum {
    CODEC_MAGIC_SIZE = 4,
};

enum codec_status {
    CODEC_GOING,
    CODEC_MEMBER_END,
    CODEC_BROKEN,
    CODEC_TOO_LARGE,
    CODEC_NO_MEMORY,
};

/* A step moves both pointers on, and lessens both sizes. */
struct codec_step {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    const char *cause; /* Of CODEC_BROKEN and CODEC_TOO_LARGE. */
};

struct codec {
    const char *name;
    const char *extension;
    const char *tar_extension; /* Short for .tar and `extension`. */
    size_t most_padding;       /* Zeros that may follow the last member. */
    size_t padding_unit; /* If not 0, they may also lie between members, in multiples of this. */
    bool (*starts_member)(const uint8_t *magic);
    void *(*open)(void);
    void (*restart)(void *decoder);
    enum codec_status (*decode)(void *decoder, struct codec_step *step);
    /* Optional. Takes a whole sound member in one quicker step, or else leaves `step` alone. */
    bool (*decode_whole)(struct codec_step *step);
    void (*close)(void *decoder);
    /* Appends one member, with a checksum. NULL for zstd, whose files are written as one member. */
    void (*compress)(const uint8_t *bytes, size_t size, struct buffer *out);
};

extern const struct codec gzip_codec;
extern const struct codec zstd_codec;
extern const struct codec xz_codec;
/* These two have too little magic to be searched for, and only decode. */
extern const struct codec zlib_codec;
extern const struct codec deflate_codec; /* Bare, as in a zip. It has no `starts_member`. */

/* Each returns NULL if there is none. */
const struct codec *codec_of_bytes(const uint8_t *head, size_t size);
const struct codec *codec_of_name(const char *name);
/* For .tgz, .txz and .tzst. */
const struct codec *codec_of_tar_name(const char *name);
/* The name's extension, if it is that of a compression or an archive that we do not handle. */
const char *foreign_wrapping(const char *name);

#endif
