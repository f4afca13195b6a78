/* What the parts of Stockfish's .binpack share: the chains of one block, or of a part of one. */
#ifndef FORMATS_CHESS_STOCKFISH_BLOCK_H
#define FORMATS_CHESS_STOCKFISH_BLOCK_H

#include "formats/chess/common.h"
#include "formats/writer.h"

#define BINPACK_MAGIC "BINP"
/* Stockfish closes a block once it has this many bytes, and refuses one of over 100 MiB. */
#define BINPACK_BLOCK_SIZE MIB
#define BINPACK_USUAL_BLOCK (BINPACK_BLOCK_SIZE + CHESS_MAX_CHAIN)
#define BINPACK_MAX_BLOCK (100 * MIB)

enum {
    BINPACK_MAGIC_SIZE = 4,
    BINPACK_HEADER_SIZE = 8,
};

/* A worker's state. Decoded entries are large, so they are replayed again when they are needed. */
struct block {
    const struct chess_kernels *kernels;
    const struct chess_prefilters *prefilters; /* NULL without vector code. */
    struct chess_speculation *speculation;
    struct buffer bytes, chains, entry_results;
    uint64_t offset; /* Where `bytes` start in the stream. */
    uint64_t first_chain;

    /* What the reader knows of how the bytes end. */
    enum {
        BLOCK_GOES_ON,
        BLOCK_ENDS,
        BLOCK_IS_CUT,
    } end;

    /* The entry that was last asked for. */
    struct chess_chain cursor;
    size_t cursor_chain, cursor_entry;
    size_t last_copied; /* The chain that was last copied to --rejects. */
};

struct replayed {
    size_t size; /* The bytes of the chains that were read to their end. */
    enum chess_break cause;
};

/* Replays chains until it has `wanted` entries, or the view may not hold another chain. Entries
 * that may have been misread get CHESS_FILTERED. Without memory it sets `entry_results.failed`. */
struct replayed block_replay(struct block *block, struct view view, size_t wanted);
/* Gives `block` what block_replay would, from the unbroken replay of a block that ends with the
 * view. Returns the size of the chains, or 0 if `whole` has other bytes or no chain starts there.
 */
size_t block_take_chains(struct block *block, const struct block *whole, struct view view,
                         size_t wanted);
void block_free(void *opaque);

static inline size_t block_entries(const struct block *block)
{
    return BUFFER_COUNT(&block->entry_results, struct chess_entry_result);
}

struct chain_place {
    uint32_t start, size; /* The chain's place in the block's bytes. */
    uint32_t first_entry;
    bool is_complete; /* All of its entries were read, and the bits after them are zeros. */
};

static inline size_t block_chains(const struct block *block)
{
    return BUFFER_COUNT(&block->chains, struct chain_place);
}

static inline struct chain_place *block_chain(const struct block *block, size_t index)
{
    return &BUFFER_ITEMS(&block->chains, struct chain_place)[index];
}

size_t block_chain_of(const struct block *block, size_t entry);
/* This is fast when entries are asked for in order. */
const struct chess_sample *block_sample(struct block *block, size_t entry);

/* Tells whether the bytes start with a block header and a stem, which is a chain's first entry. */
bool starts_block(const uint8_t *bytes, size_t size);
bool binpack_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                  struct error *err);

/* Encodes chains for the writer, each after its size. The writer rejoins those that were cut. */
void binpack_encode(const struct compute *compute, const void *samples, size_t count,
                    struct buffer *out);
/* Does the same for the kept entries of a block, but copies the chains that need no change. */
void binpack_rewrite(const struct selection *selection, struct buffer *out);
struct writer *binpack_open_writer(struct sink *sink);

#endif
