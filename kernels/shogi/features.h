/* Defines dlshogi's input planes, for the host and the device. The board is rotated so that the
 * side to move plays upwards and is side 0.
 *
 * features1 has 31 planes for each side: 14 for its pieces by type, 14 for the squares that each
 * type attacks, and 3 for the squares that it attacks at least once, twice and three times.
 *
 * features2 has 28 planes for each side, one for each piece in hand, and then 1 that is set if the
 * side to move is in check. It may have 31 more for each side, about the rule of entering kings.
 * Each of these planes is all 0 or all 1. */
#ifndef KERNELS_SHOGI_FEATURES_H
#define KERNELS_SHOGI_FEATURES_H

#include "kernels/shogi/attack.h"

enum {
    FEATURE_ATTACKS = SHOGI_LAST_TYPE,
    FEATURE_COUNTS = 2 * SHOGI_LAST_TYPE,
    MAX_COUNTED_ATTACKS = 3,
    BOARD_PLANES_OF_A_SIDE = FEATURE_COUNTS + MAX_COUNTED_ATTACKS,
    BOARD_PLANES = 2 * BOARD_PLANES_OF_A_SIDE,
    HAND_PLANES_OF_A_SIDE = 28,
    CHECK_PLANE = 2 * HAND_PLANES_OF_A_SIDE,
    FLAT_PLANES = CHECK_PLANE + 1,
    ENTERING_PLANES_OF_A_SIDE = 31,
    MAX_FLAT_PLANES = FLAT_PLANES + 2 * ENTERING_PLANES_OF_A_SIDE,
};

/* The arrays are either all in host memory or all on the device. The positions need not be valid:
 * no byte values cause an access out of bounds. */
struct feature_job {
    size_t count;
    const uint8_t *boards, *hands, *turns;
    /* These must be aligned to 64 bytes, and have room up to the next multiple of 64 bytes. */
    float *features1, *features2;

    /* NULL if no policies are wanted. A record's labels must be in range and distinct. */
    float *policies;
    const uint32_t *policy_starts; /* Has count + 1 offsets into the next two arrays. */
    const uint16_t *policy_labels;
    const float *policy_probabilities;

    const uint64_t *entering_planes; /* NULL, or the bits of each position's further planes. */
};

static inline HOST_DEVICE unsigned feature_flat_planes(const struct feature_job *job)
{
    return job->entering_planes ? MAX_FLAT_PLANES : FLAT_PLANES;
}

/* Returns the piece on a square of the rotated board, or 0 if the byte there is no piece. */
static inline HOST_DEVICE int feature_piece(const uint8_t *board, int turn, int square)
{
    const int piece = board[turn ? SHOGI_SQUARES - 1 - square : square];
    const int type = shogi_type_of(piece);
    return type == 0 || type > SHOGI_LAST_TYPE || shogi_side_of(piece) > SHOGI_WHITE
               ? 0
               : piece ^ shogi_piece(turn, 0);
}

/* Returns the piece that attacks `square` from `direction`, or 0. Directions 8 to 11 are knight
 * jumps. */
static inline HOST_DEVICE int feature_attacker(const uint8_t *board, int turn, int square,
                                               int direction)
{
    int file = square / 9;
    int rank = square % 9;
    if (direction >= 8) {
        const int side = direction & 1;
        const int knight = shogi_piece(side, SHOGI_KNIGHT);
        file += (direction & 2) - 1;
        rank += side == SHOGI_BLACK ? 2 : -2;
        return shogi_on_board(file, rank) && feature_piece(board, turn, 9 * file + rank) == knight
                   ? knight
                   : 0;
    }
    for (bool adjacent = true;; adjacent = false) {
        file += shogi_file_step(direction);
        rank += shogi_rank_step(direction);
        if (!shogi_on_board(file, rank))
            return 0;
        const int piece = feature_piece(board, turn, 9 * file + rank);
        if (piece)
            return shogi_moves_along(piece, 7 - direction, adjacent) ? piece : 0;
    }
}

static inline HOST_DEVICE int feature_plane_of(int piece)
{
    return BOARD_PLANES_OF_A_SIDE * shogi_side_of(piece) + shogi_type_of(piece) - 1;
}

/* Returns a bit for each plane of features1 that is set on `square`. */
static inline HOST_DEVICE uint64_t feature_planes_at(const uint8_t *board, int turn, int square)
{
    const int own = feature_piece(board, turn, square);
    uint64_t planes = own ? UINT64_C(1) << feature_plane_of(own) : 0;
    for (int direction = 0; direction < 12; direction++) {
        const int piece = feature_attacker(board, turn, square, direction);
        if (!piece)
            continue;
        const int counts = BOARD_PLANES_OF_A_SIDE * shogi_side_of(piece) + FEATURE_COUNTS;
        planes |= UINT64_C(1) << (feature_plane_of(piece) + FEATURE_ATTACKS) |
                  ((planes >> counts << 1 | 1) & 7) << counts;
    }
    return planes;
}

static inline HOST_DEVICE bool feature_shows_check(uint64_t planes)
{
    return planes >> (SHOGI_KING - 1) & planes >> (BOARD_PLANES_OF_A_SIDE + FEATURE_COUNTS) & 1;
}

/* Returns a bit for each plane of features2 that the pieces in hand set. */
static inline HOST_DEVICE uint64_t feature_hand_planes(const uint8_t *hands, int turn)
{
    uint64_t planes = 0;
    for (int side = 0, first = 0; side < 2; side++) {
        for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
            const int most = index == 0 ? 8 : index < 5 ? 4 : 2;
            const int held = hands[SHOGI_HAND_KINDS * (side ^ turn) + index];
            planes |= ((UINT64_C(1) << (held < most ? held : most)) - 1) << first;
            first += most;
        }
    }
    return planes;
}

#endif
