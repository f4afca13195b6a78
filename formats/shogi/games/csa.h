/* What the parts of the CSA format share. */
#ifndef FORMATS_SHOGI_GAMES_CSA_H
#define FORMATS_SHOGI_GAMES_CSA_H

#include "formats/shogi/games/text.h"
#include "kernels/shogi/move.h"

enum {
    CSA_MOVE_SIZE = 6, /* Without its sign. */
    CSA_ALL_RANKS = (1 << 9) - 1,
};

/* A move as it is written. */
struct csa_move {
    int from, to; /* `from` is SHOGI_NO_SQUARE for a drop. */
    int type;     /* The piece's type after the move. */
};

/* Which side an ending makes the loser. */
enum csa_loser {
    LOSER_BLACK = SHOGI_BLACK,
    LOSER_WHITE = SHOGI_WHITE,
    LOSER_TO_MOVE,
    LOSER_LAST_MOVED,
    LOSER_NOBODY,
    LOSER_UNKNOWN,
};

struct csa_ending {
    const char *name;
    enum ending ending;
    enum csa_loser loser;
};

/* One game while it is read. */
struct csa_game {
    struct game_table *table;
    struct game *game;
    struct line line; /* Its text is the current statement. */

    unsigned ranks_given; /* It has a bit for each rank. */
    bool has_pieces, is_set_up;

    /* The position before the last move, whose candidates a later comment may give. */
    struct shogi_position position;
    struct ply *last_ply;
    int last_side; /* The side that the last move's sign names. */
    bool has_searches;
    /* The first move that cannot be encoded, because its sign or its piece is wrong. */
    struct line wrong_move;
    size_t wrong_ply;
    const char *why_wrong;

    const struct csa_ending *ending;
    uint32_t ending_line;
    struct line summary;
};

/* csa_words.c */
extern const char csa_piece_names[SHOGI_LAST_TYPE + 1][3];
/* Both lists end with a NULL name. csa_reasons has the reasons in floodgate's summaries. */
extern const struct csa_ending csa_endings[], csa_reasons[];
/* Returns 0 if the two bytes name no piece. */
int csa_type(const uint8_t *name);
int csa_square(const uint8_t *digits);
bool read_csa_move(struct span text, struct csa_move *move);
/* Returns 0 if the move names the wrong piece. Other faults are left for the rules to find. */
uint16_t encode_csa_move(const struct shogi_position *position, struct csa_move move);
enum winner csa_winner(enum csa_loser loser, int turn);
/* Returns the first of the endings that gives the winner, and if possible the reason. */
const struct csa_ending *best_csa_ending(const struct csa_ending *endings, enum winner winner,
                                         enum ending reason, int turn);

/* csa_setup.c: reads a statement that starts with P. Returns NULL, or what is wrong with it. */
const char *read_csa_pieces(struct csa_game *csa, struct span text);
/* csa_comments.c: `text` follows the apostrophe. */
void read_csa_comment(struct csa_game *csa, struct span text);
/* csa_result.c: decides the winner and the ending, and takes back a last move that is a foul. */
void conclude_csa_game(struct csa_game *csa);
/* csa_parse.c: the view is one whole game. */
void read_csa_game(struct game_table *table, struct view view);
/* These two return NULL, or what is wrong. `move` is NULL for one that cannot be read. */
const char *end_csa_setup(struct csa_game *csa, int turn);
const char *add_csa_move(struct csa_game *csa, int side, const struct csa_move *move);
/* Marks the last move as illegal. The message quotes `wrong_move`, unless that has no text. */
void note_wrong_csa_move(struct csa_game *csa, const char *why);
/* csa_write.c */
void write_csa_game(const struct game *game, const struct ply *plies, struct buffer *out);

#endif
