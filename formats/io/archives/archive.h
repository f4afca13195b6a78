/* Lists the members of a tar or a zip, so that any thread can read any of them. */
#ifndef FORMATS_IO_ARCHIVES_ARCHIVE_H
#define FORMATS_IO_ARCHIVES_ARCHIVE_H

#include "formats/io/spool.h"

enum archive_kind {
    NO_ARCHIVE,
    ARCHIVE_TAR,
    ARCHIVE_ZIP,
};

/* A tar shows in its first 512 bytes. */
enum archive_kind archive_kind_of(const uint8_t *head, size_t size);

/* Lasts for one call of the visitor. */
struct member {
    /* Relative, with single slashes between its parts, none of which is "." or "..". Where there is
     * `damage` it may be as the archive has it, and is only for messages. */
    const char *name;
    bool is_folder;
    struct place place;
    const struct damage *damage; /* Why it cannot be read, or NULL. */
};

/* Returns false with the reason in `err`, which ends the listing. */
typedef bool member_visitor(void *context, const struct member *member, struct error *err);

struct listing_request {
    struct place archive; /* A plain part of a file, as spool_stream gives. */
    struct spool *spool;  /* For members that are packed in a rare way. */
    member_visitor *visit;
    void *context;
    const atomic_bool *cancelled;
};

/* Visits the members in the archive's order; a link stands for the file that it leads to. `damage`
 * tells of what no member's own does, such as a cut. Returns false if the job cannot go on. */
bool archive_list(const struct listing_request *request, struct damage *damage, struct error *err);

#endif
