/* Tells whether a table's numbers are pixels, and where the label of such a table is. */
#ifndef FORMATS_ARRAYS_CSV_PIXELS_H
#define FORMATS_ARRAYS_CSV_PIXELS_H

#include "formats/arrays/csv/columns.h"

enum {
    SMALLEST_PICTURE = 64, /* Where the columns' names do not say that it is one. */
};

/* Such as pixel12, px_3_4 or 28x28. */
bool is_pixel_name(const char *name);
/* The side of a square of this many pixels, or 0. */
size_t square_side(size_t count);

/* Leaves only the features that are named like pixels, if those are most. Returns whether so. */
bool keep_named_pixels(struct columns *columns);
/* Whether this many unnamed columns are likely to be a picture. */
bool is_picture_size(size_t count, const struct array_options *options);
/* Whether most rows hold whole numbers from 0 to 255, in the list or else in the features. */
bool holds_pixels(const struct columns *columns, const struct csv_preview *preview);
/* How many numbers most cells of a column hold, or 0 if they do not agree. */
size_t usual_list_size(const struct csv_preview *preview, size_t column);
/* The first or the last feature of a wide table without names; or NO_COLUMN. */
size_t find_unnamed_label(const struct columns *columns, const struct csv_preview *preview,
                          const struct array_options *options);

#endif
