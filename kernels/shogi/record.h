/* Checks the position and the move of one packed record, on the host or the device. */
#ifndef KERNELS_SHOGI_RECORD_H
#define KERNELS_SHOGI_RECORD_H

#include "kernels/shogi/legality.h"
#include "kernels/shogi/sample.h"
#include "kernels/shogi/unpack.h"

enum shogi_move_encoding {
    SHOGI_NO_MOVE,
    SHOGI_APERY_MOVE,
    SHOGI_YANEURA_MOVE,
};

enum {
    SHOGI_SCORE_OFFSET = 32,
    SHOGI_MOVE_OFFSET = 34,
    SHOGI_MAX_RECORD = 40,

    HCPE_RESULT_OFFSET = 36,
    HCPE_WINNER_BITS = 3,
    PSV_PLY_OFFSET = 36,
    PSV_RESULT_OFFSET = 38,
};

/* Describes a fixed-size record. It starts with a packed position, and any score and move lie at
 * the offsets above. `size` is at most SHOGI_MAX_RECORD, which the prefilters' buffers assume. */
struct shogi_layout {
    unsigned size;
    enum shogi_packing packing;
    enum shogi_move_encoding move;
};

/* A prefilter gives each record one byte, its mark. The mark is either the record's exact faults,
 * if all are among SHOGI_PREFILTERED_FAULTS, or this value, which asks the caller to run
 * shogi_record_faults. */
enum {
    SHOGI_NEEDS_FULL_CHECK = 0x80,
};

static inline HOST_DEVICE uint16_t shogi_record_move(const struct shogi_layout *layout,
                                                     const uint8_t *record)
{
    if (layout->move == SHOGI_NO_MOVE)
        return 0;
    uint16_t stored = load_le16(record + SHOGI_MOVE_OFFSET);
    return layout->move == SHOGI_APERY_MOVE ? stored : shogi_move_from_yaneura(stored);
}

/* The encoding of the move tells the formats apart: hcp has none, hcpe has Apery's, and psv has
 * YaneuraOu's. */
static ALWAYS_INLINE HOST_DEVICE struct shogi_targets
shogi_record_targets(const struct shogi_layout *layout, const uint8_t *record)
{
    struct shogi_targets targets = {0, 0, 0, 0, 0, 0};
    if (layout->move == SHOGI_NO_MOVE)
        return targets;
    targets.move = shogi_record_move(layout, record);
    targets.score = (int16_t)load_le16(record + SHOGI_SCORE_OFFSET);
    targets.known = SHOGI_KNOWS_BOTH;
    if (layout->move == SHOGI_APERY_MOVE) {
        /* By turn, then by winner: nobody, Black, White, invalid. */
        static const int8_t for_mover[2][4] = {{0, 1, -1, 2}, {0, -1, 1, 2}};
        targets.result = for_mover[record[0] & 1][record[HCPE_RESULT_OFFSET] & HCPE_WINNER_BITS];
        targets.ending = record[HCPE_RESULT_OFFSET] & (uint8_t)~HCPE_WINNER_BITS;
        return targets;
    }
    targets.ply = load_le16(record + PSV_PLY_OFFSET);
    targets.result = (int8_t)record[PSV_RESULT_OFFSET];
    /* The checks test for mate scores anyway, so this order keeps ordinary records fast. */
    const bool is_extreme = targets.score >= SHOGI_MATE_SCORE || targets.score <= -SHOGI_MATE_SCORE;
    if (__builtin_expect(is_extreme, 0) && targets.score == SHOGI_SCORE_NONE)
        targets.known = SHOGI_KNOWS_RESULT;
    return targets;
}

static inline HOST_DEVICE uint32_t shogi_record_faults(const struct shogi_decoder *decoder,
                                                       const struct shogi_layout *layout,
                                                       const uint8_t *record)
{
    struct shogi_position position;
    struct shogi_unpack_notes notes;
    uint32_t faults = shogi_unpack(decoder, record, &position, &notes);
    if (faults & SHOGI_UNDECODABLE)
        return faults;
    faults |= shogi_position_faults(&position);
    if (layout->move != SHOGI_NO_MOVE)
        faults |= shogi_move_faults(&position, shogi_record_move(layout, record));
    return faults;
}

#endif
