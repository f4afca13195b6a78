#include "formats/shogi/games/games.h"

#include <pthread.h>

#include "kernels/shogi/unpack.h"

const struct game_faults shogi_game_faults = {
    .syntax = SHOGI_SYNTAX,
    .bad_moves = SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL,
    .broken_game = SHOGI_BROKEN_GAME,
    .odd_ending = SHOGI_RESULT_FLAGS,
    .harmless = SHOGI_HAND_ORDER | SHOGI_RESULT_FLAGS | SHOGI_NO_RESULT | SHOGI_ONE_KING |
                SHOGI_GAME_EMPTY | SHOGI_DECLARATION | SHOGI_HANDICAP,
};

void game_start_from_hcp(struct game *game, const uint8_t *hcp)
{
    struct shogi_unpack_notes notes;
    const fault_set faults =
        shogi_unpack(&shogi_codebook(SHOGI_HCP)->decoder, hcp, &game->start.shogi, &notes);
    game->faults |=
        faults | (faults & SHOGI_UNDECODABLE ? 0 : shogi_position_faults(&game->start.shogi));
}

enum ending ending_of_flags(unsigned flags, enum winner winner)
{
    if (flags & SHOGI_ENDED_BY_REPETITION)
        return ENDING_REPETITION;
    if (flags & SHOGI_ENDED_BY_DECLARATION)
        return ENDING_DECLARATION;
    if (flags & SHOGI_ENDED_BY_MOVE_LIMIT)
        return ENDING_MOVE_LIMIT;
    return winner == WINNER_UNKNOWN  ? ENDING_UNKNOWN
           : winner == WINNER_NOBODY ? ENDING_DRAW
                                     : ENDING_RESIGNATION;
}

static struct shogi_position opening;

static void set_up_opening(void)
{
    static const int back_rank[] = {SHOGI_LANCE, SHOGI_KNIGHT, SHOGI_SILVER, SHOGI_GOLD,
                                    SHOGI_KING};
    for (size_t file = 0; file < 9; file++) {
        opening.board[9 * file + 8] = (uint8_t)back_rank[min_u64(file, 8 - file)];
        opening.board[9 * file + 7] = file == 1 ? SHOGI_ROOK : file == 7 ? SHOGI_BISHOP : 0;
        opening.board[9 * file + 6] = SHOGI_PAWN;
    }
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        if (square % 9 > 5 && opening.board[square])
            opening.board[SHOGI_SQUARES - 1 - square] =
                (uint8_t)shogi_piece(SHOGI_WHITE, opening.board[square]);
    }
    opening.king[SHOGI_BLACK] = 9 * 4 + 8;
    opening.king[SHOGI_WHITE] = 9 * 4;
}

const struct shogi_position *standard_opening(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_opening);
    return &opening;
}
