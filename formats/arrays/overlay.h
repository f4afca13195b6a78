/* Makes what `show` and the HTML page draw over a record's image: its objects and its mask. */
#ifndef FORMATS_ARRAYS_OVERLAY_H
#define FORMATS_ARRAYS_OVERLAY_H

#include "formats/arrays/table.h"
#include "formats/codecs/drawing.h"

/* The record must have been checked. `upright` is its image once `orientation` has turned it. A
 * lack of memory sets `failed` in one of the overlay's buffers. */
void make_overlay(const struct table *table, size_t index, const struct picture *upright,
                  int orientation, struct overlay *overlay);
/* Lists the first objects, and those with findings. */
json_t *objects_to_values(const struct object_list *list);

#endif
