/* The parts of Stockfish's .binpack. */
#ifndef FORMATS_CHESS_STOCKFISH_BINPACK_H
#define FORMATS_CHESS_STOCKFISH_BINPACK_H

#include "formats/chess/stockfish/block.h"
#include "formats/writer.h"

/* Tells whether the bytes start with a block header and a stem, which is a chain's first entry. */
bool starts_block(const uint8_t *bytes, size_t size);
bool binpack_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                  struct error *err);

/* Encodes chains for the writer, each after its size. The writer rejoins those that were cut. */
void binpack_encode(const struct compute *compute, const void *opaque, size_t count,
                    struct buffer *out);
struct writer *binpack_open_writer(struct sink *sink);

#endif
