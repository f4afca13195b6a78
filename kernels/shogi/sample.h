/* Defines the sample that every shogi format decodes to and encodes from. */
#ifndef KERNELS_SHOGI_SAMPLE_H
#define KERNELS_SHOGI_SAMPLE_H

#include "kernels/shogi/faults.h"
#include "kernels/shogi/position.h"

enum {
    SHOGI_KNOWS_SCORE = 1,
    SHOGI_KNOWS_RESULT = 2,
    SHOGI_KNOWS_BOTH = SHOGI_KNOWS_SCORE | SHOGI_KNOWS_RESULT,
};

/* The flags that hcpe2 stores in its result byte. */
enum {
    SHOGI_ENDED_BY_REPETITION = 4,
    SHOGI_ENDED_BY_DECLARATION = 8,
    SHOGI_ENDED_BY_MOVE_LIMIT = 16,
    SHOGI_ENDING_FLAGS =
        SHOGI_ENDED_BY_REPETITION | SHOGI_ENDED_BY_DECLARATION | SHOGI_ENDED_BY_MOVE_LIMIT,
};

enum {
    SHOGI_MATE_SCORE = 30000,
    SHOGI_SCORE_INFINITE = 32001,
    SHOGI_SCORE_NONE = 32002,
};

/* The training targets of a position. The score and the result are for the side to move, and are 0
 * if they are not known. */
struct shogi_targets {
    uint16_t move;
    int16_t score;
    uint16_t ply;
    int8_t result; /* 1, 0 or -1 in a good record. */
    uint8_t known;
    uint16_t ending; /* It has 16 bits so that the struct has no padding, which slows copies. */
};

struct shogi_sample {
    struct shogi_position position;
    struct shogi_targets targets;
};

static inline HOST_DEVICE uint32_t shogi_score_faults(int score, int result)
{
    if (score == INT16_MIN)
        return SHOGI_SCORE_RANGE;
    if (score == SHOGI_SCORE_INFINITE || score == SHOGI_SCORE_NONE)
        return SHOGI_SCORE_MARKER;
    /* A draw contradicts nothing: some writers store 0 for every result. */
    bool contradicts =
        (score >= SHOGI_MATE_SCORE && result == -1) || (score <= -SHOGI_MATE_SCORE && result == 1);
    return contradicts ? SHOGI_SCORE_RESULT : 0;
}

static inline HOST_DEVICE bool shogi_ending_is_odd(unsigned ending, int result)
{
    return (ending & ~(unsigned)SHOGI_ENDING_FLAGS) || (ending & (ending - 1)) ||
           (ending == SHOGI_ENDED_BY_DECLARATION && result == 0) ||
           (ending == SHOGI_ENDED_BY_MOVE_LIMIT && result != 0);
}

static ALWAYS_INLINE HOST_DEVICE uint32_t shogi_targets_faults(const struct shogi_targets *targets)
{
    uint32_t faults = 0;
    if (targets->result < -1 || targets->result > 1)
        faults |= SHOGI_RESULT_RANGE;
    else if (targets->ending && shogi_ending_is_odd(targets->ending, targets->result))
        faults |= SHOGI_RESULT_FLAGS;
    if (targets->score <= -SHOGI_MATE_SCORE || targets->score >= SHOGI_MATE_SCORE)
        faults |= shogi_score_faults(targets->score, targets->result);
    return faults;
}

#endif
