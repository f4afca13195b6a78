/* Walks through the Huffman data of one scan of a JPEG. */
#ifndef FORMATS_CODECS_JPEG_SCAN_H
#define FORMATS_CODECS_JPEG_SCAN_H

#include "base/span.h"
#include "formats/codecs/jpeg_blocks.h"

enum {
    MAX_UNIT_BLOCKS = 10,
    MAX_SCAN_CHANNELS = 3,
    SCAN_PADDING = MAX_UNIT_BLOCKS * MAX_BLOCK_BYTES,
};

enum scan_kind {
    SCAN_SEQUENTIAL,
    SCAN_DC,
    SCAN_DC_REFINEMENT,
    SCAN_AC,
    SCAN_AC_REFINEMENT,
};

/* One block of a unit. A unit, the standard's MCU, holds a few blocks of each channel of a scan. */
struct unit_block {
    const struct huffman_table *dc_table, *ac_table;
    const uint16_t *skips; /* The widest entries of the AC table's skip_table. */
    unsigned skip_shift;   /* 64 minus their width. */
    unsigned channel;      /* Channel 0 is the brightness. */
    size_t dc_offset;      /* Where its term lies in `dc_terms`, counted from the unit's first. */
};

struct scan {
    enum scan_kind kind;
    struct band band;
    size_t columns, rows;    /* In units. */
    size_t restart_interval; /* In units, or 0. */
    struct unit_block blocks[MAX_UNIT_BLOCKS];
    size_t block_count;

    int16_t *dc_terms;         /* The scan stores those of channel 0 here. */
    size_t dc_across, dc_down; /* The distances in `dc_terms` from one unit to the next. */
    uint64_t *nonzero;         /* For an AC scan, a bit for each coefficient of each block. */
};

/* Returns true if the data hold exactly the scan's blocks and restart markers, and then moves
 * `data` to the marker that follows. `room` needs the size of `data` plus SCAN_PADDING. */
bool walk_scan(const struct scan *scan, struct span *data, uint8_t *room);

#endif
