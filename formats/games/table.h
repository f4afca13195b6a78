/* One batch of parsed games. A record is one ply, which is the position before a move. */
#ifndef FORMATS_GAMES_TABLE_H
#define FORMATS_GAMES_TABLE_H

#include "base/arena.h"
#include "base/encoding.h"
#include "formats/common/game_options.h"
#include "formats/reader.h"
#include "kernels/chess/position.h"
#include "kernels/shogi/position.h"

#define MAX_GAME (16 * MIB)

enum {
    MAX_PLIES = UINT16_MAX,
};

/* The first player is Black in shogi and White in chess. The first four are as in hcpe. */
enum winner {
    WINNER_NOBODY,
    WINNER_FIRST,
    WINNER_SECOND,
    WINNER_INVALID,
    WINNER_UNKNOWN,
};

struct ply {
    uint16_t move;
    int16_t score; /* The score is from the mover's view. */
    bool has_score;
    bool is_no_sample; /* hcpe3 says so by giving the ply no candidates. */
    uint16_t faults;   /* A parser that plays the moves notes what it has found in the position. */
    uint16_t candidate_count;
    uint32_t offset; /* Counted from the start of the game's bytes. */
    uint32_t line;   /* Counted from the game's first line. If it is 0, `offset` tells it. */
    const uint8_t *candidates; /* Points into the game's bytes or the table's arena. */
};

struct game {
    union {
        struct shogi_position shogi;
        struct chess_position chess;
    } start;
    uint16_t start_ply;  /* The number of its first move, or 0 if that is not given. */
    uint32_t start_line; /* The line that gives `start`, counted as a ply's line is. */
    bool is_bare;        /* It is a single position, whose one ply has no move. */
    enum winner winner;
    enum ending ending;
    uint8_t flags, opponent; /* These are stored by hcpe3. */
    unsigned ratings[2];     /* Each side's rating, or 0. */

    /* All of the game's plies share these faults. If the game cannot be replayed, `start` may be
     * meaningless. */
    fault_set faults;
    size_t first_error, error_count;
    size_t first_ply, ply_count;
    bool is_placeholder; /* Its one ply stands for a bad game that has none. */

    /* The reader sets these. */
    const uint8_t *bytes;
    size_t size;
    uint64_t offset, line;

    /* The check sets these. */
    size_t first_dropped; /* The first ply that is dropped, or SIZE_MAX. */
    size_t bad_ply;       /* The ply with an unplayable move, or one repetition too many. */
    fault_set bad_ply_faults;
};

/* A parser's message about one of a game's faults. */
struct parse_error {
    fault_set fault;
    size_t ply; /* Counted within the game. SIZE_MAX means the whole game. */
    uint32_t line;
    const char *message;
};

/* The bits of a family's faults that all code about games needs. */
struct game_faults {
    fault_set syntax, bad_moves;
    fault_set broken_game; /* Every ply of a game with a bad move has this. */
    fault_set odd_ending;  /* The result contradicts how the game ended. */
    fault_set harmless;    /* A game of no moves that has only these is no record. */
};

/* Without memory it sets `arena.failed`. */
struct game_table {
    const struct format *format;
    uint64_t first_game;
    field_set seen_fields; /* The optional fields that the input has shown so far. */
    struct buffer games, plies, errors;
    struct arena arena;
    enum simd_level simd;
    struct text_decoder decoder;
    void *replay;          /* The family's check allocates it, and the table frees it. */
    struct buffer samples; /* A sample for each ply, if the check keeps them. */
};

/* Returns the worker's table with whatever it holds, or NULL without memory. */
struct game_table *game_table_of(struct batch *batch, const struct format *format);
/* Starts an empty batch. Returns NULL without memory. */
struct game_table *game_table_begin(struct batch *batch, const struct format *format);

/* Adds a game with no plies and an unknown winner. The pointer lasts until the next is added.
 * Returns NULL without memory. */
struct game *game_add(struct game_table *table);
/* Adds zeroed plies to the last game. The pointer lasts until more are added. Returns NULL without
 * memory, or beyond MAX_PLIES, which gives the game an error. */
struct ply *game_add_plies(struct game_table *table, size_t count);
/* Takes back the last game, and all that was added to it. */
void game_retract(struct game_table *table);
/* Takes back the last game's last ply. */
void game_retract_ply(struct game_table *table);
/* Gives the last game a fault, and keeps the first message for each. `ply` is as in struct
 * parse_error. A bad move also breaks the game. */
void game_error(struct game_table *table, fault_set fault, size_t ply, uint32_t line,
                const char *format, ...) PRINTF_LIKE(5);

static inline const struct game_faults *game_faults_of(const struct game_table *table)
{
    return table->format->family->positions->game_faults;
}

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

/* Returns the game that a record belongs to. */
struct game *game_of_ply(const struct game_table *table, size_t index);
/* Returns the result for the side to move: 2 if the winner is invalid, and 0 if it is unknown. */
static inline int8_t result_for(enum winner winner, int turn)
{
    static const int8_t results[2][WINNER_UNKNOWN + 1] = {{0, 1, -1, 2, 0}, {0, -1, 1, 2, 0}};
    return results[turn][winner];
}

enum winner winner_of(int result, int turn);

static inline bool game_is_filtered(const struct game_filters *filters, const struct game *game)
{
    return game->ply_count - game->is_bare < filters->min_moves ||
           min_u64(game->ratings[0], game->ratings[1]) < filters->min_rating ||
           (filters->endings && !(filters->endings >> game->ending & 1)) ||
           (filters->drops_draws && game->winner == WINNER_NOBODY);
}

#endif
