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

static inline bool format_is_shards(const struct format *format)
{
    return format == format->family->shards->format;
}

#endif
