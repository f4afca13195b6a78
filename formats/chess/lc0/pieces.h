/* What the workers hand to the writer: runs of records of one chunk, compressed already. */
#ifndef FORMATS_CHESS_LC0_PIECES_H
#define FORMATS_CHESS_LC0_PIECES_H

#include "formats/chess/lc0/framing.h"
#include "formats/writer.h"

/* The `priv` of the formats that are written. */
enum lc0_container {
    LC0_ONE_FILE, /* Compressed as its name says. */
    LC0_FOLDER,   /* Of gzip chunks, a game each. */
    LC0_TAR,      /* Of gzip chunks. */
};

/* Its bytes follow it. */
struct lc0_piece {
    enum lc0_container container;
    struct lc0_dialect dialect;
    bool is_from_shards, is_shuffled;
    /* With either, the game. Otherwise the batch's first record, which rises within a chunk. */
    int64_t place;
    /* Bare deflate blocks, which need a gzip member around them. Other bytes stand alone. */
    bool is_fragment;
    uint32_t crc;
    size_t plain_size, size;
};

/* The family's `convert`. */
void lc0_convert(const struct conversion *conversion, struct buffer *out);

/* writer.c puts pieces together as chunks, each of which is one gzip member. */
struct writer *lc0_writer_open(struct sink *sink);

#endif
