/* Decodes a 32-byte position, on the host or the device. */
#ifndef KERNELS_SHOGI_UNPACK_H
#define KERNELS_SHOGI_UNPACK_H

#include "kernels/shogi/codebook.h"
#include "kernels/shogi/faults.h"

/* Details for the message that explains why a position could not be decoded. */
struct shogi_unpack_notes {
    uint64_t piece_counts;
    int bits_used;
};

/* The unread bits. They are four members, not an array, so that a GPU keeps them in registers. */
struct shogi_bits {
    uint64_t word0, word1, word2, word3;
    int used;
};

/* `count` is 1 to 63. Zeros are shifted in after the end of the record. */
static inline HOST_DEVICE void shogi_bits_skip(struct shogi_bits *bits, int count)
{
    bits->word0 = bits->word0 >> count | bits->word1 << (64 - count);
    bits->word1 = bits->word1 >> count | bits->word2 << (64 - count);
    bits->word2 = bits->word2 >> count | bits->word3 << (64 - count);
    bits->word3 >>= count;
    bits->used += count;
}

static inline HOST_DEVICE uint64_t shogi_unpack_board(const struct shogi_decoder *decoder,
                                                      struct shogi_bits *bits,
                                                      struct shogi_position *position)
{
    const int longest_run = 48;
    const int lower = position->king[0] < position->king[1] ? 0 : 1;
    const int first_king = position->king[lower];
    const int second_king = position->king[1 - lower];
    uint64_t piece_counts = 0;

    for (int index = 0; index < SHOGI_CODED_SQUARES;) {
        int left = SHOGI_CODED_SQUARES - index;
        int empties = trailing_zeros(bits->word0 | UINT64_C(1) << longest_run);
        if (empties >= left || empties == longest_run) {
            empties = empties < left ? empties : left;
            shogi_bits_skip(bits, empties);
            index += empties;
            continue;
        }
        int token = (int)(bits->word0 >> (empties + 1)) & (SHOGI_TOKEN_VALUES - 1);
        shogi_bits_skip(bits, empties + 1 + SHOGI_TOKEN_LENGTH(token));
        int square = index + empties;
        index = square + 1;
        square += square >= first_king;
        square += square >= second_king;
        position->board[square] = decoder->on_board[token];
        piece_counts += shogi_count_unit(shogi_kind_of(decoder->on_board[token]));
    }
    return piece_counts;
}

static inline HOST_DEVICE uint32_t shogi_unpack_hands(const struct shogi_decoder *decoder,
                                                      struct shogi_bits *bits,
                                                      struct shogi_position *position,
                                                      uint64_t *piece_counts)
{
    uint32_t faults = 0;
    bool in_hand_order = true;
    bool in_type_order = decoder->gold_may_be_last;
    int last_place = 0;
    int last_piece = 0;

    while (bits->used < 8 * SHOGI_PACKED_SIZE) {
        int token = (int)bits->word0 & (SHOGI_TOKEN_VALUES - 1);
        int piece = decoder->off_board[token];
        if (piece == 0)
            return SHOGI_POSITION_CODE;
        shogi_bits_skip(bits, SHOGI_TOKEN_LENGTH(token));

        int side = shogi_side_of(piece);
        int index = shogi_hand_index(shogi_kind_of(piece));
        *piece_counts += shogi_count_unit(shogi_kind_of(piece));
        if (side == SHOGI_BOX)
            faults |= SHOGI_HANDICAP;
        else
            position->hands[side][index]++;

        in_hand_order &= shogi_piece(side, index) >= last_place;
        in_type_order &= piece >= last_piece;
        last_place = shogi_piece(side, index);
        last_piece = piece;
    }
    return in_hand_order || in_type_order ? faults : faults | SHOGI_HAND_ORDER;
}

/* Returns the faults of the encoding. A SHOGI_UNDECODABLE fault is never combined with others. */
static inline HOST_DEVICE uint32_t shogi_unpack(const struct shogi_decoder *decoder,
                                                const uint8_t *packed,
                                                struct shogi_position *position,
                                                struct shogi_unpack_notes *notes)
{
    struct shogi_bits bits = {load_le64(packed), load_le64(packed + 8), load_le64(packed + 16),
                              load_le64(packed + 24), 0};
    memset(position, 0, sizeof *position);
    notes->piece_counts = 0;
    notes->bits_used = 0;

    position->turn = bits.word0 & 1;
    position->king[SHOGI_BLACK] = bits.word0 >> 1 & 127;
    position->king[SHOGI_WHITE] = bits.word0 >> 8 & 127;
    if (position->king[0] >= SHOGI_SQUARES || position->king[1] >= SHOGI_SQUARES ||
        position->king[0] == position->king[1])
        return SHOGI_KING_SQUARE;
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++)
        position->board[position->king[side]] = (uint8_t)shogi_piece(side, SHOGI_KING);
    shogi_bits_skip(&bits, SHOGI_HEADER_BITS);

    notes->piece_counts = shogi_unpack_board(decoder, &bits, position);
    uint32_t faults = shogi_unpack_hands(decoder, &bits, position, &notes->piece_counts);
    notes->bits_used = bits.used;
    if (bits.used != 8 * SHOGI_PACKED_SIZE)
        return SHOGI_POSITION_CODE;
    return notes->piece_counts == SHOGI_FULL_PIECE_COUNTS ? faults : (uint32_t)SHOGI_PIECE_COUNT;
}

#endif
