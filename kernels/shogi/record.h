/* The position and move of one packed record: the full check, and a screen's view of it. */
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

/* A record starts with a packed position, has any score and move at the offsets above, and is at
 * most SHOGI_MAX_RECORD long: the screens keep copies of that size. */
struct shogi_layout {
    unsigned size;
    enum shogi_packing packing;
    enum shogi_move_encoding move;
};

/* A screen gives each record a mark: either exactly its faults, all of them among
 * SHOGI_PREFILTERED_FAULTS, or this, which leaves the record to shogi_record_faults. */
enum {
    SHOGI_LOOK_CLOSER = 0x80,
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

/* The portable screen, and the whole work of one GPU thread. */
static inline HOST_DEVICE uint8_t shogi_record_mark(const struct shogi_decoder *decoder,
                                                    const struct shogi_layout *layout,
                                                    const uint8_t *record)
{
    uint32_t faults = shogi_record_faults(decoder, layout, record);
    return faults & ~(uint32_t)SHOGI_PREFILTERED_FAULTS ? (uint8_t)SHOGI_LOOK_CLOSER
                                                        : (uint8_t)faults;
}

#endif
