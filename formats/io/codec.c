#include "formats/io/codec.h"

#include "base/text.h"

static const struct codec *const codecs[] = {&gzip_codec, &zstd_codec, &xz_codec, &bzip2_codec,
                                             NULL};

const struct codec *codec_of_bytes(const uint8_t *head, size_t size)
{
    for (const struct codec *const *codec = codecs; *codec && size >= CODEC_MAGIC_SIZE; codec++) {
        if ((*codec)->starts_member(head))
            return *codec;
    }
    return NULL;
}

const struct codec *codec_of_name(const char *name)
{
    for (const struct codec *const *codec = codecs; *codec; codec++) {
        if (text_ends_with(name, (*codec)->extension))
            return *codec;
    }
    return NULL;
}

const struct codec *codec_of_tar_name(const char *name)
{
    for (const struct codec *const *codec = codecs; *codec; codec++) {
        if (text_ends_with(name, (*codec)->tar_extension))
            return *codec;
    }
    return NULL;
}

const char *unsupported_compression(const char *name)
{
    static const char *const extensions[] = {".tbz2", ".lz4", ".lzma", ".br",   ".7z",   ".zip",
                                             ".tar",  ".tgz", ".txz",  ".tzst", ".zstd", ".gzip"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (text_ends_with(name, extensions[i]))
            return extensions[i];
    }
    return NULL;
}
