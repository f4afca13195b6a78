/* The family of chess positions with a score and a result: Stockfish's formats and bullet's. */
#ifndef FORMATS_CHESS_CHESS_H
#define FORMATS_CHESS_CHESS_H

#include "formats/format.h"

enum chess_field {
    CHESS_FIELD_TARGETS = 1, /* Score and result, which all have. */
    CHESS_FIELD_MOVE = 2,
    CHESS_FIELD_PLY = 4,
    CHESS_FIELD_STATE = 8, /* The real colours, castling, en passant and the clock. */
    CHESS_FIELD_GAME = 16,
    CHESS_FIELD_SKIPS = 32, /* A score can say "pass this entry over". */

    CHESS_STOCKFISH_FIELDS = CHESS_FIELD_TARGETS | CHESS_FIELD_MOVE | CHESS_FIELD_PLY |
                             CHESS_FIELD_STATE | CHESS_FIELD_SKIPS,
};

extern const struct family chess_family;
extern const struct format chess_bin_format, binpack_format, chess_plain_format, bullet_format,
    bullet_text_format, chess_shard_format;

/* conversion.c has the family's `hash_records`, `convert` and `describe_loss`. */
void chess_identify(const struct conversion *conversion, struct record_hash *hashes);
void chess_convert(const struct conversion *conversion, struct buffer *out);
void chess_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

#endif
