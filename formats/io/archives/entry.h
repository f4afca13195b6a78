/* What the entries of tars and zips have in common. */
#ifndef FORMATS_IO_ARCHIVES_ENTRY_H
#define FORMATS_IO_ARCHIVES_ENTRY_H

#include "base/buffer.h"

enum entry_kind {
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_HARD_LINK,
    MEMBER_SYMBOLIC_LINK,
    MEMBER_DEVICE, /* Includes pipes and sockets. */
};

enum {
    MAX_MEMBER_NAME = 4096,
};

static inline bool is_link(enum entry_kind kind)
{
    return kind == MEMBER_HARD_LINK || kind == MEMBER_SYMBOLIC_LINK;
}

/* Returns the length of the first part of a path, and moves `*path` on to the second. */
static inline size_t take_path_part(const char **path)
{
    const size_t length = strcspn(*path, "/");
    *path += length + ((*path)[length] == '/');
    return length;
}

static inline bool part_is_current(const char *part, size_t length)
{
    return length == 0 || (length == 1 && part[0] == '.');
}

static inline bool part_is_parent(const char *part, size_t length)
{
    return length == 2 && part[0] == '.' && part[1] == '.';
}

static inline void append_path_part(struct buffer *path, const char *part, size_t length)
{
    if (path->size > 0)
        buffer_print(path, "/");
    buffer_append(path, part, length);
}

#endif
