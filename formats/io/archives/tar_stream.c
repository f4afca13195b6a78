#include "formats/io/archives/tar_stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/span.h"

struct tar_stream {
    struct stream *stream;
    struct tar_parser *parser;
    size_t max_entry_size;
    struct buffer expanded; /* The contents of a sparse file. */
};

static size_t read_stream(void *stream, uint8_t *bytes, size_t size)
{
    return stream_read(stream, bytes, size);
}

struct tar_stream *tar_stream_open(struct stream *stream, size_t max_entry_size)
{
    struct tar_stream *tar = malloc(sizeof *tar);
    if (!tar)
        return NULL;
    *tar = (struct tar_stream){.stream = stream, .max_entry_size = max_entry_size};
    tar->parser = tar_parser_open(read_stream, stream);
    if (!tar->parser) {
        free(tar);
        return NULL;
    }
    tar_stream_follow(tar);
    return tar;
}

void tar_stream_follow(struct tar_stream *tar)
{
    tar_parser_move(tar->parser, tar->stream->offset);
}

void tar_stream_close(struct tar_stream *tar)
{
    if (!tar)
        return;
    tar_parser_close(tar->parser);
    buffer_free(&tar->expanded);
    free(tar);
}

static uint64_t pass_over(struct tar_stream *tar, uint64_t size)
{
    uint8_t bytes[32 * KIB];
    uint64_t done = 0;
    while (done < size && !tar->stream->is_at_break)
        done += stream_read(tar->stream, bytes, min_u64(size - done, sizeof bytes));
    return done;
}

static const uint8_t *expand_sparse(struct tar_stream *tar, const uint8_t *stored,
                                    size_t whole_size)
{
    uint8_t *whole = buffer_reuse(&tar->expanded, whole_size);
    if (!whole)
        return NULL;
    memset(whole, 0, whole_size);
    for (uint64_t offset, size; tar_parser_next_extent(tar->parser, &offset, &size); stored += size)
        memcpy(whole + offset, stored, size);
    return whole;
}

static enum tar_step read_entry(struct tar_stream *tar, const struct tar_header *header,
                                struct tar_entry *entry, struct damage *damage)
{
    const size_t header_size = header->blocks->size;
    const uint64_t size =
        max_u64(header->size, header->padded_size - min_u64(header->padded_size, TAR_BLOCK));
    if (size > tar->max_entry_size) {
        damage_set(damage, RULE_TOO_LARGE, header->padded_size,
                   "it has %" PRIu64 " bytes, and the limit is %zu", size, tar->max_entry_size);
        damage->offset = header->offset;
    }
    *entry =
        (struct tar_entry){.name = header->name, .kind = header->kind, .offset = header->offset};
    const uint64_t present = damage->records
                                 ? pass_over(tar, header->padded_size)
                                 : stream_append(tar->stream, header->blocks, header->padded_size);
    if (header->blocks->failed)
        return TAR_FAILED;
    if (present <
        (header->is_sparse ? header->padded_size : min_u64(header->size, header->padded_size))) {
        describe_cut_entry(damage, header, present);
        return TAR_END;
    }
    if (damage->records)
        return TAR_ENTRY;

    /* Truncated padding loses no data. Reading the next header reports it. */
    const size_t missing = header->padded_size - present;
    uint8_t *padding = buffer_extend(header->blocks, missing);
    if (!padding)
        return TAR_FAILED;
    memset(padding, 0, missing);
    entry->raw = header->blocks->data;
    entry->raw_size = header->blocks->size;
    entry->size = header->size;
    entry->data = entry->raw + header_size;
    if (header->is_sparse)
        entry->data = expand_sparse(tar, entry->data, entry->size);
    return entry->data ? TAR_ENTRY : TAR_FAILED;
}

/* Counts the rest of the stream as lost. Damage to the stream is reported in preference to damage
 * to the tar, because it is the likely cause. */
static void finish(struct tar_stream *tar, struct damage *damage)
{
    if (!damage->records)
        *damage = (struct damage){.offset = NO_OFFSET};
    damage->lost_bytes += pass_over(tar, UINT64_MAX);
    damage->stored_bytes = (double)damage->lost_bytes * stream_stored_ratio(tar->stream);
    struct damage met;
    if (!stream_take_damage(tar->stream, &met))
        return;
    stream_abandon(tar->stream, &met);
    damage_add(&met, damage);
    met.offset = min_u64(met.offset, damage->offset);
    *damage = met;
}

enum tar_step tar_stream_next(struct tar_stream *tar, struct tar_entry *entry,
                              struct damage *damage, struct error *err)
{
    struct tar_header header;
    *entry = (struct tar_entry){0};
    enum tar_step step = tar_parser_next(tar->parser, &header, damage);
    if (step == TAR_ENTRY)
        step = read_entry(tar, &header, entry, damage);
    if (step == TAR_ENTRY && damage->records)
        damage->stored_bytes *= stream_stored_ratio(tar->stream);
    if (step == TAR_END)
        finish(tar, damage);
    errno = step == TAR_FAILED ? ENOMEM : tar->stream->source.error;
    if (!is_process_failure(errno))
        return step;
    error_set_errno(err, "cannot read");
    return TAR_FAILED;
}

static size_t read_memory(void *context, uint8_t *bytes, size_t size)
{
    struct span *memory = context;
    memcpy(bytes, memory->at, min_u64(size, span_size(*memory)));
    return span_skip(memory, size);
}

bool tar_names_in(const uint8_t *head, size_t size, struct buffer *names)
{
    if (!starts_tar(head, size))
        return true;
    struct span memory = span_of(head, size);
    struct tar_parser *parser = tar_parser_open(read_memory, &memory);
    struct tar_header header;
    struct damage damage;
    enum tar_step step = TAR_FAILED;
    while (parser && (step = tar_parser_next(parser, &header, &damage)) == TAR_ENTRY) {
        if (header.kind == MEMBER_FILE)
            strings_add(names, header.name);
        span_skip(&memory, header.padded_size);
    }
    tar_parser_close(parser);
    return step == TAR_END && !names->failed;
}
