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

static bool has_extension(const char *name, const char *extension)
{
    size_t end = length_before_compression(name);
    size_t length = strlen(extension);
    return end >= length && strncasecmp(name + end - length, extension, length) == 0;
}

bool is_named_as(const struct format *format, const char *name)
{
    for (const char *const *extension = format->extensions; *extension; extension++) {
        if (has_extension(name, *extension))
            return true;
    }
    return false;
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
    for (const struct format *const *format = all_formats; *format; format++) {
        for (const char *const *extension = (*format)->extensions; *extension; extension++) {
            *length = strlen(*extension);
            if (has_extension(name, *extension))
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
    const size_t start = end - min_u64(end, NAME_MAX);
    char unnumbered[NAME_MAX + 1];
    snprintf(unnumbered, sizeof unnumbered, "%.*s", (int)(end - start), name + start);
    size_t length;
    return match_extension(end ? unnumbered : name, &length);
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
