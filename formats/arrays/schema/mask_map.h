/* What --mask-map says: which class each value or colour of a mask stands for. */
#ifndef FORMATS_ARRAYS_SCHEMA_MASK_MAP_H
#define FORMATS_ARRAYS_SCHEMA_MASK_MAP_H

#include "base/buffer.h"
#include "base/error.h"

#define GREY_COLOUR 0x010101U /* A grey value times this is its colour, as 0xRRGGBB. */

/* Starts as zeros. */
struct mask_map {
    struct buffer ranges;
    bool has_colours; /* Palettes are then applied, and every colour must be listed. */
};

static inline bool mask_map_is_given(const struct mask_map *map)
{
    return map->ranges.size > 0;
}

/* Takes a list such as "255=1", "1..127=0,128..255=1" or "#ff0000=1", or else the path of a file
 * that has one colour on each line. */
bool mask_map_add(struct mask_map *map, const char *text, struct error *err);
/* Returns the class, or -1. In a map without colours, an unlisted grey value stands for itself. */
int mask_map_find(const struct mask_map *map, uint32_t colour);

#endif
