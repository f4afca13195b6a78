/* What shogi's formats of games share. */
#ifndef FORMATS_SHOGI_GAMES_GAMES_H
#define FORMATS_SHOGI_GAMES_GAMES_H

#include "formats/games/format.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/candidates.h"
#include "kernels/shogi/sample.h"

#define WINNER_BLACK WINNER_FIRST
#define WINNER_WHITE WINNER_SECOND

extern const struct format hcpe3_format, pack_format, csa_format, kif_format, usi_format,
    plain_format;
extern const struct game_faults shogi_game_faults;

/* Unpacks a game's start from an hcp, and adds that position's faults. */
void game_start_from_hcp(struct game *game, const uint8_t *hcp);
/* Returns the ending that hcpe3's flags give. */
enum ending ending_of_flags(unsigned flags, enum winner winner);
/* Returns the start position of a game without a handicap. */
const struct shogi_position *standard_opening(void);

static inline struct shogi_candidates candidates_of(const struct ply *ply)
{
    return (struct shogi_candidates){ply->candidates, ply->candidate_count};
}

/* `results` has the result for the side that moves first, and then that for the other. */
static ALWAYS_INLINE struct shogi_targets
targets_at(const struct game *game, const struct ply *plies, size_t index, const int8_t *results)
{
    return (struct shogi_targets){
        .move = plies[index].move,
        .score = plies[index].score,
        .ply = (uint16_t)min_u64(game->start_ply + index, UINT16_MAX),
        .result = results[index & 1],
        .known = (plies[index].has_score ? SHOGI_KNOWS_SCORE : 0) |
                 (game->winner == WINNER_UNKNOWN ? 0 : SHOGI_KNOWS_RESULT),
    };
}

/* check.c */
void check_games(const struct check_request *request);
/* conversion.c: both of these append games in the target's format. */
void pack_games(const struct conversion *conversion, struct buffer *out);
void write_as_game(const struct format *target, const struct shogi_sample *sample,
                   struct shogi_candidates candidates, struct buffer *out);
/* details.c */
extern const struct record_ops game_record_ops;

#endif
