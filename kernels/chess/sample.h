/* Defines and checks the sample of the Stockfish and bullet formats: a position with its
 * targets. */
#ifndef KERNELS_CHESS_SAMPLE_H
#define KERNELS_CHESS_SAMPLE_H

#include "kernels/chess/legality.h"

enum {
    CHESS_MAX_SCORE = 32000,
    CHESS_SKIP_SCORE = 32002, /* This score tells Stockfish's trainer to skip the entry. */
    CHESS_LAST_PLY = 16383,
    CHESS_NO_RESULT = INT8_MIN, /* Only a format with CHESS_FIELD_GAPS gives it this meaning. */
};

/* The score and the result are for the side to move. */
struct chess_targets {
    int16_t score;
    uint16_t ply; /* The first ply of a game is 0. */
    int8_t result;
    bool is_skipped; /* The score is CHESS_SKIP_SCORE, and the format gives it that meaning. */
};

struct chess_sample {
    struct chess_position position;
    struct chess_targets targets;
    uint16_t move, fullmove;
};

CHESS_INLINE struct chess_targets chess_stockfish_targets(int score, unsigned ply, int result)
{
    const struct chess_targets targets = {(int16_t)score, (uint16_t)ply, (int8_t)result,
                                          score == CHESS_SKIP_SCORE};
    return targets;
}

/* Turns White's score or result into that of the side to move, or back. */
CHESS_INLINE int16_t chess_turn_score(int score, unsigned turn)
{
    return (int16_t)(turn == CHESS_WHITE ? score : score < -INT16_MAX ? INT16_MAX : -score);
}

static inline uint16_t chess_ply_of(unsigned fullmove, unsigned turn)
{
    return (uint16_t)min_u64(2 * (fullmove - (fullmove > 0)) + turn, UINT16_MAX);
}

CHESS_INLINE unsigned chess_target_faults(const struct chess_sample *sample)
{
    const struct chess_targets *targets = &sample->targets;
    const bool is_huge = (unsigned)(targets->score + CHESS_MAX_SCORE) > 2 * CHESS_MAX_SCORE;
    return ((is_huge & !targets->is_skipped) ? CHESS_SCORE_RANGE : 0) |
           ((unsigned)(targets->result + 1) > 2 ? CHESS_RESULT_RANGE : 0) |
           (targets->ply > CHESS_LAST_PLY ? CHESS_PLY_RANGE : 0) |
           ((((targets->ply ^ sample->position.turn) & 1) | (sample->position.clock > targets->ply))
                ? CHESS_PLY_MISMATCH
                : 0);
}

/* Returns the faults that can change from ply to ply. `is_legal` tells whether the sample's move is
 * legal. */
CHESS_INLINE unsigned chess_ply_faults(const struct chess_sample *sample,
                                       struct chess_attack_info attack_info, bool is_legal)
{
    const unsigned faults =
        chess_transient_faults(&sample->position, attack_info) | chess_target_faults(sample);
    if (is_legal)
        return faults;
    return faults | (sample->move == CHESS_NO_MOVE ? CHESS_MOVE_MISSING : CHESS_MOVE_ILLEGAL) |
           (chess_has_legal_move(&sample->position, attack_info) ? 0 : CHESS_NO_LEGAL_MOVE);
}

CHESS_INLINE unsigned chess_standard_faults(const struct chess_position *position)
{
    return chess_persistent_faults(position) |
           (chess_nonstandard_rights(position) ? CHESS_CASTLING_RIGHTS : 0);
}

CHESS_INLINE unsigned chess_sample_faults(const struct chess_sample *sample)
{
    const struct chess_position *position = &sample->position;
    const unsigned layout = chess_layout_faults(position);
    if (layout)
        return layout;
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    return chess_standard_faults(position) |
           chess_ply_faults(sample, attack_info,
                            sample->move != CHESS_NO_MOVE &&
                                chess_is_legal(position, attack_info, sample->move));
}

#endif
