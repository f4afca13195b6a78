/* Parses a member's name, which gives its sample, its field and its type. */
#ifndef FORMATS_ARRAYS_WEBDATASET_NAMING_H
#define FORMATS_ARRAYS_WEBDATASET_NAMING_H

#include "formats/format.h"

/* Returns the length of the key in KEY.FIELD, or 0 for a name that loaders skip. */
size_t key_length(const char *name);
/* True for the ._NAME that macOS puts beside a file. */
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
    size_t prefix_length; /* The length before the extensions, such as 3 for seg.png. */
};

struct field_type type_of_field(const char *field);

/* Tells a WebDataset shard from other tars. */
enum probe_score probe_webdataset(const struct probe_data *data);

#endif
