#include "kernels/simd/avx512.h"

#include "kernels/chess/lanes_bytes.h"

static ALWAYS_INLINE vboards if_any(vboards test, vboards a)
{
    return (vboards)_mm512_maskz_mov_epi64(_mm512_test_epi64_mask((vraw)test, (vraw)test), (vraw)a);
}

static ALWAYS_INLINE vboards if_none(vboards test, vboards a)
{
    return (vboards)_mm512_maskz_mov_epi64(_mm512_testn_epi64_mask((vraw)test, (vraw)test),
                                           (vraw)a);
}

static ALWAYS_INLINE vboards if_above(vboards a, vboards b, vboards c)
{
    return (vboards)_mm512_maskz_mov_epi64(_mm512_cmpgt_epi64_mask((vraw)a, (vraw)b), (vraw)c);
}

static ALWAYS_INLINE uint64_t any_lanes(vboards a)
{
    return _mm512_test_epi64_mask((vraw)a, (vraw)a);
}

static ALWAYS_INLINE vboards count_squares(vboards a)
{
    return (vboards)_mm512_popcnt_epi64((vraw)a);
}

static ALWAYS_INLINE vboards gather(const uint8_t *bytes, vboards offsets)
{
    return (vboards)_mm512_i64gather_epi64((vraw)offsets, bytes, 1);
}

#include "kernels/chess/lanes_chains.h"
#include "kernels/chess/lanes_rows.h"

const struct chess_prefilters chess_avx512_prefilters = {.prefilter = prefilter_records,
                                                         .prefilter_rows = prefilter_rows,
                                                         .speculation = speculate_chains};
