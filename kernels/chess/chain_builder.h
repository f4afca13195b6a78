/* Builds binpack chains, with the same bytes as Stockfish's converter gives. */
#ifndef KERNELS_CHESS_CHAIN_BUILDER_H
#define KERNELS_CHESS_CHAIN_BUILDER_H

#include "base/buffer.h"
#include "kernels/chess/sample.h"

/* Zero this before its first use. */
struct chain_builder {
    struct buffer bytes; /* The chain being built. It is empty if none has been begun. */
    size_t bits;
    struct chess_sample last;
};

/* Discards the current chain, and starts a new one with `sample` as its stem. */
void chain_builder_begin(struct chain_builder *builder, const struct chess_sample *sample);
/* Replaces the current chain with a finished one, which no sample can extend. */
void chain_builder_adopt(struct chain_builder *builder, const uint8_t *chain, size_t size);
/* Appends the sample if it continues the current chain. Otherwise it returns false and changes
 * nothing. */
bool chain_builder_extend(struct chain_builder *builder, const struct chess_sample *sample);

#endif
