#include "formats/common/file_names.h"

#include <limits.h>
#include <stdio.h>

#include "base/words.h"
#include "formats/io/codec.h"
#include "formats/registry.h"

static size_t length_before_compression(const char *name)
{
    const struct codec *codec = codec_of_name(name);
    return strlen(name) - (codec ? strlen(codec->extension) : 0);
}

/* Tells whether the name's first `end` characters end with the extension, in either case. */
static bool has_extension_at(const char *name, size_t end, const char *extension)
{
    const size_t length = strlen(extension);
    /* Each name is compared with dozens of extensions, and the last letter rules out most. */
    return end >= length && (name[end - 1] | ' ') == (extension[length - 1] | ' ') &&
           strncasecmp(name + end - length, extension, length) == 0;
}

static bool has_extension(const char *name, const char *extension)
{
    return has_extension_at(name, length_before_compression(name), extension);
}

/* Returns the first of the format's extensions that the name has, or NULL. */
static const char *extension_at(const struct format *format, const char *name, size_t end)
{
    const char *const *extension = format->extensions;
    while (*extension && !has_extension_at(name, end, *extension))
        extension++;
    return *extension;
}

bool is_named_as(const struct format *format, const char *name)
{
    return extension_at(format, name, length_before_compression(name)) != NULL;
}

const struct format *format_in_family(const struct family *family, const char *name)
{
    for (const struct format *const *format = all_formats; *format; format++) {
        if ((*format)->family == family && is_named_as(*format, name))
            return *format;
    }
    return NULL;
}

static enum probe_score name_score(const struct format *format, const char *name)
{
    return format->layout.probe_name ? format->layout.probe_name(name) : PROBE_NONE;
}

static const struct format *match_extension(const char *name, size_t *length)
{
    const size_t end = length_before_compression(name);
    for (const struct format *const *format = all_formats; *format; format++) {
        const char *extension = extension_at(*format, name, end);
        if (extension) {
            *length = strlen(extension);
            return *format;
        }
    }
    *length = 0;
    const struct format *const *format = all_formats;
    while (*format && name_score(*format, name) < PROBE_SURE)
        format++;
    return *format;
}

/* TensorFlow and Beam number shards after the extension: train.tfrecord-00000-of-00012. */
static size_t length_before_numbering(const char *name)
{
    size_t end = length_before_compression(name);
    for (const char *const *separator = WORDS("-of-", "-"); *separator; separator++) {
        const size_t length = strlen(*separator);
        while (end > 0 && name[end - 1] >= '0' && name[end - 1] <= '9')
            end--;
        if (end < length || strncmp(name + end - length, *separator, length) != 0)
            return 0;
        end -= length;
    }
    return end;
}

const struct format *format_of_file_name(const char *name)
{
    const size_t end = length_before_numbering(name);
    size_t length;
    if (end == 0)
        return match_extension(name, &length);
    const size_t start = end - min_u64(end, NAME_MAX);
    char unnumbered[NAME_MAX + 1];
    snprintf(unnumbered, sizeof unnumbered, "%.*s", (int)(end - start), name + start);
    return match_extension(unnumbered, &length);
}

bool file_name_suggests_data(const char *name)
{
    const char *wrapping = unsupported_compression(name);
    char inner[NAME_MAX + 1];
    snprintf(inner, sizeof inner, "%.*s", (int)(strlen(name) - (wrapping ? strlen(wrapping) : 0)),
             name);
    return format_of_file_name(inner) != NULL;
}

size_t archive_name_stem(const char *name)
{
    const struct codec *codec = codec_of_tar_name(name);
    if (has_extension(name, ".tar") || has_extension(name, ".zip"))
        return length_before_compression(name) - strlen(".tar");
    return strlen(name) - (codec ? strlen(codec->tar_extension) : 0);
}

bool file_name_suggests_archive(const char *name)
{
    return archive_name_stem(name) < strlen(name);
}

size_t file_name_stem(const char *name)
{
    size_t length;
    match_extension(name, &length);
    return length_before_compression(name) - length;
}

bool file_name_is_vague(const char *name)
{
    return has_extension(name, ".bin");
}

bool file_name_may_be_self_play(const char *name)
{
    const struct format *const *format = all_formats;
    while (*format && !((*format)->traits.is_self_play && name_score(*format, name)))
        format++;
    return *format != NULL;
}

bool file_name_is_one_of_many(const char *name)
{
    const struct format *const *format = all_formats;
    while (*format && !((*format)->layout.gather && name_score(*format, name)))
        format++;
    return *format != NULL;
}
