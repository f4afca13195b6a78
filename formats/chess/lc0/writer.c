#include <inttypes.h>
#include <zlib.h>

#include "base/text.h"
#include "formats/chess/lc0/pieces.h"
#include "formats/common/tar_writer.h"

struct chunk_writer {
    struct writer base;
    struct sink *sink;
    struct tar_writer *tar;
    uint64_t chunks;
    struct lc0_piece last;
    struct buffer last_name, chunk_name;

    /* These describe the gzip member that fragments go into. */
    bool is_in_member;
    uint32_t crc, plain_size;
};

static bool put(struct chunk_writer *writer, const void *bytes, size_t size, struct error *err)
{
    return writer->tar ? tar_writer_add(writer->tar, bytes, size, err)
                       : writer->sink->write(writer->sink, bytes, size, err);
}

static bool end_member(struct chunk_writer *writer, struct error *err)
{
    static const uint8_t empty_last_block[] = {3, 0};
    const uint32_t trailer[] = {writer->crc, writer->plain_size};
    const bool was_in_member = writer->is_in_member;
    writer->is_in_member = false;
    writer->crc = writer->plain_size = 0;
    return !was_in_member || (put(writer, empty_last_block, sizeof empty_last_block, err) &&
                              put(writer, trailer, sizeof trailer, err));
}

static bool add_fragment(struct chunk_writer *writer, const struct lc0_piece *piece,
                         struct error *err)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    const bool was_in_member = writer->is_in_member;
    writer->is_in_member = true;
    writer->crc = (uint32_t)crc32_combine(writer->crc, piece->crc, (z_off_t)piece->plain_size);
    writer->plain_size += (uint32_t)piece->plain_size;
    return was_in_member || put(writer, header, sizeof header, err);
}

static const char *name_chunk(struct chunk_writer *writer, const struct lc0_piece *piece,
                              const char *input)
{
    struct buffer *name = &writer->chunk_name;
    name->size = 0;
    if (piece->is_from_shards && !piece->is_shuffled)
        buffer_printf(name, "%s/", input);
    if (piece->is_from_shards || piece->is_shuffled || strcmp(input, "-") == 0)
        buffer_printf(name, "training.%" PRIu64 ".gz", writer->chunks);
    else
        buffer_printf(name, "%s%s", input, text_ends_with(input, ".gz") ? "" : ".gz");
    return buffer_text(name);
}

static bool begin_chunk(struct chunk_writer *writer, const struct lc0_piece *piece,
                        const char *input, struct error *err)
{
    struct sink *sink = writer->sink;
    const struct lc0_dialect before = writer->last.dialect;
    if (!end_member(writer, err))
        return false;
    if (piece->container == LC0_ONE_FILE && writer->chunks == 0)
        return sink->begin(sink, input, false, err);
    if (piece->container == LC0_ONE_FILE)
        return memcmp(&before, &piece->dialect, sizeof before) == 0 ||
               fail(err,
                    "%s has V%u records of input format %u, and those before are V%u of input "
                    "format %u; one chunk cannot hold both, so write a folder or a .tar",
                    input, piece->dialect.version, piece->dialect.input_format, before.version,
                    before.input_format);

    const char *name = name_chunk(writer, piece, input);
    if (piece->container == LC0_TAR && !writer->tar)
        writer->tar = tar_writer_open(sink, sink->name);
    if (writer->chunk_name.failed || (piece->container == LC0_TAR && !writer->tar))
        return fail_memory(err);
    return writer->tar ? tar_writer_begin(writer->tar, name, err)
                       : sink->begin(sink, name, false, err);
}

static bool continues_chunk(struct chunk_writer *writer, const struct lc0_piece *piece,
                            const char *input)
{
    const struct lc0_piece *last = &writer->last;
    return writer->is_in_member && piece->is_fragment &&
           strcmp(input, buffer_text(&writer->last_name)) == 0 &&
           memcmp(&last->dialect, &piece->dialect, sizeof last->dialect) == 0 &&
           (piece->is_from_shards || piece->is_shuffled ? piece->place == last->place
                                                        : piece->place > last->place);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct chunk_writer *writer = (struct chunk_writer *)base;
    struct lc0_piece piece;
    for (size_t at = 0; at < packed->size; at += sizeof piece + piece.size) {
        memcpy(&piece, packed->data + at, sizeof piece);
        const bool is_new = !continues_chunk(writer, &piece, name);
        if ((is_new && !begin_chunk(writer, &piece, name, err)) ||
            (piece.is_fragment && !add_fragment(writer, &piece, err)) ||
            !put(writer, packed->data + at + sizeof piece, piece.size, err))
            return false;
        writer->chunks += is_new;
        writer->last = piece;
        writer->last_name.size = 0;
        buffer_print(&writer->last_name, name);
    }
    return !writer->last_name.failed || fail_memory(err);
}

static bool finish(struct writer *base, struct error *err)
{
    struct chunk_writer *writer = (struct chunk_writer *)base;
    return end_member(writer, err) && (!writer->tar || tar_writer_finish(writer->tar, err));
}

static void close_writer(struct writer *base)
{
    struct chunk_writer *writer = (struct chunk_writer *)base;
    tar_writer_close(writer->tar);
    buffer_free(&writer->last_name);
    buffer_free(&writer->chunk_name);
    free(writer);
}

struct writer *lc0_writer_open(struct sink *sink)
{
    struct chunk_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct chunk_writer){.base = {add, finish, close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
