/* The chains of one binpack block, or of a part of one. */
#ifndef FORMATS_CHESS_STOCKFISH_BLOCK_H
#define FORMATS_CHESS_STOCKFISH_BLOCK_H

#include "formats/chess/common.h"
#include "formats/io/stream.h"

#define BINPACK_MAGIC "BINP"
/* Stockfish closes a block once it has this many bytes, and refuses one of over a hundred times. */
#define BINPACK_BLOCK_SIZE MIB
#define BINPACK_MAX_BLOCK (100 * MIB)

enum {
    BINPACK_MAGIC_SIZE = 4,
    BINPACK_HEADER_SIZE = 8,
};

/* A worker's. Entries are far larger than their bits, so they are replayed again when needed. */
struct block {
    const struct chess_kernels *kernels;
    const struct chess_prefilters *prefilters; /* Or NULL. */
    struct chess_speculation *speculation;
    struct buffer bytes, chains, entry_results;
    uint64_t offset; /* Of the bytes, in the stream. */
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
    size_t last_copied; /* The chain that last went among the rejects. */
};

struct replayed {
    size_t size; /* Of the chains that end well. */
    enum chess_break cause;
};

/* Replays chains until it has `wanted` entries, or the view may not hold another. The entries that
 * a break casts doubt on are marked as filtered. A lack of memory sticks in `entry_results`. */
struct replayed block_replay(struct block *block, struct view view, size_t wanted);
void block_free(void *opaque);

static inline size_t block_entries(const struct block *block)
{
    return BUFFER_COUNT(&block->entry_results, struct chess_entry_result);
}

struct chain_place {
    uint32_t start, size; /* Among the block's bytes. */
    uint32_t first_entry;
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
/* Quick for entries that are asked for in order. */
const struct chess_sample *block_sample(struct block *block, size_t entry);

#endif
