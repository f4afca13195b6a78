/* What a format of games provides, and what all of them share. */
#ifndef FORMATS_SHOGI_GAMES_FORMAT_H
#define FORMATS_SHOGI_GAMES_FORMAT_H

#include "formats/io/stream.h"
#include "formats/shogi/games/table.h"
#include "formats/shogi/shogi.h"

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

    bool holds_positions; /* Each "game" is one position, so reports count no games. */
    bool can_skip_plies;  /* The format can store a ply that is no training sample. */
};

extern const struct format hcpe3_format, pack_format, csa_format, usi_format, plain_format;

static inline const struct game_format *game_format_of(const struct format *format)
{
    return format && format->traits.is_of_games ? format->priv : NULL;
}

/* reader.c */
bool open_games(const struct opening *opening, struct reader **reader, struct damage *damage,
                struct error *err);
/* check.c */
void check_games(const struct check_request *request);
/* conversion.c: both of these append games in the target's format. */
void pack_games(const struct conversion *conversion, struct buffer *out);
void write_as_game(const struct format *target, const struct shogi_sample *sample,
                   struct shogi_candidates candidates, struct buffer *out);
/* details.c */
extern const struct record_ops game_record_ops;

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
