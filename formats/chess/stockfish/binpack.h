/* The parts of Stockfish's .binpack. */
#ifndef FORMATS_CHESS_STOCKFISH_BINPACK_H
#define FORMATS_CHESS_STOCKFISH_BINPACK_H

#include "formats/chess/stockfish/block.h"
#include "formats/writer.h"

/* Whether a block's header is there, and after it a stem that holds a position. */
bool starts_block(const uint8_t *bytes, size_t size);
bool binpack_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                  struct error *err);

/* What the writer takes is chains, each after its size. It joins those that were cut apart. */
void binpack_encode(const struct compute *compute, const void *opaque, size_t count,
                    struct buffer *out);
struct writer *binpack_open_writer(struct sink *sink);

#endif
