/* Packs a position by looking up the codes of 32 squares at once, and then joining neighbouring
 * codes until each word holds eight squares. PEXT would join them in one step, but takes hundreds
 * of cycles on AMD's Zen 2. */
#include "kernels/shogi/pack.h"
#include "kernels/simd/avx2.h"

typedef uint16_t vpairs __attribute__((vector_size(LANES)));
typedef uint64_t voctets __attribute__((vector_size(LANES)));

struct code_tables {
    vbytes black, white, lengths;
    /* The four lanes are Black's L N S, Black's G B R, and the same for White. Vector i holds the
     * i-th kind of each triple. */
    voctets hand_runs[3];
};

struct joined_codes {
    voctets bits, lengths;
};

static ALWAYS_INLINE struct joined_codes join_codes(const struct code_tables *tables, vbytes pieces)
{
    const vbytes powers = BYTE_TABLE(0, 1, 3, 7, 15, 31, 63, 127, 255, 0, 0, 0, 0, 0, 0, 0);
    const vbytes codes = pick(less(splat(15), pieces), look_up(tables->white, pieces),
                              look_up(tables->black, pieces));
    const vbytes lengths = look_up(tables->lengths, pieces);

    /* AVX2 has no variable shift of 16-bit lanes, so this multiplies by a power of two. */
    const vpairs scale = ((vpairs)look_up(powers, lengths) & 255) + 1;
    const vwords pairs = (vwords)(((vpairs)codes & 255) | ((vpairs)codes >> 8) * scale);
    const vwords pair_lengths = (vwords)_mm256_maddubs_epi16((vraw)lengths, (vraw)splat(1));
    const voctets fours = (voctets)((pairs & 0xffff) | pairs >> 16 << (pair_lengths & 0xffff));
    const voctets first_lengths =
        (voctets)_mm256_madd_epi16((vraw)pair_lengths, _mm256_set1_epi64x(0x10001));
    return (struct joined_codes){
        .bits = (fours & 0xffffffff) | fours >> 32 << first_lengths,
        .lengths = (voctets)_mm256_sad_epu8((vraw)lengths, _mm256_setzero_si256()),
    };
}

static inline struct code_tables load_tables(const struct shogi_codebook *book)
{
    struct code_tables tables = {.black = load_table(book->board_code),
                                 .white = load_table(book->board_code + 16),
                                 .lengths = load_table(book->board_code_length)};
    for (int step = 0; step < 3; step++) {
        for (int lane = 0; lane < 4; lane++)
            tables.hand_runs[step][lane] = book->hand_run[lane / 2][1 + 3 * (lane % 2) + step];
    }
    return tables;
}

/* Joins the codes of all pieces in hand except the pawns, which need a word to themselves. */
static ALWAYS_INLINE struct joined_codes join_hands(const struct code_tables *tables,
                                                    const struct shogi_position *position)
{
    const vbytes counts =
        load_table((const uint8_t *)position + offsetof(struct shogi_position, hands));
    const voctets first_places = {1, 4, SHOGI_HAND_KINDS + 1, SHOGI_HAND_KINDS + 4};
    struct joined_codes joined = {.bits = {0}, .lengths = {0}};
#pragma GCC unroll 3
    for (unsigned step = 0; step < 3; step++) {
        const voctets token_lengths = {
            SHOGI_HAND_TOKEN_LENGTH(1 + step), SHOGI_HAND_TOKEN_LENGTH(4 + step),
            SHOGI_HAND_TOKEN_LENGTH(1 + step), SHOGI_HAND_TOKEN_LENGTH(4 + step)};
        const vbytes count = look_up(counts, (vbytes)((first_places + step) | ~UINT64_C(255)));
        const voctets run = (voctets)_mm256_mul_epu32((vraw)count, (vraw)token_lengths);
        joined.bits |= (tables->hand_runs[step] & ~(~(voctets){0} << run)) << joined.lengths;
        joined.lengths += run;
    }
    return joined;
}

/* `words` holds the 256 bits of the position. For each word, `places` holds the offset of the next
 * bit from the start of that word. */
struct stream {
    voctets words, places;
};

/* A shift by a negative count, or by more than 63, gives 0. */
static ALWAYS_INLINE void append(struct stream *stream, uint64_t bits, uint64_t length)
{
    const vraw copies = _mm256_set1_epi64x((long long)bits);
    stream->words |= (voctets)_mm256_sllv_epi64(copies, (vraw)stream->places) |
                     (voctets)_mm256_srlv_epi64(copies, (vraw)-stream->places);
    stream->places += length;
}

static ALWAYS_INLINE void append_lanes(struct stream *stream, struct joined_codes codes, int first,
                                       int end)
{
#pragma GCC unroll 4
    for (int lane = first; lane < end; lane++)
        append(stream, codes.bits[lane], codes.lengths[lane]);
}

/* Returns false if the position lacks some pieces. The portable code must then pack it. */
static ALWAYS_INLINE bool pack_full_set(const struct shogi_codebook *book,
                                        const struct code_tables *tables,
                                        const struct shogi_position *position, uint8_t *packed)
{
    /* The board is the first member of the position. The third load reads into the later
     * members. */
    const vraw *board = (const void *)position;
    const vbytes last_squares =
        (vbytes)_mm256_loadu_si256(board + 2) & (vbytes)(voctets){UINT64_MAX, UINT64_MAX, 255, 0};
    struct stream stream = {.words = {shogi_packed_header(position)},
                            .places = SHOGI_HEADER_BITS - (voctets){0, 64, 128, 192}};
    append_lanes(&stream, join_codes(tables, (vbytes)_mm256_loadu_si256(board)), 0, 4);
    append_lanes(&stream, join_codes(tables, (vbytes)_mm256_loadu_si256(board + 1)), 0, 4);
    append_lanes(&stream, join_codes(tables, last_squares), 0, 3);
    stream.places -= 7; /* The 7 bytes after the last square were coded as empty squares. */

    const struct joined_codes hands = join_hands(tables, position);
#pragma GCC unroll 2
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        const uint64_t pawns = (uint64_t)position->hands[side][0] * SHOGI_HAND_TOKEN_LENGTH(0);
        append(&stream, _bzhi_u64(book->hand_run[side][0], (unsigned)pawns), pawns);
        append_lanes(&stream, hands, 2 * side, 2 * side + 2);
    }
    memcpy(packed, &stream.words, SHOGI_PACKED_SIZE);
    return stream.places[0] == 8 * (uint64_t)SHOGI_PACKED_SIZE;
}

void shogi_pack_avx2(const struct shogi_layout *layout, const struct shogi_sample *samples,
                     size_t count, uint8_t *records)
{
    const struct shogi_codebook *book = shogi_codebook(layout->packing);
    const struct code_tables tables = load_tables(book);
    for (size_t i = 0; i < count; i++, records += layout->size) {
        if (!pack_full_set(book, &tables, &samples[i].position, records))
            shogi_pack_portable(layout, &samples[i], 1, records);
    }
}
