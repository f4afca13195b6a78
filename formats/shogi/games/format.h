/* What a format of games provides, and what all of them share. */
#ifndef FORMATS_SHOGI_GAMES_FORMAT_H
#define FORMATS_SHOGI_GAMES_FORMAT_H

#include "formats/io/stream.h"
#include "formats/shogi/games/table.h"
#include "formats/shogi/shogi.h"

/* A stretch of sound games in a binary format. */
struct soundness {
    size_t size; /* 0 if there is none. */
    size_t plies;
};

/* A format's `priv`. */
struct game_format {
    /* Takes the game at the start of the view into the table, and returns how many bytes that is;
     * or 0, with nothing added, if the view ends too soon. Text that is no game, such as a blank
     * line, may be taken without adding one. Text that `is_last` is always taken. */
    size_t (*parse)(struct game_table *table, struct view view);
    /* Appends a game whose moves are legal. It has all that the format's `needed_fields` stand for,
     * though a score that is not known may be given as 0. */
    void (*write)(const struct game *game, const struct ply *plies, struct buffer *out);
    /* Appends a rejected game as it was stored, so that any other may follow it. NULL for a plain
     * copy. */
    void (*copy)(const struct game *game, struct buffer *out);

    /* Binary formats have these two, and are rescued after a gap. Without them a format is text. */
    bool (*starts_game)(struct view view);         /* A quick look. */
    struct soundness (*measure)(struct view view); /* Of one game, by replaying it. */

    /* Which of the fields that its files may lack the start of one shows. Optional. */
    field_set (*find_fields)(struct view head);

    bool holds_positions; /* Each of its games is one position, so none are counted. */
    bool can_skip_plies;  /* It can say that a ply is no sample. */
};

extern const struct format hcpe3_format, pack_format, csa_format, usi_format, plain_format;

static inline const struct game_format *game_format_of(const struct format *format)
{
    return format && format->traits.is_of_games ? format->priv : NULL;
}

/* reader.c */
bool open_games(const struct opening *opening, struct reader **reader, struct damage *damage,
                struct error *err);
/* evidence.c */
void describe_in_games(const struct format *format, const struct records *records, size_t index,
                       fault_set fault, struct buffer *out);
json_t *show_in_games(const struct format *format, const struct records *records, size_t index);
void locate_in_games(const struct records *records, size_t index, fault_set fault,
                     struct location *place);
/* conversion.c */
void reject_in_games(const struct records *records, size_t index, struct buffer *out);
void decode_games(const struct compute *compute, const struct records *records, size_t first,
                  size_t count, void *samples);
/* Both of these write the `target`'s games. */
void pack_games(const struct conversion *conversion, struct buffer *out);
void write_as_game(const struct format *target, const struct shogi_sample *sample,
                   struct shogi_candidates candidates, struct buffer *out);

extern const struct record_ops game_record_ops;

/* rescue.c finds where sound games resume in a binary format. */

enum {
    MAX_START = 64, /* What `starts_game` looks at. */
};

/* Looks from `from` on for a run of sound games. Returns false if there is none within MAX_GAME
 * bytes or before a break; `*start` is then where it stopped looking. `first` is the run's first
 * game. */
bool find_sound_run(const struct game_format *format, struct stream *stream, size_t from,
                    size_t *start, struct soundness *first);
/* Serves as a binary format's `probe`. */
enum probe_score probe_games(const struct format *format, const struct probe_data *probe_data);

#endif
