/* Defines the functions of struct chess_kernels. This file is compiled once for any CPU, and once
 * for CPUs with AVX2 and BMI2. */
#ifndef KERNELS_CHESS_LOOPS_H
#define KERNELS_CHESS_LOOPS_H

#include "kernels/chess/prefilter.h"

static void find_faults(enum chess_packing packing, const uint8_t *records, size_t count,
                        uint64_t *faults)
{
    for (size_t i = 0; packing == CHESS_BIN && i < count; i++)
        faults[i] = chess_record_faults(CHESS_BIN, records + i * CHESS_BIN_SIZE);
    for (size_t i = 0; packing == CHESS_BULLET && i < count; i++)
        faults[i] = chess_record_faults(CHESS_BULLET, records + i * CHESS_BULLET_SIZE);
}

/* Makes the side a constant in each inlined copy, so that its shifts are constants too. The sides
 * alternate, so the branch between the copies predicts well. */
static ALWAYS_INLINE enum chess_break advance_after(uint8_t side, struct chess_chain *chain,
                                                    const uint8_t *stem, size_t size)
{
    chain->sample.position.turn = side;
    return chess_chain_advance(chain, stem, size);
}

static enum chess_break replay(struct chess_chain *place, const uint8_t *stem, size_t size,
                               struct chess_entry_result *entry_results)
{
    struct chess_chain chain = *place;
    enum chess_break cause = CHESS_UNBROKEN;
    while (!cause) {
        *entry_results++ = chess_entry_result_of(&chain);
        if (chain.left == 0)
            break;
        cause = chain.sample.position.turn == CHESS_WHITE
                    ? advance_after(CHESS_WHITE, &chain, stem, size)
                    : advance_after(CHESS_BLACK, &chain, stem, size);
    }
    *place = chain;
    return cause;
}

#define CHESS_KERNELS                                                                              \
    {                                                                                              \
        .find_faults = find_faults, .unpack = chess_unpack, .sample_faults = chess_sample_faults,  \
        .unpack_marlin = chess_unpack_marlin, .step = chess_step, .play_san = chess_play_san,      \
        .begin = chess_chain_begin, .advance = chess_chain_advance,                                \
        .read_entry = chess_chain_read_entry, .replay = replay                                     \
    }

#endif
