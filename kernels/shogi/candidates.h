/* The moves that a search visited in one position, as hcpe3 stores them. */
#ifndef KERNELS_SHOGI_CANDIDATES_H
#define KERNELS_SHOGI_CANDIDATES_H

#include "kernels/shogi/legality.h"

enum {
    SHOGI_CANDIDATE_SIZE = 4, /* A move, and its visits. */
    SHOGI_MAX_MOVES = 593,
};

struct shogi_candidates {
    const uint8_t *bytes;
    size_t count;
};

static inline unsigned shogi_candidate_move(struct shogi_candidates candidates, size_t index)
{
    return load_le16(candidates.bytes + index * SHOGI_CANDIDATE_SIZE);
}

static inline unsigned shogi_candidate_visits(struct shogi_candidates candidates, size_t index)
{
    return load_le16(candidates.bytes + index * SHOGI_CANDIDATE_SIZE + sizeof(uint16_t));
}

/* These two return the first such index, or the count. */
size_t shogi_find_illegal_candidate(const struct shogi_position *position,
                                    struct shogi_candidates candidates);
size_t shogi_find_repeated_candidate(struct shogi_candidates candidates);
/* By the plain rules. */
uint32_t shogi_candidate_faults(const struct shogi_position *position,
                                struct shogi_candidates candidates);

#endif
