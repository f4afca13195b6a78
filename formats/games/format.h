/* What a format of games provides, and what all of them share. */
#ifndef FORMATS_GAMES_FORMAT_H
#define FORMATS_GAMES_FORMAT_H

#include "formats/games/table.h"
#include "formats/io/stream.h"

/* One or more consecutive sound games in a binary format. */
struct game_run {
    size_t size;  /* 0 if there is none. */
    size_t plies; /* SIZE_MAX if the view ends inside a game that is sound so far. */
};

/* A format's `priv`. */
struct game_format {
    /* Adds the game at the start of the view to the table, and returns its size. It adds nothing
     * and returns 0 if the view ends too soon, which for text cannot happen in a view that
     * `is_last`. Text that is no game, such as a blank line, may be consumed without adding one. */
    size_t (*parse)(struct game_table *table, struct view view);
    /* Appends a game whose moves are legal. The game has the format's `needed_fields`, though an
     * unknown score may be given as 0. */
    void (*write)(const struct game *game, const struct ply *plies, struct buffer *out);

    /* Only binary formats have these two, which find where games resume after a gap. */
    bool (*starts_game)(struct view view);        /* A quick test. */
    struct game_run (*measure)(struct view view); /* Replays one game. */
    /* Optional. A quicker test for guesses at where a range starts. It may miss unusual games. */
    bool (*starts_usual_game)(struct view view);

    /* Optional. Returns the optional fields that the start of a file shows it to have. */
    field_set (*find_fields)(struct view head);

    fault_set harmful_when_empty; /* These are exceptions to the family's `harmless` faults. */
    bool has_own_files;           /* Each game is written to a file of its own. */
    bool holds_positions;         /* Each "game" is one position, so reports count no games. */
    bool can_skip_plies;          /* The format can store a ply that is no training sample. */
};

static inline const struct game_format *game_format_of(const struct format *format)
{
    return format && format->traits.is_of_games ? format->priv : NULL;
}

/* reader.c */
bool open_games(const struct opening *opening, struct reader **reader, struct damage *damage,
                struct error *err);

/* records.c has what all families' record_ops and conversions of games share. */

/* Returns the parser's message about one of a game's faults, or NULL. */
const struct parse_error *game_error_of(const struct game_table *table, const struct game *game,
                                        fault_set fault);
/* Ends a message about a fault that spoils a whole game. */
void describe_cost(const struct game *game, struct buffer *out);
void locate_ply(const struct records *records, size_t index, fault_set fault,
                struct location *place);
fault_set inherited_ply_faults(const struct records *records, size_t index);
uint64_t find_stored_games(const struct records *records, const struct buffer *bytes);
/* Adds the game's number and its ending to the values that `show` gives. */
void show_game(const struct game_table *table, const struct game *game, bool has_ending,
               json_t **values);

struct game_list {
    struct game *first, *end;
};

/* Returns the games that a conversion's selection touches. */
struct game_list selected_games(const struct conversion *conversion);
size_t count_kept_plies(const struct selection *selection, const struct game *game);
/* Tells whether a game of no moves is written. */
bool keeps_empty_game(const struct conversion *conversion, const struct game *game);

/* resync.c finds where sound games resume in a binary format. */

enum {
    MAX_START = 64, /* `starts_game` looks at this many bytes. */
};

/* Looks from `from` on for a run of sound games. Returns false if there is none within MAX_GAME
 * bytes or before a break; `*start` is then where it stopped looking. `first` is the run's first
 * game. */
bool find_sound_run(const struct game_format *format, struct stream *stream, size_t from,
                    size_t *start, struct game_run *first);
/* Serves as a binary format's `probe`. */
enum probe_score probe_games(const struct format *format, const struct probe_data *data);

#endif
