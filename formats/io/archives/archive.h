/* Lists the members of a tar or a zip, so that any thread can read any of them. */
#ifndef FORMATS_IO_ARCHIVES_ARCHIVE_H
#define FORMATS_IO_ARCHIVES_ARCHIVE_H

#include "formats/io/spool.h"

enum archive_kind {
    NO_ARCHIVE,
    ARCHIVE_TAR,
    ARCHIVE_ZIP,
};

/* Recognising a tar needs its first 512 bytes. */
enum archive_kind archive_kind_of(const uint8_t *head, size_t size);

/* A file or folder in an archive. It is valid during one call of the visitor. */
struct member {
    /* A relative path with single slashes, and no "." or ".." parts. The name of a damaged member
     * may be unchecked, so use that only in messages. */
    const char *name;
    bool is_folder;
    struct place place;
    const struct damage *damage; /* Why it cannot be read, or NULL. */
};

/* Returns false with the reason in `err`, which ends the listing. */
typedef bool member_visitor(void *context, const struct member *member, struct error *err);

struct listing_request {
    struct place archive; /* An uncompressed range of a file, as spool_stream gives. */
    struct spool *spool;  /* Receives the members that cannot be read in place. */
    member_visitor *visit;
    void *context;
    const atomic_bool *cancelled;
};

/* Visits the members in the archive's order. A link is visited as the file that it points to.
 * `damage` gets any damage that belongs to no member, such as truncation. Returns false if the job
 * cannot go on. */
bool archive_list(const struct listing_request *request, struct damage *damage, struct error *err);

#endif
