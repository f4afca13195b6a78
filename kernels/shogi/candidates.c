#include "kernels/shogi/candidates.h"

size_t shogi_find_illegal_candidate(const struct shogi_position *position,
                                    struct shogi_candidates candidates)
{
    size_t index = 0;
    while (index < candidates.count &&
           !shogi_move_faults(position, shogi_candidate_move(candidates, index)))
        index++;
    return index;
}

size_t shogi_find_repeated_candidate(struct shogi_candidates candidates)
{
    uint8_t seen[(UINT16_MAX + 1) / 8] = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        const unsigned move = shogi_candidate_move(candidates, i);
        if (seen[move / 8] >> move % 8 & 1)
            return i;
        seen[move / 8] |= 1 << move % 8;
    }
    return candidates.count;
}

uint32_t shogi_candidate_faults(const struct shogi_position *position,
                                struct shogi_candidates candidates)
{
    unsigned visits = 0;
    for (size_t i = 0; i < candidates.count; i++)
        visits |= shogi_candidate_visits(candidates, i);
    /* A single candidate gets all the weight, whatever its visits. */
    const bool has_several = candidates.count > 1;
    return (shogi_find_illegal_candidate(position, candidates) < candidates.count
                ? SHOGI_CANDIDATE_ILLEGAL
                : 0) |
           (has_several && shogi_find_repeated_candidate(candidates) < candidates.count
                ? SHOGI_CANDIDATE_REPEATED
                : 0) |
           (has_several && !visits ? SHOGI_VISITS_ZERO : 0);
}
