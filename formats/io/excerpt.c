#include "formats/io/excerpt.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

#define COPY_SIZE (256 * KIB)

struct excerpt excerpt_begin(const struct stream *stream, uint64_t start)
{
    const struct source *source = &stream->source;
    const bool is_deflated = stream->members
                                 ? members_codec(stream->members) == &gzip_codec && source->seekable
                                 : source->place.packing == PACKING_DEFLATE;
    if (!is_deflated || !(source->place.path || source->place.is_part))
        return (struct excerpt){0};
    return (struct excerpt){.exists = true,
                            .place = source->place,
                            .is_gzip = stream->members != NULL,
                            .cancelled = source->cancelled,
                            .start = start};
}

void excerpt_extend(struct excerpt *excerpt, uint64_t size, uint32_t crc)
{
    excerpt->crc = (uint32_t)crc32_combine(excerpt->crc, crc, (z_off_t)size);
    excerpt->size += size;
}

static bool send_from(struct stream *stream, const struct excerpt *excerpt, const char *name,
                      uint8_t *bytes, byte_sink *sink, void *context, struct error *err)
{
    if (excerpt->is_gzip)
        stream_decompress(stream, &gzip_codec);
    stream_peek(stream, excerpt->start);
    stream_skip(stream, min_u64(excerpt->start, stream->ahead.size));
    uint64_t left = excerpt->size;
    uint32_t crc = 0;
    for (size_t size; (size = min_u64(left, COPY_SIZE)) && stream_read(stream, bytes, size) == size;
         left -= size) {
        crc = libdeflate_crc32(crc, bytes, size);
        if (!sink(context, bytes, size, err))
            return false;
    }
    if (left == 0 && crc == excerpt->crc)
        return true;
    errno = stream->source.error;
    return errno && errno != ENODATA && errno != EBADMSG
               ? fail_errno(err, "%s: cannot read", name)
               : fail(err, "%s: it changed while it was being read", name);
}

bool excerpt_send(const struct excerpt *excerpt, const char *name, byte_sink *sink, void *context,
                  struct error *err)
{
    if (excerpt->size == 0)
        return true;
    uint8_t *bytes = malloc(min_u64(excerpt->size, COPY_SIZE));
    struct stream *stream = bytes ? stream_open(&excerpt->place, excerpt->cancelled) : NULL;
    const bool is_sent = stream  ? send_from(stream, excerpt, name, bytes, sink, context, err)
                         : bytes ? fail_errno(err, "%s: cannot open", name)
                                 : fail_memory(err);
    stream_close(stream);
    free(bytes);
    return is_sent;
}

struct excerpt original_of(const struct stream *stream)
{
    const struct source *source = &stream->source;
    struct excerpt original = excerpt_begin(stream, 0);
    const struct window *gzip = original.is_gzip ? members_sole_gzip(stream->members) : NULL;
    if (gzip)
        original.crc = gzip->crc;
    else if (!original.exists || original.is_gzip ||
             !checked_part_is_sound_deflate(source->part, &original.crc))
        return (struct excerpt){0};
    original.is_gzip = original.place.has_crc = false;
    original.place.packing = PACKING_NONE;
    original.size = original.place.size = source_stored_position(source);
    return original;
}

struct span original_in_memory(const struct stream *stream)
{
    const struct window *gzip = stream->members ? members_sole_gzip(stream->members) : NULL;
    return gzip && gzip->bytes.size == stream->source.position
               ? span_of(gzip->bytes.data, gzip->bytes.size)
               : span_of("", 0);
}
