#include "formats/fixed_reader.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/detect.h"

struct fixed_reader {
    struct reader base;
    struct stream *stream;
    uint64_t next_record;
    uint64_t stored_claimed;
};

static size_t whole_records_size(const struct reader *reader, size_t size)
{
    return size - size % reader->format->record_size;
}

static void frame(const struct reader *reader, struct batch *batch, size_t size)
{
    batch->count = size / reader->format->record_size;
    batch->torn_size = size % reader->format->record_size;
}

static void describe_torn_tail(const struct reader *reader, struct batch *batch)
{
    damage_set(&batch->damage, RULE_TRUNCATED, batch->torn_size,
               "the data ends %zu byte%s into a record of %zu", batch->torn_size,
               plural(batch->torn_size), reader->format->record_size);
    batch->damage.offset = batch->offset + batch->count * reader->format->record_size;
}

static void number_records(struct fixed_reader *reader, struct batch *batch)
{
    batch->first_record = reader->next_record;
    reader->next_record += batch->count + batch->damage.records;
}

static bool claim_range(struct reader *base, struct batch *batch, struct error *err)
{
    (void)err;
    struct fixed_reader *reader = (struct fixed_reader *)base;
    const uint64_t left = reader->stream->source.size - reader->stored_claimed;
    batch->offset = reader->stored_claimed;
    batch->stored_bytes = min_u64(left, whole_records_size(base, batch->wanted_size));
    batch->last = batch->stored_bytes == left;
    frame(base, batch, batch->stored_bytes);
    if (batch->torn_size)
        describe_torn_tail(base, batch);
    reader->stored_claimed += batch->stored_bytes;
    number_records(reader, batch);
    return true;
}

static bool fetch_range(struct reader *base, struct batch *batch, struct error *err)
{
    const struct source *source = &((struct fixed_reader *)base)->stream->source;
    size_t size =
        read_at(source->fd, batch->bytes, batch->stored_bytes, source->start + batch->offset);
    if (size == batch->stored_bytes)
        return true;
    if (is_our_failure(errno))
        return fail_errno(err, "cannot read");
    size = whole_records_size(base, size);
    frame(base, batch, size);
    describe_read_failure(&batch->damage, errno, batch->stored_bytes - size);
    batch->damage.offset = batch->offset + size;
    return true;
}

/* Compressors cut members wherever they like, so the bytes after a lost one start in mid-record. */
static void skip_to_next_record(struct fixed_reader *reader, struct damage *damage)
{
    struct stream *stream = reader->stream;
    const size_t size = reader->base.format->record_size;
    stream_peek(stream, FIRST_LOOK);
    if (stream->before.damage.records)
        return;
    const size_t likely = (size - (stream->offset - damage->offset) % size) % size;
    const size_t skip = find_first_record(reader->base.format, &stream->ahead, likely);
    stream_skip(stream, skip);
    damage->lost_bytes += skip;
}

static bool claim_from_stream(struct reader *base, struct batch *batch, struct error *err)
{
    struct fixed_reader *reader = (struct fixed_reader *)base;
    struct stream *stream = reader->stream;
    const size_t wanted = whole_records_size(base, batch->wanted_size);
    batch->offset = stream->offset;
    size_t size = stream_read(stream, batch->bytes, wanted);
    errno = stream->source.error;
    if (is_our_failure(errno))
        return fail_errno(err, "cannot read");
    frame(base, batch, size);

    struct damage *damage = &batch->damage;
    if (size < wanted && stream_take_damage(stream, damage)) {
        damage->offset -= batch->torn_size;
        damage->lost_bytes += batch->torn_size;
        skip_to_next_record(reader, damage);
    } else if (size < wanted) {
        batch->last = true;
        if (batch->torn_size) {
            describe_torn_tail(base, batch);
            damage->stored_bytes *=
                (double)source_stored_position(&stream->source) / (double)stream->offset;
        }
    }
    batch->stored_bytes = source_stored_position(&stream->source) - reader->stored_claimed;
    reader->stored_claimed += batch->stored_bytes;
    number_records(reader, batch);
    return true;
}

static bool fetch_nothing(struct reader *reader, struct batch *batch, struct error *err)
{
    (void)reader, (void)batch, (void)err;
    return true;
}

static void close_reader(struct reader *base)
{
    stream_close(((struct fixed_reader *)base)->stream);
    free(base);
}

struct reader *fixed_reader_open(struct stream *stream, const struct format *format)
{
    struct fixed_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    const bool plain = stream_is_plain_file(stream);
    reader->stream = stream;
    reader->base = (struct reader){
        .format = format,
        .fields = format->fields,

        .claim = plain ? claim_range : claim_from_stream,
        .fetch = plain ? fetch_range : fetch_nothing,
        .close = close_reader,
    };
    return &reader->base;
}
