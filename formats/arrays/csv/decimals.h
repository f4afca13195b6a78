/* Converts decimal text to the nearest double, with the fast_float library. That library is C++
 * headers only, and this is its C interface. */
#ifndef FORMATS_ARRAYS_CSV_DECIMALS_H
#define FORMATS_ARRAYS_CSV_DECIMALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns false unless all of the text is one number, such as -1.5e3 if `mark` is the point. A
 * number that is too large becomes an infinity. */
bool read_decimal(const char *text, char mark, double *number);

/* The same for a text that is not a string. This one also takes words such as nan. */
bool read_decimal_between(const char *start, const char *end, double *number);

/* The cells of a row. Each is a string. */
struct decimal_cells {
    const char *text;
    size_t size, capacity;  /* The cells take `size` bytes, and `capacity` may be read. */
    const uint32_t *starts; /* The offset of each column's cell. */
    char mark;
};

/* Reads the cells of `count` columns, and returns how many it has read. It stops at the first
 * that is not a number of a size below 2^53. If `numbers` is NULL, the cells are tested and not
 * converted. */
size_t read_decimals(const struct decimal_cells *cells, const size_t *columns, size_t count,
                     double *numbers);

#ifdef __cplusplus
}
#endif

#endif
