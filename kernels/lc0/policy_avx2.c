#include "kernels/lc0/policy_loops.h"

#include <immintrin.h>

void lc0_add_reach_avx2(const struct lc0_reach *reach, struct lc0_moves *moves)
{
    for (size_t i = 0; i < reach->count; i++) {
        const struct lc0_origin *origin = reach->pieces[i].origin;
        const uint64_t bits = _pext_u64(reach->pieces[i].targets, origin->targets);
        uint64_t *words = moves->words + origin->first_index / 64;
        words[0] |= bits << origin->first_index % 64;
        words[1] |= bits >> 1 >> (63 - origin->first_index % 64);
    }
}

static ALWAYS_INLINE uint64_t marked_of_32(const uint8_t *entries, __m256i marks)
{
    __m256i marked[4];
    UNROLL_ON_HOST
    for (size_t i = 0; i < COUNT_OF(marked); i++)
        marked[i] = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)entries + i), marks);
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(marked[0], marked[1]),
                                             _mm256_packs_epi32(marked[2], marked[3]));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

void lc0_find_listed_avx2(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed)
{
    const __m256i marks = _mm256_set1_epi32((int)mark_bits);
    for (size_t word = 0; word < LC0_MOVES / 64; word++) {
        const uint8_t *entries = policy + 64 * word * sizeof mark_bits;
        listed->words[word] = ~(marked_of_32(entries, marks) |
                                marked_of_32(entries + 32 * sizeof mark_bits, marks) << 32);
    }
    uint64_t rest = 0;
    for (size_t index = (size_t)LC0_MOVES / 64 * 64; index < LC0_MOVES; index++)
        rest |= (uint64_t)(load_le32(policy + index * sizeof mark_bits) != mark_bits) << index % 64;
    listed->words[LC0_MOVES / 64] = rest;
}
