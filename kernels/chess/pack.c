#include "kernels/chess/pack.h"

#include "kernels/chess/chain.h"

static unsigned side_on(const struct chess_position *position, unsigned square)
{
    return position->by_side[CHESS_BLACK] >> square & 1;
}

/* Writes `bits` at bit offset `start`, where `words` must still be zero. */
static void put_bits(uint64_t *words, unsigned start, uint64_t bits)
{
    words[start / 64] |= bits << start % 64;
    words[start / 64 + 1] |= bits >> 1 >> (63 - start % 64);
}

static uint64_t state_bits(const struct chess_sample *sample)
{
    const struct chess_position *position = &sample->position;

    const uint64_t clock = min_u64(position->clock, CHESS_BIN_LAST_CLOCK);
    uint64_t bits = (clock & 63) | (uint64_t)sample->fullmove << 6 | clock >> 6 << 22;
    bits = position->en_passant < CHESS_NO_SQUARE
               ? bits << 7 | (uint64_t)position->en_passant << 1 | 1
               : bits << 1;
    return bits << 4 | chess_rights_bits(position->castling);
}

static void pack_bin(const struct chess_sample *sample, uint8_t *record)
{
    const struct chess_position *position = &sample->position;
    uint64_t words[5] = {position->turn | chess_king(position, CHESS_WHITE) << 1 |
                         chess_king(position, CHESS_BLACK) << 7};
    unsigned lead = CHESS_BIN_FIRST_SQUARE;
    for (uint64_t left = reverse_bytes(chess_occupied(position)); left; left &= left - 1) {
        const unsigned place = (unsigned)trailing_zeros(left);
        const unsigned type = chess_type_on(position, place ^ 56);
        if (type != CHESS_KING)
            put_bits(words, lead + place, 1 | type << 1 | side_on(position, place ^ 56) << 4);
        lead = type == CHESS_KING ? lead - 1 : lead + 4;
    }
    put_bits(words, lead + CHESS_SQUARES, state_bits(sample));
    memcpy(record, words, CHESS_BIN_SCORE);
    store_le16(record + CHESS_BIN_SCORE, (uint16_t)sample->targets.score);
    store_le16(record + CHESS_BIN_MOVE, sample->move);
    store_le16(record + CHESS_BIN_PLY, sample->targets.ply);
    record[CHESS_BIN_RESULT] = (uint8_t)sample->targets.result;
    record[CHESS_BIN_SIZE - 1] = CHESS_BIN_PADDING;
}

static ALWAYS_INLINE void pack_nibbles(const struct chess_position *position,
                                       unsigned (*code_on)(const struct chess_position *position,
                                                           unsigned square),
                                       uint8_t *nibbles)
{
    uint64_t words[2] = {0, 0};
    unsigned count = 0;
    for (uint64_t left = chess_occupied(position); left; left &= left - 1, count++)
        words[count / 16 % 2] |= (uint64_t)code_on(position, (unsigned)trailing_zeros(left))
                                 << count % 16 * 4;
    memcpy(nibbles, words, CHESS_NIBBLE_BYTES);
}

static unsigned bullet_code(const struct chess_position *position, unsigned square)
{
    return chess_type_on(position, square) | side_on(position, square) << 3;
}

static void pack_bullet(const struct chess_sample *sample, uint8_t *record)
{
    struct chess_position position = sample->position;
    if (position.turn == CHESS_BLACK)
        chess_exchange_colours(&position);
    memset(record, 0, CHESS_BULLET_SIZE);
    store_le64(record, chess_occupied(&position));
    pack_nibbles(&position, bullet_code, record + CHESS_BULLET_NIBBLES);
    store_le16(record + CHESS_BULLET_SCORE, (uint16_t)sample->targets.score);
    record[CHESS_BULLET_RESULT] = (uint8_t)(sample->targets.result + 1);
    record[CHESS_BULLET_KINGS] = (uint8_t)chess_king(&position, CHESS_WHITE);
    record[CHESS_BULLET_KINGS + 1] = (uint8_t)(chess_king(&position, CHESS_BLACK) ^ 56);
}

void chess_pack(enum chess_packing packing, const struct chess_sample *sample, uint8_t *record)
{
    (packing == CHESS_BIN ? pack_bin : pack_bullet)(sample, record);
}

static unsigned marlin_code(const struct chess_position *position, unsigned square)
{
    return position->castling >> square & 1
               ? CHESS_MARLIN_CASTLING_ROOK | side_on(position, square) << 3
               : bullet_code(position, square);
}

void chess_pack_marlin(const struct chess_sample *sample, uint8_t *record)
{
    const struct chess_position *position = &sample->position;
    memset(record, 0, CHESS_MARLIN_SIZE);
    store_le64(record, chess_occupied(position));
    pack_nibbles(position, marlin_code, record + CHESS_MARLIN_NIBBLES);
    record[CHESS_MARLIN_STATE] = (uint8_t)(position->turn << 7 | position->en_passant);
    record[CHESS_MARLIN_CLOCK] = (uint8_t)min_u64(position->clock, UINT8_MAX);
    store_le16(record + CHESS_MARLIN_FULLMOVE, sample->fullmove);
    store_le16(record + CHESS_MARLIN_SCORE,
               (uint16_t)chess_turn_score(sample->targets.score, position->turn));
    record[CHESS_MARLIN_RESULT] =
        (uint8_t)(1 + chess_turn_score(sample->targets.result, position->turn));
}

static unsigned stem_code(const struct chess_position *position, unsigned square)
{
    const unsigned type = chess_type_on(position, square);
    const unsigned side = side_on(position, square);
    if (type == CHESS_PAWN && (square ^ 8) == position->en_passant)
        return CHESS_STEM_PASSING_PAWN;
    if (type == CHESS_ROOK && position->castling >> square & 1)
        return CHESS_STEM_CASTLING_ROOK + side;
    return type == CHESS_KING && side & position->turn ? CHESS_STEM_MOVING_KING : 2 * type + side;
}

void chess_pack_stem(const struct chess_sample *sample, uint8_t *stem)
{
    const unsigned move = sample->move;
    const unsigned result = (unsigned)min_u64(chess_zigzag(sample->targets.result), 3);
    store_le64(stem, reverse_bytes(chess_occupied(&sample->position)));
    pack_nibbles(&sample->position, stem_code, stem + CHESS_STEM_NIBBLES);
    store_be16(stem + CHESS_STEM_MOVE, chess_other_kind(chess_move_kind(move)) << 14 |
                                           (move & 0xfff) << 2 | chess_move_promotion(move));
    store_be16(stem + CHESS_STEM_SCORE, chess_zigzag(sample->targets.score));
    store_be16(stem + CHESS_STEM_PLY,
               result << 14 | (unsigned)min_u64(sample->targets.ply, CHESS_LAST_PLY));
    store_be16(stem + CHESS_STEM_CLOCK, sample->position.clock);
}
