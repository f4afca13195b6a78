/* The one place that names every format and family. */
#ifndef FORMATS_REGISTRY_H
#define FORMATS_REGISTRY_H

#include "formats/format.h"

enum {
    FAMILY_COUNT = 4,
};

/* Ends with NULL. Each family has a format called "shards". */
extern const struct format *const all_formats[];
extern const struct family *const all_families[FAMILY_COUNT];

size_t family_index(const struct family *family);

/* These return NULL if there is none. */
const struct family *family_named(const char *name);
const struct format *format_named(const char *name);
/* By the extension, looking through one of compression and a shard's numbers. */
const struct format *format_of_file_name(const char *name);

/* Some extensions are those of several families. */
const struct format *format_in_family(const struct family *family, const char *name);
bool is_named_as(const struct format *format, const char *name);

/* Of a path's last part. Also looks through a compression that we do not read. */
bool file_name_suggests_data(const char *name);
bool file_name_suggests_archive(const char *name);
/* The length of an archive's name without the extensions that say so. */
size_t archive_name_stem(const char *name);
/* The length of a file name without its extensions of format and compression. */
size_t file_name_stem(const char *name);
/* Whether the name's extension says "data" and little more, as .bin does. */
bool file_name_is_vague(const char *name);

static inline bool format_is_shards(const struct format *format)
{
    return format == format->family->shard_format;
}

#endif
