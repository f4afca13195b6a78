#include "kernels/chess/prefilter.h"

#include "kernels/chess/loops.h"

const struct chess_kernels *chess_kernels(enum simd_level level)
{
    static const struct chess_kernels portable = CHESS_KERNELS;
#ifdef __x86_64__
    if (level >= SIMD_AVX2)
        return &chess_avx2_kernels;
#endif
    (void)level;
    return &portable;
}

const struct chess_prefilters *chess_prefilters(enum simd_level level)
{
#ifdef __x86_64__
    if (level >= SIMD_AVX2)
        return level >= SIMD_AVX512 ? &chess_avx512_prefilters : &chess_avx2_prefilters;
#endif
    (void)level;
    return NULL;
}

void chess_find_faults(enum simd_level level, enum chess_packing packing, const uint8_t *records,
                       size_t count, uint64_t *faults)
{
    const struct chess_kernels *kernels = chess_kernels(level);
    const struct chess_prefilters *prefilters = chess_prefilters(level);
    const size_t size = chess_record_size(packing);
    size_t first = 0;
    for (; prefilters && first + CHESS_PREFILTER_GROUP <= count; first += CHESS_PREFILTER_GROUP) {
        uint64_t undecided = prefilters->prefilter(packing, records + first * size, faults + first);
        for (; undecided; undecided &= undecided - 1) {
            const size_t i = first + (size_t)trailing_zeros(undecided);
            kernels->find_faults(packing, records + i * size, 1, &faults[i]);
        }
    }
    kernels->find_faults(packing, records + first * size, count - first, faults + first);
}
