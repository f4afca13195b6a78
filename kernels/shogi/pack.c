#include "kernels/shogi/pack.h"

/* Stores eight bytes at every step, which needs no branch; hence the slack. */
struct bit_writer {
    uint8_t bytes[SHOGI_PACKED_SIZE + 8];
    size_t whole_bytes;
    uint64_t pending;
    unsigned pending_count;
};

/* `count` is at most 56. */
static ALWAYS_INLINE void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->pending |= bits << writer->pending_count;
    writer->pending_count += count;
    store_le64(writer->bytes + writer->whole_bytes, writer->pending);
    writer->whole_bytes += writer->pending_count / 8;
    writer->pending >>= writer->pending_count & ~7U;
    writer->pending_count %= 8;
}

static ALWAYS_INLINE void put_squares(struct bit_writer *writer, const struct shogi_codebook *book,
                                      const uint8_t *squares, int count)
{
    uint64_t bits = 0;
    unsigned length = 0;
#pragma GCC unroll 7
    for (int i = count - 1; i >= 0; i--) {
        bits = bits << book->board_code_length[squares[i]] | book->board_code[squares[i]];
        length += book->board_code_length[squares[i]];
    }
    put_bits(writer, bits, length);
}

/* At most 18 tokens of 3 bits, so one multiplication repeats the token. */
static ALWAYS_INLINE void put_off_board(struct bit_writer *writer,
                                        const struct shogi_codebook *book, int side, int kind,
                                        unsigned count)
{
    const unsigned length = kind == SHOGI_PAWN                           ? 3
                            : kind == SHOGI_BISHOP || kind == SHOGI_ROOK ? 7
                                                                         : 5;
    const unsigned most = (unsigned)shogi_census_count(SHOGI_FULL_CENSUS, kind);
    const uint64_t repeater = ((UINT64_C(1) << length * most) - 1) / ((1U << length) - 1);
    uint64_t tokens = repeater * book->hand_token[shogi_piece(side, kind)];
    put_bits(writer, tokens & ((UINT64_C(1) << length * count) - 1), length * count);
}

void shogi_pack(const struct shogi_codebook *book, const struct shogi_position *position,
                uint8_t *packed)
{
    const int group = 7; /* Squares whose codes always fit one put_bits. */
    struct bit_writer writer = {{0}, 0, 0, 0};

    put_bits(&writer, position->turn | position->king[0] << 1 | position->king[1] << 8,
             SHOGI_HEADER_BITS);
    int square = 0;
    for (; square + group <= SHOGI_SQUARES; square += group)
        put_squares(&writer, book, position->board + square, group);
    put_squares(&writer, book, position->board + square, SHOGI_SQUARES % group);

    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
#pragma GCC unroll 7
        for (int index = 0; index < SHOGI_HAND_KINDS; index++)
            put_off_board(&writer, book, side, shogi_hand_kind(index),
                          position->hands[side][index]);
    }
    if (writer.whole_bytes < SHOGI_PACKED_SIZE) {
        uint64_t box = SHOGI_FULL_CENSUS - shogi_census(position);
        for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
            int kind = shogi_hand_kind(index);
            put_off_board(&writer, book, SHOGI_BOX, kind, (unsigned)shogi_census_count(box, kind));
        }
    }
    memcpy(packed, writer.bytes, SHOGI_PACKED_SIZE);
}
