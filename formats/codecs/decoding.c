#include "formats/codecs/decoding.h"

#include <stdio.h>

#include "base/files.h"
#include "base/text.h"

enum {
    MIN_READ = 256, /* Decoders ask for a few bytes at a time. */
};

void read_partial_file(const struct decoding *decoding, size_t at, size_t count)
{
    struct partial_file *file = decoding->partial;
    if (at >= decoding->size)
        return;
    size_t end = at + min_u64(count, decoding->size - at);
    if (at < file->loaded_start || at > file->loaded_end)
        file->loaded_start = file->loaded_end = at;
    if (end <= file->loaded_end)
        return;
    at = file->loaded_end;
    end = min_u64(max_u64(end, at + MIN_READ), decoding->size);
    const size_t done =
        file->failed ? 0 : read_at(file->fd, file->bytes + at, end - at, file->start + at);
    /* After a failure the decoder goes on with zeros, and its result is discarded. */
    memset(file->bytes + at + done, 0, end - at - done);
    file->failed |= at + done < end;
    file->loaded_end = end;
}

__attribute__((format(printf, 3, 0))) static void
append_finding(struct image *image, enum rule rule, const char *format, va_list args)
{
    for (size_t i = 0; i < image->finding_count; i++) {
        if (image->findings[i].rule == rule)
            return;
    }
    if (image->finding_count == MAX_IMAGE_FINDINGS)
        return;
    struct image_finding *finding = &image->findings[image->finding_count++];
    finding->rule = rule;
    vsnprintf(finding->message, sizeof finding->message, format, args);
    /* A library's message may quote bytes of the file. */
    for (char *at = finding->message; *at; at++) {
        if (*at < ' ' || *at > '~')
            *at = '?';
    }
}

void image_report(struct decoding *decoding, enum rule rule, const char *format, ...)
{
    if (decoding->has_stopped)
        return;
    va_list args;
    va_start(args, format);
    append_finding(decoding->image, rule, format, args);
    va_end(args);
}

void note_animation(struct decoding *decoding)
{
    image_report(decoding, RULE_IMAGE_ANIMATED,
                 "the %s has several frames, of which only the first is read",
                 decoding->image->kind);
}

bool stop_decoding(struct decoding *decoding, enum rule rule, const char *format, ...)
{
    if (decoding->has_stopped)
        return false;
    decoding->has_stopped = true;
    /* An image that is merely unsupported keeps the findings that it already has. */
    if (rule != RULE_UNREAD_DATA)
        decoding->image->finding_count = 0;
    va_list args;
    va_start(args, format);
    append_finding(decoding->image, rule, format, args);
    va_end(args);
    return false;
}

bool stop_as_truncated(struct decoding *decoding, const char *where)
{
    return stop_decoding(decoding, RULE_TRUNCATED, "the %s image ends after %s byte%s, %s",
                         decoding->image->kind, grouped(decoding->size).text,
                         plural(decoding->size), where);
}

bool stop_without_memory(struct decoding *decoding)
{
    decoding->has_stopped = decoding->lacks_memory = true;
    return false;
}

bool check_memory_request(struct decoding *decoding, uint64_t memory)
{
    const uint64_t always_granted = 64 * MIB, best_compression = 4096;
    if (memory <= always_granted || memory / best_compression <= decoding->size)
        return true;
    return stop_decoding(decoding, RULE_TOO_LARGE,
                         "the %s image has %s bytes, but asks for %s bytes of memory at once",
                         decoding->image->kind, grouped(decoding->size).text, grouped(memory).text);
}

bool wait_for_memory(struct decoding *decoding, uint64_t memory)
{
    return memory_hold_add(decoding->decoder->hold, memory) || stop_without_memory(decoding);
}

uint8_t *decoding_buffer(struct decoding *decoding, struct buffer *buffer, size_t size)
{
    if (size > buffer->size && !wait_for_memory(decoding, size - buffer->size))
        return NULL;
    uint8_t *room = buffer_reuse(buffer, size);
    if (!room)
        stop_without_memory(decoding);
    return room;
}
