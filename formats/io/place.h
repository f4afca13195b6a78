/* Where a file's bytes lie: on disk, or inside an archive or a temporary file. */
#ifndef FORMATS_IO_PLACE_H
#define FORMATS_IO_PLACE_H

#include "base/bytes.h"

enum packing {
    PACKING_NONE,
    PACKING_DEFLATE,
};

/* Owns nothing, and may be copied. */
struct place {
    const char *path; /* The file on disk. NULL for standard input, or if `is_spooled`. */
    bool is_spooled;
    int spool; /* The descriptor of the temporary file. */

    /* The remaining members describe a part of that file. */
    bool is_part;
    uint64_t start, stored_size;
    uint64_t size; /* The unpacked size. */
    enum packing packing;
    bool has_crc;
    uint32_t crc;
    bool is_wanted_whole; /* All of it will be read, so memory may be spent on speed. */
};

#endif
