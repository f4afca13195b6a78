#include "formats/arrays/schema/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/words.h"

uint64_t shape_elements(const struct shape *shape)
{
    uint64_t elements = 1;
    bool overflows = false;
    for (size_t i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == 0)
            return 0;
        overflows |= __builtin_mul_overflow(elements, shape->dims[i], &elements);
    }
    return overflows ? UINT64_MAX : elements;
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

static bool fits_from(const struct shape *shape, size_t i, const struct shape *expected, size_t j)
{
    const bool has_size = i < shape->rank;
    const bool has_expected = j < expected->rank;
    if (has_size && has_expected &&
        (expected->dims[j] == ANY_SIZE || expected->dims[j] == shape->dims[i]) &&
        fits_from(shape, i + 1, expected, j + 1))
        return true;
    if (has_size && shape->dims[i] == 1)
        return fits_from(shape, i + 1, expected, j);
    if (has_expected && expected->dims[j] == 1)
        return fits_from(shape, i, expected, j + 1);
    return !has_size && !has_expected;
}

bool shape_fits(const struct shape *shape, const struct shape *expected)
{
    return fits_from(shape, 0, expected, 0);
}

bool shape_parse(const char *text, struct shape *shape)
{
    *shape = (struct shape){0};
    if (is_one_of(text, WORDS("scalar", "()", "")))
        return true;
    for (const char *at = text; shape->rank < MAX_RANK; at++) {
        char size[24];
        const size_t length = strcspn(at, "xX,");
        snprintf(size, sizeof size, "%.*s", (int)min_u64(length, sizeof size - 1), at);
        uint64_t *dim = &shape->dims[shape->rank++];
        *dim = ANY_SIZE;
        if (strcmp(size, "*") != 0 && (!parse_count(size, dim) || *dim == 0))
            return false;
        at += length;
        if (!*at)
            return true;
    }
    return false;
}

struct shape_text shape_text(const struct shape *shape)
{
    struct shape_text out = {"scalar"};
    char *at = out.text;
    for (size_t i = 0; i < shape->rank; i++) {
        const char *separator = i ? "x" : "";
        at += shape->dims[i] == ANY_SIZE ? sprintf(at, "%s*", separator)
                                         : sprintf(at, "%s%" PRIu64, separator, shape->dims[i]);
    }
    return out;
}

struct shape_text shape_index_text(const struct shape *shape, uint64_t element)
{
    uint64_t index[MAX_RANK];
    for (size_t i = shape->rank; i-- > 0;) {
        index[i] = element % shape->dims[i];
        element /= shape->dims[i];
    }
    struct shape_text out = {""};
    char *at = out.text;
    for (size_t i = 0; i < shape->rank; i++)
        at += sprintf(at, "%s%" PRIu64 "%s", i ? ", " : "[", index[i],
                      i + 1 == shape->rank ? "]" : "");
    return out;
}

struct geometry shape_geometry(const struct shape *shape)
{
    const uint64_t *dims = shape->dims;
    if (shape_elements(shape) == 0 || (shape->rank != 2 && shape->rank != 3))
        return (struct geometry){0};
    struct geometry geometry = {.is_picture = true, .height = dims[0], .width = dims[1]};
    geometry.channels = shape->rank == 2 ? 1 : dims[2];
    if (shape->rank == 2)
        return geometry;
    /* If either end could be the channels, prefer the end that is 1 or 3. */
    const bool first_is_likelier = (dims[0] == 1 || dims[0] == 3) && dims[2] != 1 && dims[2] != 3;
    if (dims[2] <= MAX_CHANNELS && !first_is_likelier)
        return geometry;
    return (struct geometry){.is_picture = dims[0] <= MAX_CHANNELS,
                             .channels_first = true,
                             .height = dims[1],
                             .width = dims[2],
                             .channels = dims[0]};
}
