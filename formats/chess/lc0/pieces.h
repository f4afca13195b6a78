/* Workers hand the writer pieces. A piece is some records of one chunk, already compressed. */
#ifndef FORMATS_CHESS_LC0_PIECES_H
#define FORMATS_CHESS_LC0_PIECES_H

#include "formats/chess/lc0/lc0.h"
#include "formats/writer.h"

/* The `priv` of the formats that are written. */
enum lc0_container {
    LC0_ONE_FILE, /* One chunk, compressed as its name says. */
    LC0_FOLDER,   /* A folder of gzip chunks, with one game each. */
    LC0_TAR,      /* A tar of gzip chunks. */
};

/* The header that comes before a piece's bytes. */
struct lc0_piece {
    enum lc0_container container;
    struct lc0_dialect dialect;
    bool is_from_shards, is_shuffled;
    /* The game, if either of those is set. Otherwise it is the number of the batch's first
     * record. */
    int64_t place;
    /* A fragment is bare deflate blocks, around which the writer puts a gzip member. */
    bool is_fragment;
    uint32_t crc;
    size_t plain_size, size;
};

/* The family's `convert`. */
void lc0_convert(const struct conversion *conversion, struct buffer *out);

/* writer.c puts pieces together as chunks, each of which is one gzip member. */
struct writer *lc0_writer_open(struct sink *sink);

#endif
