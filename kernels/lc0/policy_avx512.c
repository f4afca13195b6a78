#include <immintrin.h>

#include "kernels/lc0/policy_loops.h"

typedef uint16_t index_lanes __attribute__((vector_size(64)));

enum {
    GROUP = 32,
    WHOLE_GROUPS = LC0_MOVES / GROUP,
};

size_t lc0_list_listed_avx512(const uint8_t *policy, uint32_t mark_bits, struct lc0_moves *listed,
                              uint16_t indices[LC0_MOVES])
{
    const __m512i marks = _mm512_set1_epi32((int)mark_bits);
    index_lanes numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                           16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    size_t count = 0;
    for (size_t group = 0; group < WHOLE_GROUPS; group++, numbers += GROUP) {
        const uint8_t *entries = policy + group * GROUP * sizeof mark_bits;
        const uint32_t bits = _mm512_kunpackw(
            _mm512_cmpneq_epi32_mask(_mm512_loadu_si512(entries + sizeof marks), marks),
            _mm512_cmpneq_epi32_mask(_mm512_loadu_si512(entries), marks));
        memcpy((uint8_t *)listed->words + group * sizeof bits, &bits, sizeof bits);
        _mm512_storeu_si512(indices + count, _mm512_maskz_compress_epi16(bits, (__m512i)numbers));
        count += (size_t)count_bits(bits);
    }
    listed->words[LC0_MOVE_WORDS - 1] = 0;
    for (unsigned index = WHOLE_GROUPS * GROUP; index < LC0_MOVES; index++) {
        if (load_le32(policy + index * sizeof mark_bits) != mark_bits) {
            lc0_moves_add(listed, index);
            indices[count++] = (uint16_t)index;
        }
    }
    return count;
}
