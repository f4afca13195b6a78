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
    const char *path; /* Of the file on disk. NULL for standard input, or if it `is_spooled`. */
    bool is_spooled;
    int spool; /* A descriptor. */

    /* The rest is for a part of that file. */
    bool is_part;
    uint64_t start, stored_size;
    uint64_t size; /* Once unpacked. */
    enum packing packing;
    bool has_crc;
    uint32_t crc;
    bool is_wanted_whole; /* All of it will be read, so memory may be spent on speed. */
};

#endif
