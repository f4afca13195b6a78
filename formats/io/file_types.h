/* Names the files that shardvet does not read, and says whether leaving them out matters. */
#ifndef FORMATS_IO_FILE_TYPES_H
#define FORMATS_IO_FILE_TYPES_H

#include "base/json.h"

enum file_use {
    USE_COMPANION, /* It is no part of the data, as a log, code or weights are. */
    /* `clean` copies these three. */
    USE_DOCUMENT,  /* It describes the whole dataset, as a licence or a list of classes does. */
    USE_SIDECAR,   /* It belongs to one record, as a caption does. */
    USE_NAME_LIST, /* Each of its lines names one record. */
    /* These two are unread data. */
    USE_UNKNOWN, /* It may be data, so it matters if such files outweigh what was read. */
    USE_DATA,    /* It holds records, labels or annotations. */
};

struct file_type {
    const char *kind;    /* Reports group files by this. If it is NULL, they use the extension. */
    bool may_be_weights; /* Models are saved in this format too. */
    bool may_be_labels;  /* Labels are often saved in this format. */
    bool is_read;        /* It was read to find the records, as a data.yaml is. */
    enum file_use use;
    const char *meaning;    /* Completes "this is ...". Advice follows a semicolon. */
    const char *extensions; /* Each is followed by a space. It may be NULL. */
    size_t signature_offset, signature_size;
    const char *signature;
    /* Optional. Brings a document up to date when `clean` copies it to `name`. `written` has the
     * number of records in each file of the output. */
    void (*rewrite)(struct buffer *text, const char *name, json_t *written);
};

/* These return NULL if they know no such type. */
const struct file_type *file_type_of_name(const char *path);
const struct file_type *file_type_of_bytes(const uint8_t *head, size_t size);

#endif
