/* Workers build the chains, or copy those that need no change. The writer joins them across
 * batches and puts them into blocks. */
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

/* Makes the chains of some entries, for the writer. */
struct chain_encoder {
    struct chain_builder builder;
    struct buffer *out;
    bool has_written;
};

static void end_chain(struct chain_encoder *encoder, bool is_last)
{
    struct buffer *bytes = &encoder->builder.bytes;
    if (bytes->size == 0)
        return;
    const struct chain_head head = {(uint32_t)bytes->size, is_last || !encoder->has_written};
    buffer_append(encoder->out, &head, sizeof head);
    buffer_append(encoder->out, bytes->data, bytes->size);
    encoder->has_written = true;
}

/* Returns whether the entry starts a new chain. */
static bool encode_entry(struct chain_encoder *encoder, const struct chess_sample *sample)
{
    if (chain_builder_extend(&encoder->builder, sample))
        return false;
    end_chain(encoder, false);
    chain_builder_begin(&encoder->builder, sample);
    return true;
}

static void finish_encoding(struct chain_encoder *encoder)
{
    end_chain(encoder, true);
    encoder->out->failed |= encoder->builder.bytes.failed;
    buffer_free(&encoder->builder.bytes);
}

void binpack_encode(const struct compute *compute, const void *samples, size_t count,
                    struct buffer *out)
{
    (void)compute;
    struct chain_encoder encoder = {.out = out};
    for (size_t i = 0; i < count; i++)
        encode_entry(&encoder, (const struct chess_sample *)samples + i);
    finish_encoding(&encoder);
}

/* Tells whether the entries from `first` to `end` are all kept and have no fault, not even an
 * ignored one, and whether the next kept entry is sure not to continue them. */
static bool is_kept_as_it_is(const struct selection *selection, size_t first, size_t end)
{
    const struct block *block = selection->records.decoded;
    const struct chess_entry_result *results =
        BUFFER_ITEMS(&block->entry_results, struct chess_entry_result);
    if (end > selection->end)
        return false;
    fault_set faults = 0;
    for (size_t i = first; i < end; i++)
        faults |= results[i].faults | (selection->faults[i] & selection->dropped);
    size_t next = end;
    while (!faults && next < selection->end && !selection_keeps(selection, next))
        next++;
    return !faults && (next == selection->end ||
                       results[next].targets.ply != results[end - 1].targets.ply + 1);
}

/* The builder has just begun a chain with the entry `first`. If a stored chain starts there and
 * needs no change, the builder takes its bytes. Returns how many entries the builder then has. */
static size_t adopt_stored_chain(const struct selection *selection, size_t first,
                                 struct chain_builder *builder)
{
    const struct block *block = selection->records.decoded;
    const struct chain_place *chain = block_chain(block, block_chain_of(block, first));
    const uint8_t *stem = block->bytes.data + chain->start;
    const size_t count = 1 + (size_t)load_be16(stem + CHESS_STEM_COUNT);
    if (chain->first_entry != first || count == 1 || !chain->is_complete || builder->bytes.failed ||
        memcmp(builder->bytes.data, stem, CHESS_STEM_COUNT) != 0 ||
        !is_kept_as_it_is(selection, first, first + count))
        return 1;
    chain_builder_adopt(builder, stem, chain->size);
    return count;
}

void binpack_rewrite(const struct selection *selection, struct buffer *out)
{
    struct chain_encoder encoder = {.out = out};
    for (size_t i = selection->first, count; i < selection->end; i += count) {
        count = 1;
        if (!selection_keeps(selection, i))
            continue;
        const struct chess_sample sample = chess_sample_at(&binpack_format, &selection->records, i);
        if (encode_entry(&encoder, &sample))
            count = adopt_stored_chain(selection, i, &encoder.builder);
    }
    finish_encoding(&encoder);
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
