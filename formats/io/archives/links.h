/* Follows the links in an archive, as the file system would once it is unpacked. */
#ifndef FORMATS_IO_ARCHIVES_LINKS_H
#define FORMATS_IO_ARCHIVES_LINKS_H

#include "formats/io/archives/archive.h"
#include "formats/io/archives/entry.h"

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
void links_free(struct links *links);

#endif
