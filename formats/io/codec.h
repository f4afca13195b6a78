/* A compression format. A file is a sequence of members, each of which can be decoded alone. */
#ifndef FORMATS_IO_CODEC_H
#define FORMATS_IO_CODEC_H

#include "base/buffer.h"

enum {
    CODEC_MAGIC_SIZE = 4,
};

enum codec_status {
    CODEC_CONTINUE,
    CODEC_MEMBER_END,
    CODEC_BROKEN,
    CODEC_TOO_LARGE,
    CODEC_NO_MEMORY,
};

/* The input and output of one call of a decoder, which advances both. */
struct codec_step {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    const char *cause; /* The reason for CODEC_BROKEN or CODEC_TOO_LARGE. */
    /* Another call will follow if this input runs out, so the decoder may hold back some output. */
    bool has_more;
};

static inline void codec_advance(struct codec_step *step, size_t used, size_t produced)
{
    step->in += used;
    step->in_size -= used;
    step->out += produced;
    step->out_size -= produced;
}

struct codec {
    const char *name;
    const char *extension;
    const char *tar_extension; /* Short for .tar and `extension`. */
    size_t max_padding;        /* How many zeros may follow the last member. */
    size_t padding_unit; /* If not 0, a multiple of this many zeros may also separate members. */
    bool (*starts_member)(const uint8_t *magic);
    void *(*open)(void);
    void (*restart)(void *decoder);
    enum codec_status (*decode)(void *decoder, struct codec_step *step);
    /* Optional. Decodes a whole sound member in one faster step, or leaves `step` unchanged. */
    bool (*decode_whole)(struct codec_step *step);
    void (*close)(void *decoder);
    /* Appends one member, with a checksum. NULL for zstd, whose files are written as one member. */
    void (*compress)(const uint8_t *bytes, size_t size, struct buffer *out);
};

extern const struct codec gzip_codec;
extern const struct codec zstd_codec;
extern const struct codec xz_codec;
extern const struct codec bzip2_codec;
/* These two only decode. Their signatures are too short to be searched for. */
extern const struct codec zlib_codec;
extern const struct codec deflate_codec; /* Raw deflate, as in a zip. It has no `starts_member`. */

/* These return NULL if no codec matches. */
const struct codec *codec_of_bytes(const uint8_t *head, size_t size);
const struct codec *codec_of_name(const char *name);
/* Recognises .tgz, .txz, .tzst and .tbz2. */
const struct codec *codec_of_tar_name(const char *name);
/* Returns the name's extension if no codec writes that compression or archive, or else NULL. */
const char *unsupported_compression(const char *name);

#endif
