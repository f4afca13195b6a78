/* What a member's name says: its sample, its field, and what it holds. */
#ifndef FORMATS_ARRAYS_WEBDATASET_NAMING_H
#define FORMATS_ARRAYS_WEBDATASET_NAMING_H

#include "formats/format.h"

/* The length of the key, which a dot and the field follow. 0 for a name that loaders pass over. */
size_t key_length(const char *name);
/* Whether it is the ._NAME that macOS puts beside a file. */
bool is_resource_fork(const char *name);

enum content {
    CONTENT_OPAQUE,
    CONTENT_PICKLE,
    CONTENT_NUMBER,
    CONTENT_TEXT,
    CONTENT_JSON,
    CONTENT_NPY,
    CONTENT_IMAGE,
};

struct field_type {
    enum content content;
    bool is_gzipped;
    size_t prefix_length; /* Of what precedes the extensions and their dot, as seg in seg.png. */
};

struct field_type type_of_field(const char *field);

/* Tells a shard from a tar of other things. */
enum probe_score probe_webdataset(const struct probe_data *probe_data);

#endif
