/* Checks, packs and unpacks batches of shogi records on the worker's CPU.
 *
 * Checking has two steps. A fast prefilter accepts ordinary records, and the full check of
 * legality.h runs only on the records that the prefilter cannot decide. */
#ifndef KERNELS_SHOGI_PREFILTER_H
#define KERNELS_SHOGI_PREFILTER_H

#include "kernels/compute.h"
#include "kernels/shogi/record.h"
#include "kernels/shogi/sample.h"

/* Writes one mark for each record; see SHOGI_NEEDS_FULL_CHECK. */
void shogi_prefilter(const struct compute *compute, const struct shogi_layout *layout,
                     const uint8_t *records, size_t count, uint8_t *marks);

/* Runs both steps, and writes the faults of each record's position and move. */
void shogi_find_faults(const struct compute *compute, const struct shogi_layout *layout,
                       const uint8_t *records, size_t count, uint64_t *faults);

/* Writes the first 32 bytes of each record; see pack.h. */
void shogi_pack_all(const struct compute *compute, const struct shogi_layout *layout,
                    const struct shogi_sample *samples, size_t count, uint8_t *records);

/* Fills in the samples' positions. An undecodable record gives a meaningless position. */
void shogi_unpack_all(const struct compute *compute, const struct shogi_layout *layout,
                      const uint8_t *records, size_t count, struct shogi_sample *samples);

struct shogi_cpu_kernels {
    void (*prefilter)(const struct shogi_layout *layout, const uint8_t *records, size_t count,
                      uint8_t *marks);
    void (*unpack)(const struct shogi_layout *layout, const uint8_t *records, size_t count,
                   struct shogi_sample *samples);
    void (*pack)(const struct shogi_layout *layout, const struct shogi_sample *samples,
                 size_t count, uint8_t *records);
};

extern const struct shogi_cpu_kernels shogi_avx2_kernels;
extern const struct shogi_cpu_kernels shogi_avx512_kernels;

#endif
