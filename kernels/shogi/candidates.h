/* Candidates are the moves that a search visited in one position, as hcpe3 stores them. */
#ifndef KERNELS_SHOGI_CANDIDATES_H
#define KERNELS_SHOGI_CANDIDATES_H

#include "kernels/policies.h"
#include "kernels/shogi/legality.h"

enum {
    SHOGI_CANDIDATE_SIZE = 4, /* A 16-bit move, followed by its 16-bit visit count. */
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

static inline void shogi_measure_policy(struct policy_stats *stats,
                                        struct shogi_candidates candidates)
{
    struct policy_measure measure = {0};
    for (size_t i = 0; i < candidates.count; i++)
        policy_add_weight(&measure, (float)shogi_candidate_visits(candidates, i));
    policy_stats_add(stats, &measure);
}

/* Each of these returns the index of the first such candidate, or the count if there is none. */
size_t shogi_find_illegal_candidate(const struct shogi_position *position,
                                    struct shogi_candidates candidates);
size_t shogi_find_repeated_candidate(struct shogi_candidates candidates);
/* Checks all candidates with the rules of legality.h, without any prefilter. */
uint32_t shogi_candidate_faults(const struct shogi_position *position,
                                struct shogi_candidates candidates);

#endif
