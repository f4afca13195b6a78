#include "formats/io/window.h"

#include <errno.h>
#include <libdeflate.h>

#define READ_SIZE (128 * KIB)

static void note_new_bytes(struct window *window, const uint8_t *bytes, size_t size)
{
    size_t zeros = 0;
    while (zeros < size && bytes[size - 1 - zeros] == 0)
        zeros++;
    window->final_zeros = zeros + (zeros == size ? window->final_zeros : 0);
    if (window->keeps_crc && size > 0)
        window->crc = libdeflate_crc32(window->crc, bytes, size);
}

bool window_open(struct window *window, struct source *source, const uint8_t *head, size_t size,
                 bool keeps_crc)
{
    *window = (struct window){.source = source, .keeps_crc = keeps_crc};
    buffer_append(&window->bytes, head, size);
    note_new_bytes(window, head, size);
    return !window->bytes.failed;
}

bool window_refill(struct window *window)
{
    struct buffer *bytes = &window->bytes;
    if (window->source->ended)
        return false;
    window->retaining &= bytes->size - window->retained_from <= MAX_RETAINED;
    const size_t spent = window->retaining ? window->retained_from : window->used;
    if (spent > 0)
        memmove(bytes->data, bytes->data + spent, bytes->size - spent);
    bytes->size -= spent;
    window->used -= spent;
    window->retained_from = 0;

    uint8_t *room = buffer_reserve(bytes, READ_SIZE);
    if (!room) {
        source_fail(window->source, ENOMEM);
        return false;
    }
    const size_t count = source_read(window->source, room, READ_SIZE);
    bytes->size += count;
    note_new_bytes(window, room, count);
    return count > 0;
}

bool window_has(struct window *window, size_t count)
{
    while (window_unused(window) < count) {
        if (!window_refill(window))
            return false;
    }
    return true;
}
