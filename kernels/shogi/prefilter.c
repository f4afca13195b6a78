#include "kernels/shogi/prefilter.h"

#include "kernels/shogi/pack.h"

static void prefilter_portable(const struct shogi_layout *layout, const uint8_t *records,
                               size_t count, uint8_t *marks)
{
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    for (size_t i = 0; i < count; i++) {
        const uint32_t faults = shogi_record_faults(decoder, layout, records + i * layout->size);
        marks[i] =
            faults & ~(uint32_t)SHOGI_PREFILTERED_FAULTS ? SHOGI_NEEDS_FULL_CHECK : (uint8_t)faults;
    }
}

static void unpack_portable(const struct shogi_layout *layout, const uint8_t *records, size_t count,
                            struct shogi_sample *samples)
{
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    struct shogi_unpack_notes notes;
    for (size_t i = 0; i < count; i++)
        shogi_unpack(decoder, records + i * layout->size, &samples[i].position, &notes);
}

static const struct shogi_cpu_kernels portable_kernels = {
    .prefilter = prefilter_portable, .unpack = unpack_portable, .pack = shogi_pack_portable};

static const struct shogi_cpu_kernels *const cpu_kernels[SIMD_LEVELS] = {
    [SIMD_PORTABLE] = &portable_kernels,
#ifdef __x86_64__
    [SIMD_AVX2] = &shogi_avx2_kernels,
    [SIMD_AVX512] = &shogi_avx512_kernels,
#endif
};

void shogi_prefilter(const struct compute *compute, const struct shogi_layout *layout,
                     const uint8_t *records, size_t count, uint8_t *marks)
{
    cpu_kernels[compute->simd]->prefilter(layout, records, count, marks);
}

void shogi_find_faults(const struct compute *compute, const struct shogi_layout *layout,
                       const uint8_t *records, size_t count, uint64_t *faults)
{
    enum {
        RUN = 64
    };
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    /* The marks are stored in the last eighth of `faults`. Each is read before it is
     * overwritten. */
    uint8_t *marks = (uint8_t *)(faults + count) - count;
    shogi_prefilter(compute, layout, records, count, marks);

    for (size_t first = 0; first < count; first += RUN) {
        const size_t length = min_u64(RUN, count - first);
        uint8_t run[RUN];
        uint8_t any_mark = 0;
        memcpy(run, marks + first, length);
        for (size_t i = 0; i < length; i++) {
            faults[first + i] = run[i];
            any_mark |= run[i];
        }
        for (size_t i = first; (any_mark & SHOGI_NEEDS_FULL_CHECK) && i < first + length; i++) {
            if (faults[i] == SHOGI_NEEDS_FULL_CHECK)
                faults[i] = shogi_record_faults(decoder, layout, records + i * layout->size);
        }
    }
}

void shogi_pack_all(const struct compute *compute, const struct shogi_layout *layout,
                    const struct shogi_sample *samples, size_t count, uint8_t *records)
{
    cpu_kernels[compute->simd]->pack(layout, samples, count, records);
}

void shogi_unpack_all(const struct compute *compute, const struct shogi_layout *layout,
                      const uint8_t *records, size_t count, struct shogi_sample *samples)
{
    cpu_kernels[compute->simd]->unpack(layout, records, count, samples);
}
