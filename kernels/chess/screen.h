/* Batches of chess records, on whichever device a worker has. */
#ifndef KERNELS_CHESS_SCREEN_H
#define KERNELS_CHESS_SCREEN_H

#include "kernels/chess/chain.h"
#include "kernels/chess/record.h"
#include "kernels/compute.h"

/* What is kept of an entry that has been judged. */
struct chess_brief {
    uint32_t faults;
    struct chess_targets targets;
    uint8_t turn;
};

struct chess_kernels {
    void (*find_faults)(enum chess_packing packing, const uint8_t *records, size_t count,
                        uint64_t *faults);
    /* Returns the faults that the sample itself does not show. */
    unsigned (*unpack)(enum chess_packing packing, const uint8_t *record,
                       struct chess_sample *sample);
    unsigned (*sample_faults)(const struct chess_sample *sample);

    /* These two are chain.h's. */
    void (*begin)(struct chess_chain *chain, const uint8_t *stem);
    enum chess_break (*advance)(struct chess_chain *chain, const uint8_t *stem, size_t size);
    /* Gives a brief of each entry from the chain's place on, up to its end or a break. */
    enum chess_break (*replay)(struct chess_chain *chain, const uint8_t *stem, size_t size,
                               struct chess_brief *briefs);
};

extern const struct chess_kernels chess_avx2_kernels;

const struct chess_kernels *chess_kernels(enum simd_level level);

/* On the GPU this is a screen, and a closer look where it asks. */
void chess_find_faults(struct compute *compute, enum chess_packing packing, const uint8_t *records,
                       size_t count, uint64_t *faults);

#endif
