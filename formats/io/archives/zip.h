/* Lists a zip in three steps: zip_end.c finds the directory, zip_list.c reads it, and zip_unpack.c
 * unpacks the members that cannot be read in place. zip_list.c says why no library does this. */
#ifndef FORMATS_IO_ARCHIVES_ZIP_H
#define FORMATS_IO_ARCHIVES_ZIP_H

#include "formats/io/archives/lister.h"

enum {
    ZIP_SIGNATURE_SIZE = 4,
    ZIP_LOCAL_SIZE = 30,
    ZIP_ENTRY_SIZE = 46,
    ZIP64_EXTRA_ID = 1,
};

#define ZIP_LOCAL_SIGNATURE "PK\3\4"
#define ZIP_ENTRY_SIGNATURE "PK\1\2"

static inline bool has_zip_signature(const uint8_t *bytes, const char *signature)
{
    return bytes && memcmp(bytes, signature, ZIP_SIGNATURE_SIZE) == 0;
}

struct zip_directory {
    uint64_t start, size, count;
    uint64_t shift; /* The number of bytes before the zip, which its own offsets do not count. */
};

/* Returns whether there is a directory to read. Either way, it may record damage or an error. */
bool zip_find_directory(struct lister *lister, struct zip_directory *directory);

/* Unpacks an entry that is neither stored nor deflated into the spool, and points the entry there.
 * If that fails, it sets the entry's damage. Returns false if the job cannot go on. */
bool zip_unpack(struct lister *lister, struct listed_entry *entry, uint16_t method, uint16_t flags);

#endif
