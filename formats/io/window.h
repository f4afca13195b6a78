/* The stored bytes of a source that a decompressor is working through. This is not the stream's
 * read-ahead buffer, which lies after the decompressor and is in use at the same time. A window
 * also keeps bytes that were already used, and counts trailing zeros, which no format needs. */
#ifndef FORMATS_IO_WINDOW_H
#define FORMATS_IO_WINDOW_H

#include "base/buffer.h"
#include "formats/io/source.h"

#define MAX_RETAINED (8 * MIB)

struct window {
    struct source *source;
    struct buffer bytes;
    size_t used;
    bool keeps_crc;
    uint32_t crc; /* If `keeps_crc` is set, this is the CRC-32 of the bytes that have been read. */
    uint64_t final_zeros; /* How many zeros end the bytes that have been read. */
    /* While this is set, used bytes from `retained_from` on are kept, so that the search for the
     * next member can start inside a broken one. It is cleared beyond MAX_RETAINED. */
    bool retaining;
    size_t retained_from;
};

/* `head` is what was already read from the source. Returns false without memory. */
bool window_open(struct window *window, struct source *source, const uint8_t *head, size_t size,
                 bool keeps_crc);

/* Returns false if there are no more bytes. A lack of memory ends the source with ENOMEM. */
bool window_refill(struct window *window);
/* Refills until `count` bytes are unused, if the source has them. */
bool window_has(struct window *window, size_t count);

static inline size_t window_unused(const struct window *window)
{
    return window->bytes.size - window->used;
}

static inline const uint8_t *window_next(const struct window *window)
{
    return window->bytes.data + window->used;
}

/* Returns the offset of the next byte in the source. */
static inline uint64_t window_position(const struct window *window)
{
    return window->source->position - window_unused(window);
}

#endif
