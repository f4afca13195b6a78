/* One candidate to a byte lane. Geometry is worked out, as a table by move would not fit in the
 * first cache. */
#include <immintrin.h>

#include "kernels/shogi/sieve.h"

typedef int8_t bytes __attribute__((vector_size(32)));

enum {
    LONGEST_PATH = 7,
    NINTH = 7282, /* Of 2^16. */
};

static ALWAYS_INLINE bytes look_up(const void *sixteen, bytes index)
{
    return (bytes)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(sixteen)),
                                      (__m256i)index);
}

/* Gives 0 past the board and the hand. */
static ALWAYS_INLINE bytes look_up_end(const uint8_t *table, bytes end)
{
    bytes found = {0};
    UNROLL_ON_HOST
    for (int first = 0; first <= SHOGI_DROP_ORIGIN; first += 16)
        found |= look_up(table + first, (bytes)_mm256_adds_epu8((__m256i)(end ^ (int8_t)first),
                                                                _mm256_set1_epi8(0x70)));
    return found;
}

/* Not 0 where the square is one of them. */
static ALWAYS_INLINE bytes is_among(const shogi_squares *squares, bytes square)
{
    static const uint8_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return look_up(squares, (bytes)_mm256_srli_epi16((__m256i)square, 3) & 15) &
           look_up(bits, square);
}

static ALWAYS_INLINE bytes file_of(bytes square)
{
    const __m256i ninth = _mm256_set1_epi16(NINTH);
    const __m256i even = _mm256_and_si256((__m256i)square, _mm256_set1_epi16(UINT8_MAX));
    const __m256i odd = _mm256_srli_epi16((__m256i)square, 8);
    return (bytes)_mm256_or_si256(_mm256_mulhi_epu16(even, ninth),
                                  _mm256_slli_epi16(_mm256_mulhi_epu16(odd, ninth), 8));
}

static ALWAYS_INLINE bytes nine_times(bytes file)
{
    static const uint8_t products[16] = {0,  9,  18, 27, 36,  45,  54, 63,
                                         72, 81, 90, 99, 108, 117, 126};
    return look_up(products, file);
}

static ALWAYS_INLINE bytes with_sign(int8_t magnitude, bytes signs)
{
    return (bytes)_mm256_sign_epi8(_mm256_set1_epi8(magnitude), (__m256i)signs);
}

struct moves {
    bytes from, to, promotes;
};

/* A move with its top bit set gets an origin that does not exist. */
static ALWAYS_INLINE struct moves load_moves(const uint8_t *candidates, size_t count)
{
    __m256i eighths[4];
    UNROLL_ON_HOST
    for (int i = 0; i < 4; i++) {
        const __m256i is_there = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count - 8 * i),
                                                    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        const uint8_t *first = candidates + min_u64(8 * (size_t)i, count) * SHOGI_CANDIDATE_SIZE;
        eighths[i] = _mm256_and_si256(_mm256_maskload_epi32((const int *)first, is_there),
                                      _mm256_set1_epi32(UINT16_MAX));
    }
    const __m256i early = _mm256_packus_epi32(eighths[0], eighths[1]);
    const __m256i late = _mm256_packus_epi32(eighths[2], eighths[3]);
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const __m256i seven_bits = _mm256_set1_epi16(INT8_MAX);
    const bytes high = (bytes)_mm256_permutevar8x32_epi32(
        _mm256_packus_epi16(_mm256_srli_epi16(early, 7), _mm256_srli_epi16(late, 7)), order);
    const bytes low = (bytes)_mm256_permutevar8x32_epi32(
        _mm256_packus_epi16(early & seven_bits, late & seven_bits), order);
    return (struct moves){high & INT8_MAX, low, high < 0};
}

/* Whether the type makes that step, with nothing in its way. */
static ALWAYS_INLINE bytes reaches(const struct shogi_sieve *sieve, bytes type, bytes from,
                                   bytes files, bytes ranks)
{
    const bytes sideways = (bytes)_mm256_abs_epi8((__m256i)files);
    const bytes lengthways = (bytes)_mm256_abs_epi8((__m256i)ranks);
    const bytes forwards = sieve->side == SHOGI_BLACK ? -ranks : ranks;
    const bytes is_straight = (files == 0) | (ranks == 0) | (sideways == lengthways);
    const bytes distance =
        is_straight & (bytes)_mm256_max_epi8((__m256i)sideways, (__m256i)lengthways);
    static const uint8_t headings[16] = {
        HEADING_BACK, 0, HEADING_AHEAD, HEADING_BACK_SIDE, HEADING_SIDE, HEADING_AHEAD_SIDE};
    const bytes heading =
        (is_straight & look_up(headings, ((files != 0) & 3) + with_sign(1, forwards) + 1)) |
        ((sideways == 1) & (forwards == 2) & HEADING_JUMP);
    const bytes is_far = distance > 1;
    const bytes allowed = (is_far & look_up(sieve->tables->slides, type)) |
                          (~is_far & look_up(sieve->tables->steps, type));

    const bytes step = with_sign(9, files) + with_sign(1, ranks);
    bytes blocked = {0};
    UNROLL_ON_HOST
    for (int i = 1; i <= LONGEST_PATH; i++) {
        from = (bytes)_mm256_add_epi8((__m256i)from, (__m256i)step); /* Wraps past the end. */
        blocked |= is_among(&sieve->occupied, from) & (distance > (int8_t)i);
    }
    return ((heading & allowed) != 0) & (blocked == 0);
}

uint32_t shogi_sieve_avx2(const struct shogi_sieve *sieve, const uint8_t *candidates, size_t count)
{
    const struct moves moves = load_moves(candidates, count);
    const bytes type = look_up_end(sieve->movers, moves.from);
    const bytes from_file = file_of(moves.from);
    const bytes to_file = file_of(moves.to);
    const bytes from_rank = moves.from - nine_times(from_file);
    const bytes to_rank = moves.to - nine_times(to_file);
    const bytes ahead_before = sieve->side == SHOGI_BLACK ? from_rank : 8 - from_rank;
    const bytes ahead_after = sieve->side == SHOGI_BLACK ? to_rank : 8 - to_rank;
    const bytes is_drop = moves.from > SHOGI_DROP_ORIGIN;

    const bytes may_promote =
        ~is_drop & (type <= SHOGI_ROOK) & ((ahead_before <= 2) | (ahead_after <= 2));
    const bytes may_stay = ahead_after >= look_up(sieve->tables->ranks_needed, type);
    const bytes to_drops =
        OBSTACLE_PIECE | ((type == SHOGI_PAWN) & (OBSTACLE_PAWN_FILE | OBSTACLE_BEFORE_KING));
    const bytes obstacles = look_up_end(sieve->obstacles, moves.to) &
                            ((is_drop & to_drops) | (~is_drop & OBSTACLE_FRIEND));
    const bytes passes =
        (type != 0) & (moves.to < SHOGI_SQUARES) & (obstacles == 0) &
        (is_among(&sieve->remedies, moves.to) != 0) &
        ((moves.promotes & may_promote) | (~moves.promotes & may_stay)) &
        (is_drop | reaches(sieve, type, moves.from, to_file - from_file, to_rank - from_rank));
    return _bzhi_u32(~(uint32_t)_mm256_movemask_epi8((__m256i)passes), (unsigned)count);
}
