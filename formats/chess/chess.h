/* The family of chess positions with a score and a result, and of games of them. */
#ifndef FORMATS_CHESS_CHESS_H
#define FORMATS_CHESS_CHESS_H

#include "formats/common/record_hash.h"
#include "formats/format.h"
#include "kernels/chess/position.h"

enum chess_field {
    CHESS_FIELD_TARGETS = 1, /* Score and result, which every format has. */
    CHESS_FIELD_MOVE = 2,
    CHESS_FIELD_PLY = 4,
    CHESS_FIELD_STATE = 8, /* The real colours, castling, en passant and the clock. */
    CHESS_FIELD_GAME = 16,
    CHESS_FIELD_SKIPS = 32, /* A special score can say that training should skip the entry. */
    CHESS_FIELD_960 = 64,   /* Any rook on its back rank may have a right to castle. */
    CHESS_FIELD_GAPS = 128, /* A record may lack its score or its result. */
    CHESS_FIELD_PLAYERS = 256,
    CHESS_FIELD_REASON = 512,

    CHESS_GAME_FIELDS = CHESS_FIELD_TARGETS | CHESS_FIELD_MOVE | CHESS_FIELD_PLY |
                        CHESS_FIELD_STATE | CHESS_FIELD_GAME | CHESS_FIELD_960,
    CHESS_STOCKFISH_FIELDS = CHESS_FIELD_TARGETS | CHESS_FIELD_MOVE | CHESS_FIELD_PLY |
                             CHESS_FIELD_STATE | CHESS_FIELD_SKIPS,
};

extern const struct family chess_family;
extern const struct format chess_bin_format, binpack_format, chess_plain_format, bullet_format,
    bullet_text_format, marlin_format, epd_format, pgn_format, viri_format, chess_shard_format;

/* conversion.c implements the family's convert_ops. */
void chess_hash_records(const struct conversion *conversion, struct record_hash *hashes);
void chess_convert(const struct conversion *conversion, struct buffer *out);
void chess_describe_loss(const void *opaque, field_set source, const struct format *target,
                         struct buffer *out);

/* Hashes a position without its clock. With `board_alone`, it hashes only what bullet stores. */
static inline struct digest chess_position_digest(struct chess_position position, bool board_alone)
{
    if (board_alone && position.turn == CHESS_BLACK)
        chess_exchange_colours(&position);
    if (board_alone)
        position.castling = 0;
    return digest_of(&position, offsetof(struct chess_position, clock),
                     board_alone ? CHESS_NO_SQUARE : position.en_passant | position.turn << 8);
}

#endif
