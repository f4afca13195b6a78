#include "kernels/simd/avx2.h"

#include "kernels/chess/lanes_bytes.h"

static ALWAYS_INLINE vboards if_any(vboards test, vboards a)
{
    return ~(vboards)(test == 0) & a;
}

static ALWAYS_INLINE vboards if_none(vboards test, vboards a)
{
    return (vboards)(test == 0) & a;
}

static ALWAYS_INLINE vboards if_above(vboards a, vboards b, vboards c)
{
    return (vboards)_mm256_cmpgt_epi64((vraw)a, (vraw)b) & c;
}

static ALWAYS_INLINE uint64_t any_lanes(vboards a)
{
    return (unsigned)_mm256_movemask_pd((__m256d)(a == 0)) ^ 15;
}

static ALWAYS_INLINE vboards count_squares(vboards a)
{
    return add_bytes(count_in_bytes((vbytes)a));
}

static ALWAYS_INLINE vboards gather(const uint8_t *bytes, vboards offsets)
{
    return (vboards){load_le64(bytes + offsets[0]), load_le64(bytes + offsets[1]),
                     load_le64(bytes + offsets[2]), load_le64(bytes + offsets[3])};
}

#include "kernels/chess/lanes_chains.h"
#include "kernels/chess/lanes_rows.h"

const struct chess_prefilters chess_avx2_prefilters = {.prefilter = prefilter_records,
                                                       .prefilter_rows = prefilter_rows,
                                                       .speculation = speculate_chains};
