#include "kernels/shogi/pack.h"

enum {
    /* To avoid a branch, the writer stores a whole word at every step. That needs a spare word. */
    WRITER_WORDS = SHOGI_PACKED_SIZE / 8 + 1,
};

struct bit_writer {
    uint64_t *words;
    uint64_t pending;
    uint64_t used;
};

/* `count` is at most 64. */
static ALWAYS_INLINE void put_bits(struct bit_writer *writer, uint64_t bits, uint64_t count)
{
    const uint64_t before = writer->used;
    const uint64_t filled = writer->pending | bits << (before & 63);
    const uint64_t overflow = bits >> 1 >> (~before & 63);
    writer->words[before / 64] = filled;
    writer->used += count;
    const uint64_t stays = ((before ^ writer->used) >> 6 & 1) - 1;
    writer->pending = overflow | (filled & stays);
}

/* Writes the pieces with hand indices `first` to `last`, whose tokens must fit in one word. */
static ALWAYS_INLINE void put_kinds(struct bit_writer *writer, const struct shogi_codebook *book,
                                    int side, const uint8_t *counts, int first, int last)
{
    uint64_t bits = 0;
    uint64_t length = 0;
#pragma GCC unroll 3
    for (int index = last; index >= first; index--) {
        const uint64_t run = (uint64_t)counts[index] * SHOGI_HAND_TOKEN_LENGTH(index);
        bits = bits << run | (book->hand_run[side][index] & ((UINT64_C(1) << run) - 1));
        length += run;
    }
    put_bits(writer, bits, length);
}

static ALWAYS_INLINE void put_hand(struct bit_writer *writer, const struct shogi_codebook *book,
                                   int side, const uint8_t *counts)
{
    put_kinds(writer, book, side, counts, 0, 0);
    put_kinds(writer, book, side, counts, 1, 3);
    put_kinds(writer, book, side, counts, 4, 6);
}

static ALWAYS_INLINE void finish_position(struct bit_writer *writer,
                                          const struct shogi_codebook *book,
                                          const struct shogi_position *position, uint8_t *packed)
{
    put_hand(writer, book, SHOGI_BLACK, position->hands[SHOGI_BLACK]);
    put_hand(writer, book, SHOGI_WHITE, position->hands[SHOGI_WHITE]);
    if (writer->used < 8 * (uint64_t)SHOGI_PACKED_SIZE) {
        const uint64_t piece_counts = SHOGI_FULL_PIECE_COUNTS - shogi_piece_counts(position);
        uint8_t box[SHOGI_HAND_KINDS];
        for (int index = 0; index < SHOGI_HAND_KINDS; index++)
            box[index] = (uint8_t)shogi_count_of_kind(piece_counts, shogi_hand_kind(index));
        put_hand(writer, book, SHOGI_BOX, box);
    }
    memcpy(packed, writer->words, SHOGI_PACKED_SIZE);
}

static ALWAYS_INLINE void put_squares(struct bit_writer *writer, const struct shogi_codebook *book,
                                      const uint8_t *squares, int count)
{
    uint64_t bits = 0;
    uint64_t length = 0;
#pragma GCC unroll 8
    for (int i = count - 1; i >= 0; i--) {
        bits = bits << book->board_code_length[squares[i]] | book->board_code[squares[i]];
        length += book->board_code_length[squares[i]];
    }
    put_bits(writer, bits, length);
}

static ALWAYS_INLINE void pack(const struct shogi_codebook *book,
                               const struct shogi_position *position, uint8_t *packed)
{
    uint64_t words[WRITER_WORDS];
    struct bit_writer writer = {
        .words = words, .pending = shogi_packed_header(position), .used = SHOGI_HEADER_BITS};
    for (int square = 0; square < SHOGI_SQUARES - 1; square += 8)
        put_squares(&writer, book, position->board + square, 8);
    put_squares(&writer, book, position->board + SHOGI_SQUARES - 1, 1);
    finish_position(&writer, book, position, packed);
}

void shogi_pack_position(enum shogi_packing packing, const struct shogi_position *position,
                         uint8_t *packed)
{
    pack(shogi_codebook(packing), position, packed);
}

void shogi_pack_portable(const struct shogi_layout *layout, const struct shogi_sample *samples,
                         size_t count, uint8_t *records)
{
    const struct shogi_codebook *book = shogi_codebook(layout->packing);
    for (size_t i = 0; i < count; i++)
        pack(book, &samples[i].position, records + i * layout->size);
}
