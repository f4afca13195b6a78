/* Batches of packed records, on whichever device a worker has. */
#ifndef KERNELS_SHOGI_SCREEN_H
#define KERNELS_SHOGI_SCREEN_H

#include "kernels/compute.h"
#include "kernels/shogi/record.h"
#include "kernels/shogi/sample.h"

/* Writes one mark per record; see SHOGI_LOOK_CLOSER. */
void shogi_prefilter(struct compute *compute, const struct shogi_layout *layout,
                     const uint8_t *records, size_t count, uint8_t *marks);

/* The faults of each record's position and move: a screen, and a closer look where it asks. */
void shogi_find_faults(struct compute *compute, const struct shogi_layout *layout,
                       const uint8_t *records, size_t count, uint64_t *faults);

/* Writes the first 32 bytes of each record; see pack.h. */
void shogi_pack_all(const struct compute *compute, const struct shogi_layout *layout,
                    const struct shogi_sample *samples, size_t count, uint8_t *records);

/* Fills in the samples' positions. That of an undecodable record is meaningless. */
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
