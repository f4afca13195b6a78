/* One batch of games, as their formats parse them. A record is one ply: the position before a move.
 */
#ifndef FORMATS_SHOGI_GAMES_TABLE_H
#define FORMATS_SHOGI_GAMES_TABLE_H

#include "base/arena.h"
#include "formats/common/game_options.h"
#include "formats/reader.h"
#include "kernels/shogi/candidates.h"
#include "kernels/shogi/sample.h"

#define MAX_GAME (16 * MIB)

enum {
    MAX_PLIES = UINT16_MAX,
};

/* The first four are as in hcpe. */
enum winner {
    WINNER_NOBODY,
    WINNER_BLACK,
    WINNER_WHITE,
    WINNER_INVALID,
    WINNER_UNKNOWN,
};

struct ply {
    uint16_t move;
    int16_t score; /* The mover's. */
    bool has_score;
    bool is_no_sample; /* hcpe3 gives it no candidates. */
    uint16_t candidate_count;
    uint32_t offset;           /* In the game's bytes. */
    uint32_t line;             /* From the game's first, which is 0. */
    const uint8_t *candidates; /* In the game's bytes, or in the table's arena. */
};

struct game {
    struct shogi_position start;
    uint16_t start_ply;  /* The number of its first move, or 0 if that is not given. */
    uint32_t start_line; /* Where text gives `start`, counted as a ply's line is. */
    bool is_bare;        /* A position by itself, whose one ply has no move. */
    enum winner winner;
    enum ending ending;
    uint8_t flags, opponent; /* hcpe3's. */
    unsigned ratings[2];     /* By side, or 0. */

    /* Of the game as a whole, which all of its plies share. With one of SHOGI_UNDECODABLE or
     * SHOGI_BROKEN_GAME, `start` may be meaningless. */
    fault_set faults;
    size_t first_complaint, complaint_count;
    size_t first_ply, ply_count;
    bool is_placeholder; /* Its one ply stands for a bad game that has none. */

    /* The reader's. */
    const uint8_t *bytes;
    size_t size;
    uint64_t offset, line;

    /* The check's. */
    size_t first_dropped; /* Of its plies, or SIZE_MAX. */
    size_t culprit;       /* The ply whose move spoils it, or the one that repeats too often. */
    fault_set culprit_faults;
};

/* A parser's own words for one of a game's faults. */
struct complaint {
    fault_set fault;
    size_t ply; /* Within the game, or SIZE_MAX. */
    uint32_t line;
    const char *message;
};

/* A lack of memory sticks in `arena`. */
struct game_table {
    const struct format *format;
    uint64_t first_game;
    field_set seen_fields; /* By `find_fields`, and by `parse` in the input so far. */
    struct buffer games, plies, complaints;
    struct arena arena;
    struct shogi_replay *replay; /* NULL until it is needed. */
    struct buffer samples;       /* By ply, where the check keeps them. */
};

/* Starts a batch of no games. NULL without memory. */
struct game_table *game_table_begin(struct batch *batch, const struct format *format);

/* Adds a game with no plies and an unknown winner. The pointer lasts until the next is added.
 * Returns NULL without memory. */
struct game *game_add(struct game_table *table);
/* Adds plies of zeros to the last game. The pointer lasts until more are added. Returns NULL
 * without memory, or with a complaint past MAX_PLIES. */
struct ply *game_add_plies(struct game_table *table, size_t count);
/* Takes back the last game, and all that was added to it. */
void game_retract(struct game_table *table);
/* Takes back the last game's last ply. */
void game_retract_ply(struct game_table *table);
/* Gives the last game a fault; the first complaint of each stands. `ply` is within the game, or
 * SIZE_MAX. A fault about a move also spoils the game. */
void game_complain(struct game_table *table, fault_set fault, size_t ply, uint32_t line,
                   const char *format, ...) PRINTF_LIKE(5);
/* Gives a game the start that a packed hcp holds, and its faults. */
void game_start_from_hcp(struct game *game, const uint8_t *hcp);

static inline size_t game_count(const struct game_table *table)
{
    return BUFFER_COUNT(&table->games, struct game);
}

static inline struct game *game_at(const struct game_table *table, size_t index)
{
    return &BUFFER_ITEMS(&table->games, struct game)[index];
}

static inline size_t ply_count(const struct game_table *table)
{
    return BUFFER_COUNT(&table->plies, struct ply);
}

static inline struct ply *plies_of(const struct game_table *table, const struct game *game)
{
    return game->ply_count ? &BUFFER_ITEMS(&table->plies, struct ply)[game->first_ply] : NULL;
}

static inline struct shogi_candidates candidates_of(const struct ply *ply)
{
    return (struct shogi_candidates){ply->candidates, ply->candidate_count};
}

/* The game that a record belongs to. */
struct game *game_of_ply(const struct game_table *table, size_t index);
/* For the side to move; 2 for an invalid winner, and 0 for an unknown one. */
int8_t result_for(enum winner winner, int turn);
enum winner winner_of(int result, int turn);
/* What hcpe3's flags say, and back. */
enum ending ending_of_flags(unsigned flags, enum winner winner);
uint8_t flags_of_ending(enum ending ending);
/* The position that starts an even game. */
const struct shogi_position *standard_opening(void);

static inline bool game_is_filtered(const struct game_filters *filters, const struct game *game)
{
    return game->ply_count - game->is_bare < filters->min_moves ||
           min_u64(game->ratings[0], game->ratings[1]) < filters->min_rating ||
           (filters->endings && !(filters->endings >> game->ending & 1)) ||
           (filters->drops_draws && game->winner == WINNER_NOBODY);
}

#endif
