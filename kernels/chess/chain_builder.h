/* Builds binpack chains, with the same bytes as Stockfish's converter gives. */
#ifndef KERNELS_CHESS_CHAIN_BUILDER_H
#define KERNELS_CHESS_CHAIN_BUILDER_H

#include "base/buffer.h"
#include "kernels/chess/sample.h"

/* Starts as zeros. */
struct chain_builder {
    struct buffer bytes; /* Of the open chain; none if there is none. */
    size_t bits;
    struct chess_sample last;
};

/* Drops the open chain. */
void chain_builder_begin(struct chain_builder *builder, const struct chess_sample *sample);
/* Returns false, and does nothing, unless the sample is the open chain's next entry. */
bool chain_builder_extend(struct chain_builder *builder, const struct chess_sample *sample);

#endif
