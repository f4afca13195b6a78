#ifndef KERNELS_GO_ENTRIES_H
#define KERNELS_GO_ENTRIES_H

#include "kernels/go/board.h"

static inline float go_float_at(const uint8_t *floats, int index)
{
    float value;
    memcpy(&value, floats + (size_t)index * sizeof value, sizeof value);
    return value;
}

/* Sets `found` to the first `index` below `count` at which `test` is nonzero, or to GO_NO_POINT.
 * Usually there is none, which the first loop shows quickly: compilers vectorise it in lanes of
 * `type`. */
#define GO_FIND(found, type, index, count, test)                                                   \
    do {                                                                                           \
        type any = 0;                                                                              \
        for (int(index) = 0; (index) < (count); (index)++)                                         \
            any |= (type)(test);                                                                   \
        (found) = GO_NO_POINT;                                                                     \
        for (int(index) = 0; any && (found) == GO_NO_POINT; (index)++)                             \
            (found) = (type)(test) ? (index) : GO_NO_POINT;                                        \
    } while (0)

#endif
