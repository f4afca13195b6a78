/* A run of borrowed bytes. A parser takes bytes from a span by moving its start. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include "base/bytes.h"

struct span {
    const uint8_t *at, *end;
};

static inline struct span span_of(const void *bytes, size_t size)
{
    return (struct span){bytes, (const uint8_t *)bytes + size};
}

static inline struct span span_of_text(const char *text)
{
    return span_of(text, strlen(text));
}

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

/* Passes over `size` bytes, or over all that are left. Returns how many that is. */
static inline size_t span_skip(struct span *span, uint64_t size)
{
    size = min_u64(size, span_size(*span));
    span->at += size;
    return size;
}

/* Returns 0 past the end. */
static inline uint8_t span_byte(struct span span, size_t index)
{
    return index < span_size(span) ? span.at[index] : 0;
}

static ALWAYS_INLINE bool span_starts(struct span span, const char *prefix)
{
    return span_size(span) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

static ALWAYS_INLINE bool span_is(struct span span, const char *text)
{
    return span_size(span) == strlen(text) && span_starts(span, text);
}

static inline bool spans_are_equal(struct span a, struct span b)
{
    return span_size(a) == span_size(b) && memcmp(a.at, b.at, span_size(a)) == 0;
}

/* Leaves out the white space and control characters at both ends. */
static inline struct span span_trimmed(struct span span)
{
    while (span.at < span.end && *span.at <= ' ')
        span.at++;
    while (span.at < span.end && span.end[-1] <= ' ')
        span.end--;
    return span;
}

/* Passes over the prefix, if it is there. */
static ALWAYS_INLINE bool span_take(struct span *span, const char *prefix)
{
    const bool is_there = span_starts(*span, prefix);
    span->at += is_there ? strlen(prefix) : 0;
    return is_there;
}

#endif
