/* Checks the position and the move of one packed record, on the host or the device. */
#ifndef KERNELS_SHOGI_RECORD_H
#define KERNELS_SHOGI_RECORD_H

#include "kernels/shogi/legality.h"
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

/* Returns the record's mark. The portable prefilter and each GPU thread run this. */
static inline HOST_DEVICE uint8_t shogi_record_mark(const struct shogi_decoder *decoder,
                                                    const struct shogi_layout *layout,
                                                    const uint8_t *record)
{
    uint32_t faults = shogi_record_faults(decoder, layout, record);
    return faults & ~(uint32_t)SHOGI_PREFILTERED_FAULTS ? (uint8_t)SHOGI_NEEDS_FULL_CHECK
                                                        : (uint8_t)faults;
}

#endif
