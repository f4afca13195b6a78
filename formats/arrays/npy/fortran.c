/* Reads rows of an array in Fortran order, whose file holds a column for each element of a row. */
#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "formats/arrays/npy/array.h"
#include "kernels/numeric/transpose.h"

#define WINDOW_SIZE (512 * KIB)
/* Reading through a gap of this size costs about as much as another system call. */
#define MAX_READ_GAP (4 * KIB)

enum {
    CACHE_LINE = 64,
};

/* Takes the number of an element of a row in one order, and returns its number in the other. */
static size_t reorder_element(const struct shape *shape, size_t element, bool is_fortran)
{
    size_t other = 0;
    for (size_t i = 1; i < shape->rank; i++) {
        const uint64_t length = shape->dims[is_fortran ? i : shape->rank - i];
        other = other * length + element % length;
        element /= length;
    }
    return other;
}

static bool read_column(const struct array *array, size_t column, uint64_t first, size_t size,
                        uint8_t *out)
{
    const uint64_t offset = (column * array->rows + first) * array->item_size;
    return read_at(array->fd, out, size, array->file_start + array->data_start + offset) == size;
}

/* Reads as many neighbouring columns at a time as fit in the window. */
static bool read_short_columns(const struct array *array, uint64_t first, size_t count,
                               uint8_t *window, uint8_t *out)
{
    const size_t item = array->item_size;
    const size_t columns = array->row_size / item;
    const size_t stride = array->rows * item;
    for (size_t column = 0; column < columns; column += WINDOW_SIZE / stride) {
        const size_t width = min_u64(WINDOW_SIZE / stride, columns - column);
        if (!read_column(array, column, first, (width - 1) * stride + count * item, window))
            return false;
        if (array->shape.rank == 2)
            transpose_items(out + column * item, array->row_size, window, stride, count, width,
                            item);
        for (size_t i = 0; array->shape.rank > 2 && i < width; i++)
            copy_strided(out + reorder_element(&array->shape, column + i, true) * item,
                         array->row_size, window + i * stride, item, count, item);
    }
    return true;
}

/* Reads the columns that fill one cache line of each row, so that each line is written once. */
static bool read_long_columns(const struct array *array, uint64_t first, size_t count,
                              uint8_t *window, uint8_t *out)
{
    const size_t item = array->item_size;
    const size_t columns = array->row_size / item;
    const size_t at_once = min_u64(max_u64(CACHE_LINE / item, 1), columns);
    const size_t most_rows = max_u64(WINDOW_SIZE / (at_once * item), 1);
    for (size_t row = 0; row < count; row += most_rows) {
        const size_t height = min_u64(most_rows, count - row);
        /* The gap keeps the columns from competing for the same places in the cache. */
        const size_t stride = height * item + CACHE_LINE;
        for (size_t place = 0; place < columns; place += at_once) {
            const size_t width = min_u64(at_once, columns - place);
            for (size_t i = 0; i < width; i++) {
                if (!read_column(array, reorder_element(&array->shape, place + i, false),
                                 first + row, height * item, window + i * stride))
                    return false;
            }
            transpose_items(out + row * array->row_size + place * item, array->row_size, window,
                            stride, height, width, item);
        }
    }
    return true;
}

bool array_read_transposed(const struct array *array, uint64_t first, size_t count, uint8_t *out)
{
    uint8_t *window =
        malloc(max_u64(WINDOW_SIZE, array->item_size) + (size_t)CACHE_LINE * CACHE_LINE);
    const bool is_short = array->rows * array->item_size <= MAX_READ_GAP;
    const bool is_read = window && (is_short ? read_short_columns
                                             : read_long_columns)(array, first, count, window, out);
    const int cause = errno;
    free(window);
    errno = cause;
    return is_read;
}
