/* The rules between the records of a game. A chunk may also hold many games, or shuffled records,
 * and any two of those may meet by chance. So a pair is judged only amid records in order. */
#ifndef KERNELS_LC0_SEQUENCE_H
#define KERNELS_LC0_SEQUENCE_H

#include "kernels/lc0/link.h"

enum {
    /* Records further apart than this are not compared, whatever is dropped between them. */
    LC0_REACH = 4,
    /* So a record's verdict depends on no more than so many on each side. */
    LC0_CONTEXT = 28,
};

enum lc0_doubt {
    LC0_NO_DOUBT,
    LC0_PLIES_SKIPPED,
    LC0_COUNTDOWN_JUMPS,
    LC0_RESULT_CHANGES,
    LC0_MOVE_UNTRANSPOSED,
};

struct lc0_step {
    struct lc0_ply ply;
    bool is_dropped; /* By its own faults, so that it is passed over and needs no `ply`. */

    /* What the rules find. */
    bool is_intruder;
    enum lc0_link breach; /* LC0_UNLINKED for none. */
    bool breach_is_ahead; /* With the next record, and not the one before. */
    enum lc0_doubt doubt;

    /* Their own. */
    struct lc0_step *before, *after;
    enum lc0_link link; /* With the one before. */
};

/* Uses of the steps only `ply` and `is_dropped`. */
void lc0_check_sequence(struct lc0_step *steps, size_t count);

/* Ends a game at its first hole. Starts as zeros. */
struct lc0_game_cutter {
    struct lc0_ply kept, trimmed; /* The last of each. */
    bool has_kept, is_trimming;
    bool is_shuffled; /* The last two that were kept are not in order, so no hole can show. */
};

/* Takes each record that is not dropped, and tells whether to leave it out too. */
bool lc0_trims(struct lc0_game_cutter *game_cutter, const struct lc0_ply *ply);

/* Tells where games begin. Starts as zeros. */
struct lc0_game_finder {
    struct lc0_sample last; /* That followed the record before it. */
    bool has_last, is_in_run;
};

/* Takes each record, with the next or NULL. A game begins only with two records in order, so
 * neither a bad record nor a shuffled chunk makes one. The first game is not announced. */
bool lc0_begins_game(struct lc0_game_finder *finder, const struct lc0_sample *sample,
                     const struct lc0_sample *next);

#endif
