/* Bytes that a parser has yet to take. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include "base/bytes.h"

struct span {
    const uint8_t *at, *end;
};

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

#endif
