/* What tar and zip listing share: reading the archive, and passing members to the visitor. */
#ifndef FORMATS_IO_ARCHIVES_LISTER_H
#define FORMATS_IO_ARCHIVES_LISTER_H

#include "formats/io/archives/archive.h"
#include "formats/io/archives/entry.h"

#define UNPACK_CHUNK (64 * KIB)

/* links.c follows the links in an archive, as the file system would once it is unpacked. */

/* Starts as zeros. */
struct links {
    struct buffer nodes; /* One for each member, because a link may point to any. */
    struct buffer texts;
    bool has_any;
};

/* Call it for every member, in the archive's order. Returns false without memory. */
bool links_add(struct links *links, const struct member *member, enum entry_kind kind,
               const char *target);
/* Call it last. It skips links to folders, whose files have already been visited. */
bool links_visit(const struct links *links, const struct listing_request *request,
                 struct error *err);

/* lister.c reads the archive, and passes its members on. */

/* A cached range of the archive, so that small reads close together cost one system call. */
struct archive_view {
    struct buffer bytes;
    uint64_t start;
};

struct lister {
    const struct listing_request *request;
    struct source source;
    uint64_t size;
    int error; /* The errno value of a failed read, which ends the listing. */
    struct archive_view view;
    struct buffer name;
    struct links links;
    uint64_t listed_bytes;
    uint64_t spooled_bytes;
    struct damage *damage;
    struct error *err;
};

struct listed_entry {
    const char *name;
    enum entry_kind kind;
    const char *target; /* Set only for a link. */
    struct place place;
    struct damage damage;
};

/* Returns bytes that are valid until the view's next use. On failure it sets `lister->error`. */
const uint8_t *lister_read(struct lister *lister, struct archive_view *view, uint64_t offset,
                           size_t size);
/* Returns the place of an uncompressed range of the archive. */
struct place lister_place(const struct lister *lister, uint64_t offset, uint64_t size);
/* True if the entry may be unpacked into the spool. A compression bomb gets damage instead. */
bool lister_may_unpack(struct lister *lister, struct listed_entry *entry, uint64_t size);

/* These return false if the job cannot go on. */
bool lister_add(struct lister *lister, struct listed_entry *entry);
bool list_tar(struct lister *lister);
bool list_zip(struct lister *lister);

#endif
