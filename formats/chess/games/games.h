/* What the formats of whole chess games share. A game's `start_ply` counts from 1. */
#ifndef FORMATS_CHESS_GAMES_GAMES_H
#define FORMATS_CHESS_GAMES_GAMES_H

#include "formats/chess/common.h"
#include "formats/games/format.h"
#include "formats/writer.h"

#define CHESS_UNREPLAYABLE (CHESS_UNDECODABLE | CHESS_BROKEN_GAME)
/* A position with one of these faults cannot be part of a game. */
#define CHESS_UNPLAYABLE                                                                           \
    (CHESS_UNENCODABLE | CHESS_UNPLAYABLE_START | CHESS_MOVE_MISSING | CHESS_MOVE_ILLEGAL)

#define CHESS_GAME_TRAITS                                                                          \
    .is_of_games = true, .has_game_lengths = true, .needs_every_ply = true, .keeps_games = true

enum {
    PGN_LACKS_TOKEN =
        1,             /* This is in the `flags` of a sound game whose moves end with no result. */
    PGN_IS_PLAYED = 2, /* The parser has found all moves legal, and the result possible. */
};

extern const struct game_faults chess_game_faults;
extern const struct record_ops chess_game_record_ops;

/* check.c: gives a game its start, and that position's lasting faults. */
void start_chess_game(struct game *game, const struct chess_sample *start);
/* Tells whether the last position is a mate or a stalemate that gives another result. */
bool contradicts_result(const struct game *game, const struct chess_position *last);
/* Returns the first sample of a game, without its move and its score. */
struct chess_sample first_sample_of(const struct game *game);

/* writer.c: the first appends a batch's games, and the second the positions of any other format.
 * The writer joins positions that follow one another into games. */
void pack_chess_games(const struct conversion *conversion, struct buffer *out);
void pack_chess_positions(const struct compute *compute, const void *samples, size_t count,
                          struct buffer *out);
/* Appends a game as it was stored, so that any other may follow it. */
void append_stored_game(const struct format *format, const struct game *game, struct buffer *out);
struct writer *open_chess_game_writer(struct sink *sink, const struct format *format);

/* pgn_scores.c */
struct pgn_score {
    enum {
        NO_PGN_SCORE,
        MOVERS_SCORE, /* It is the mover's, of the position before the move. */
        WHITES_SCORE, /* It is White's, of the position before the move. */
        NEXT_SCORE,   /* It is White's, of the position after the move. */
    } kind;
    /* The value has a register of its own when the struct is returned, which is faster. */
    _Alignas(int64_t) int value;
};

/* `turn` is the side to move after the comment. */
struct pgn_score read_pgn_score(struct span comment, unsigned turn);

/* pgn_tags.c */
struct pgn_tags {
    bool has_event;
    struct span fen, variant, result, termination;
    unsigned ratings[2];
};

/* Takes a tag pair. If there is none, it takes the rest of the line and returns false. */
bool take_pgn_tag(struct span *rest, struct pgn_tags *tags);
bool is_chess_variant(struct span variant);
enum ending pgn_ending(const struct pgn_tags *tags, struct span last_comment, enum winner winner);

/* pgn_parse.c and pgn.c */
size_t parse_pgn_game(struct game_table *table, struct view view);
const struct chess_sample *chess_opening(void);
const char *pgn_result_of(const struct game *game);

#endif
