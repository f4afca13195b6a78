/* Workers build the chains. The writer joins them across batches and puts them into blocks. */
#include "formats/chess/stockfish/block.h"

#include "kernels/chess/chain_builder.h"

/* The header that comes before each chain. */
struct chain_head {
    uint32_t size;
    bool may_be_cut; /* The chain is the first or last of its chunk, so it may go on in another. */
};

struct binpack_writer {
    struct writer base;
    struct sink *sink;
    bool is_begun;
    struct chain_builder open;
    struct buffer payload;
};

void binpack_encode(const struct compute *compute, const void *opaque, size_t count,
                    struct buffer *out)
{
    (void)compute;
    const struct chess_sample *samples = opaque;
    struct chain_builder builder = {0};
    for (size_t first = 0, end; first < count; first = end) {
        chain_builder_begin(&builder, &samples[first]);
        for (end = first + 1; end < count && chain_builder_extend(&builder, &samples[end]);)
            end++;
        const struct chain_head head = {(uint32_t)builder.bytes.size, first == 0 || end == count};
        buffer_append(out, &head, sizeof head);
        buffer_append(out, builder.bytes.data, builder.bytes.size);
    }
    out->failed |= builder.bytes.failed;
    buffer_free(&builder.bytes);
}

static bool write_block(struct binpack_writer *writer, struct error *err)
{
    struct sink *sink = writer->sink;
    const uint32_t size = (uint32_t)writer->payload.size;
    writer->payload.size = 0;
    return size == 0 || (sink->write(sink, BINPACK_MAGIC, BINPACK_MAGIC_SIZE, err) &&
                         sink->write(sink, &size, sizeof size, err) &&
                         sink->write(sink, writer->payload.data, size, err));
}

static bool add_whole_chain(struct binpack_writer *writer, const uint8_t *chain, size_t size,
                            struct error *err)
{
    buffer_append(&writer->payload, chain, size);
    if (writer->payload.failed || writer->open.bytes.failed)
        return fail_memory(err);
    return writer->payload.size < BINPACK_BLOCK_SIZE || write_block(writer, err);
}

static bool close_chain(struct binpack_writer *writer, struct error *err)
{
    const size_t size = writer->open.bytes.size;
    writer->open.bytes.size = 0;
    return add_whole_chain(writer, writer->open.bytes.data, size, err);
}

static bool add_entries(struct binpack_writer *writer, const uint8_t *stem, size_t size,
                        struct error *err)
{
    const struct chess_kernels *kernels = chess_kernels(SIMD_PORTABLE);
    struct chess_chain chain;
    kernels->begin(&chain, stem);
    do {
        if (chain_builder_extend(&writer->open, &chain.sample))
            continue;
        if (!close_chain(writer, err))
            return false;
        chain_builder_begin(&writer->open, &chain.sample);
    } while (chain.left > 0 && kernels->advance(&chain, stem, size) == CHESS_UNBROKEN);
    return chain.left == 0 || fail(err, "a chain that was just built cannot be read back");
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct binpack_writer *writer = (struct binpack_writer *)base;
    bool going = writer->is_begun || writer->sink->begin(writer->sink, name, true, err);
    writer->is_begun = true;
    struct chain_head head;
    for (size_t at = 0; going && at < packed->size; at += sizeof head + head.size) {
        memcpy(&head, packed->data + at, sizeof head);
        const uint8_t *chain = packed->data + at + sizeof head;
        going = head.may_be_cut
                    ? add_entries(writer, chain, head.size, err)
                    : close_chain(writer, err) && add_whole_chain(writer, chain, head.size, err);
    }
    return going;
}

static bool finish(struct writer *base, struct error *err)
{
    struct binpack_writer *writer = (struct binpack_writer *)base;
    return close_chain(writer, err) && write_block(writer, err);
}

static void close_writer(struct writer *base)
{
    struct binpack_writer *writer = (struct binpack_writer *)base;
    buffer_free(&writer->open.bytes);
    buffer_free(&writer->payload);
    free(writer);
}

struct writer *binpack_open_writer(struct sink *sink)
{
    struct binpack_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct binpack_writer){.base = {add, finish, close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
