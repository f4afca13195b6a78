/* Unpacks and checks the fixed-size records of Stockfish's .bin and of bullet, on the host or the
 * device. */
#ifndef KERNELS_CHESS_RECORD_H
#define KERNELS_CHESS_RECORD_H

#include "kernels/chess/nibbles.h"
#include "kernels/chess/sample.h"

enum chess_packing {
    CHESS_BIN,
    CHESS_BULLET,
};

enum {
    CHESS_BIN_SIZE = 40,
    CHESS_BIN_FIRST_SQUARE = 13, /* The bit offset after the turn and the kings' squares. */
    CHESS_BIN_SCORE = 32,
    CHESS_BIN_MOVE = 34,
    CHESS_BIN_PLY = 36,
    CHESS_BIN_RESULT = 38,

    CHESS_BULLET_SIZE = 32,
    CHESS_BULLET_NIBBLES = 8,
    CHESS_BULLET_SCORE = 24,
    CHESS_BULLET_RESULT = 26,
    CHESS_BULLET_KINGS = 27,
};

CHESS_INLINE size_t chess_record_size(enum chess_packing packing)
{
    return packing == CHESS_BIN ? CHESS_BIN_SIZE : CHESS_BULLET_SIZE;
}

CHESS_INLINE struct chess_targets chess_record_targets(enum chess_packing packing,
                                                       const uint8_t *record)
{
    if (packing == CHESS_BIN)
        return chess_stockfish_targets((int16_t)load_le16(record + CHESS_BIN_SCORE),
                                       load_le16(record + CHESS_BIN_PLY),
                                       (int8_t)record[CHESS_BIN_RESULT]);
    const unsigned result = record[CHESS_BULLET_RESULT];
    const struct chess_targets targets = {(int16_t)load_le16(record + CHESS_BULLET_SCORE), 0,
                                          (int8_t)(result > 2 ? 2 : (int)result - 1), false};
    return targets;
}

/* Returns at least 57 bits, from offset `bit` on. */
CHESS_INLINE uint64_t chess_bits_at(const uint8_t *record, unsigned bit)
{
    return load_le64(record + bit / 8) >> bit % 8;
}

/* Converts a bitboard from stream order, which starts at a8 and skips the kings' squares. The two
 * kings are single bits, in the order that starts at a8. */
CHESS_INLINE uint64_t chess_from_stream_order(uint64_t squares, uint64_t first_king,
                                              uint64_t second_king)
{
    squares += squares & (0 - first_king);
    return reverse_bytes(squares + (squares & (0 - second_king)));
}

#ifdef CHESS_HAS_BMI2
/* Reads the 62 squares of a .bin board. Tables find the bits that belong to piece codes, a byte at
 * a time, and PEXT then separates them from the bits that tell which squares are occupied. */
CHESS_INLINE struct chess_planes chess_read_squares(const uint8_t *record, uint64_t *occupied)
{
    enum {
        WORDS = 3,
        LEAD = CHESS_BIN_FIRST_SQUARE - 8
    };
    uint64_t carried = 8 * LEAD;

    uint64_t masks[WORDS];
    /* Storing the masks byte by byte is cheaper than shifting each into place. */
    volatile uint8_t *mask_bytes = (uint8_t *)masks;
#pragma GCC unroll 24
    for (size_t i = 0; i < sizeof masks; i++) {
        const size_t byte = record[1 + i];
        mask_bytes[i] = (uint8_t)(chess_tables.code_bits[byte] >> (carried & 63));
        carried = chess_tables.carried[byte] >> (carried & 63);
    }
    uint64_t squares = 0;
    uint64_t low = 0;
    uint64_t high = 0;
    UNROLL_ON_HOST
    for (int word = WORDS - 1; word >= 0; word--) {

        const uint64_t bits = load_le64(record + 1 + 8 * word);
        const uint64_t codes = word ? masks[word] : masks[word] >> LEAD << LEAD;
        const int width = count_bits(codes);
        squares = squares << 1 << (63 - count_bits(masks[word])) | _pext_u64(bits, ~masks[word]);
        high = high << width | low >> 1 >> (63 - width);
        low = low << width | _pext_u64(bits, codes);
    }
    *occupied = squares << 2 >> 2;
    return chess_planes_of(*occupied, low, high);
}
#else
/* Reads the 62 squares of a .bin board, but stops once there are too many pieces. */
CHESS_INLINE struct chess_planes chess_read_squares(const uint8_t *record, uint64_t *occupied)
{
    const unsigned longest_gap = 48; /* The code after such a gap is still in the same load. */
    struct chess_planes planes = {{0, 0, 0, 0}};
    *occupied = 0;
    for (unsigned square = 0, count = 0; count < CHESS_MAX_PIECES;) {
        const uint64_t bits = chess_bits_at(record, CHESS_BIN_FIRST_SQUARE + square + 4 * count);
        const unsigned gap = (unsigned)trailing_zeros(bits | chess_bit(longest_gap));
        square += gap;
        if (square >= CHESS_SQUARES - 2)
            break;
        if (gap == longest_gap)
            continue;
        *occupied |= chess_bit(square);
        chess_planes_add(&planes, square++, bits >> gap >> 1);
        count++;
    }
    return planes;
}
#endif

/* Reads the castling rights, en-passant square, clock and move number. Returns true if any of the
 * unused bits after them is set. */
CHESS_INLINE bool chess_read_state(const uint8_t *record, unsigned start,
                                   struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    uint64_t bits = chess_bits_at(record, start);
    const unsigned has_en_passant = bits >> 4 & 1;
    position->castling = chess_rights_of(bits);
    position->en_passant = has_en_passant ? bits >> 5 & 63 : (unsigned)CHESS_NO_SQUARE;
    bits >>= 5 + 6 * has_en_passant;
    position->clock = (uint16_t)((bits & 63) | (bits >> 22 & 1) << 6);
    sample->fullmove = (uint16_t)(bits >> 6);

    const int end = (int)(start + 28 + 6 * has_en_passant);
    bool is_stray = false;
    UNROLL_ON_HOST
    for (int word = 1; word < 4; word++)
        is_stray |= chess_bits_taken(load_le64(record + 8 * word), word) > end;
    return is_stray;
}

/* This and the next function return the faults of the encoding, which chess_sample_faults cannot
 * see. */
CHESS_INLINE unsigned chess_unpack_bin(const uint8_t *record, struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    const unsigned white_king = load_le16(record) >> 1 & 63;
    const unsigned black_king = load_le16(record) >> 7 & 63;
    const uint64_t kings = chess_bit(white_king) | chess_bit(black_king);
    const uint64_t first_king = reverse_bytes(kings) & (0 - reverse_bytes(kings));
    const uint64_t second_king = reverse_bytes(kings) ^ first_king;
    uint64_t occupied;
    struct chess_planes planes = chess_read_squares(record, &occupied);
    const bool is_overfull = count_bits(occupied) > CHESS_MAX_PIECES - 2;
    UNROLL_ON_HOST
    for (int bit = 0; bit < 4; bit++)
        planes.bits[bit] = chess_from_stream_order(planes.bits[bit], first_king, second_king);
    chess_set_board(position, chess_from_stream_order(occupied, first_king, second_king),
                    planes.bits, planes.bits[3]);
    position->by_type[CHESS_KING] = kings;
    position->by_side[CHESS_WHITE] |= chess_bit(white_king);
    position->by_side[CHESS_BLACK] |= chess_bit(black_king);
    position->turn = record[0] & 1;
    sample->targets = chess_record_targets(CHESS_BIN, record);
    sample->move = load_le16(record + CHESS_BIN_MOVE);
    const bool has_stray_bits = chess_read_state(
        record,
        is_overfull ? 0 : CHESS_BIN_FIRST_SQUARE + CHESS_SQUARES - 2 + 4 * count_bits(occupied),
        sample);
    if (white_king == black_king)
        return CHESS_KING_SQUARE;
    if (is_overfull)
        return CHESS_OVERFULL;
    if (planes.bits[2] & (planes.bits[0] | planes.bits[1]))
        return CHESS_POSITION_CODE;
    return has_stray_bits ? CHESS_UNUSED_BITS : 0;
}

/* bullet stores every position from the mover's side, so the side to move becomes White. */
CHESS_INLINE unsigned chess_unpack_bullet(const uint8_t *record, struct chess_sample *sample)
{
    struct chess_position *position = &sample->position;
    const uint64_t occupied = load_le64(record);
    const struct chess_planes planes = chess_planes_at(occupied, record + CHESS_BULLET_NIBBLES);
    chess_set_board(position, occupied, planes.bits, planes.bits[3]);
    position->castling = 0;
    position->clock = 0;
    position->turn = CHESS_WHITE;
    position->en_passant = CHESS_NO_SQUARE;
    sample->targets = chess_record_targets(CHESS_BULLET, record);
    sample->move = CHESS_NO_MOVE;
    sample->fullmove = 1;
    if (planes.bits[1] & planes.bits[2])
        return CHESS_POSITION_CODE;
    const unsigned layout = chess_layout_faults(position);
    if (layout)
        return layout;
    const bool kings_agree =
        load_le16(record + CHESS_BULLET_KINGS) ==
        (chess_king(position, CHESS_WHITE) | (chess_king(position, CHESS_BLACK) ^ 56) << 8);
    return (kings_agree ? 0 : CHESS_KING_MISMATCH) |
           (chess_has_stray_nibbles(occupied, record + CHESS_BULLET_NIBBLES) ? CHESS_UNUSED_BITS
                                                                             : 0);
}

CHESS_INLINE unsigned chess_unpack(enum chess_packing packing, const uint8_t *record,
                                   struct chess_sample *sample)
{
    return packing == CHESS_BIN ? chess_unpack_bin(record, sample)
                                : chess_unpack_bullet(record, sample);
}

CHESS_INLINE unsigned chess_record_faults(enum chess_packing packing, const uint8_t *record)
{
    struct chess_sample sample;
    const unsigned faults = chess_unpack(packing, record, &sample);
    return faults & CHESS_UNDECODABLE ? faults : faults | chess_sample_faults(&sample);
}

#endif
