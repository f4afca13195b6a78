/* Checks the rules between consecutive records of a game. A chunk may also hold many games or
 * shuffled records, where two records can look related by chance. So a pair is checked only if the
 * records around it are in game order. */
#ifndef KERNELS_LC0_SEQUENCE_H
#define KERNELS_LC0_SEQUENCE_H

#include "kernels/lc0/link.h"

enum {
    /* Records further apart than this are not compared, even if all between them are dropped. */
    LC0_REACH = 4,
    /* A record's result depends on at most this many records on each side. */
    LC0_CONTEXT = 28,
};

enum lc0_warning {
    LC0_NO_WARNING,
    LC0_PLIES_SKIPPED,
    LC0_COUNTDOWN_JUMPS,
    LC0_RESULT_CHANGES,
    LC0_MOVE_UNTRANSPOSED,
};

struct lc0_step {
    struct lc0_ply ply;
    /* If so, the record has faults of its own. It is skipped, and `ply` is unused. */
    bool is_dropped;

    /* lc0_check_sequence writes its findings here. */
    bool is_unrelated;
    enum lc0_link broken_link; /* LC0_UNLINKED if no link is broken. */
    bool broken_link_is_ahead; /* True if the link is to the next record, not the previous one. */
    enum lc0_warning warning;

    /* These members are internal to lc0_check_sequence. */
    struct lc0_step *before, *after;
    enum lc0_link link; /* The link to the previous record. */
};

/* The caller fills in only `ply` and `is_dropped` of each step. */
void lc0_check_sequence(struct lc0_step *steps, size_t count);

/* Cuts off each game at its first gap. Zero this before its first use. */
struct lc0_game_cutter {
    struct lc0_ply kept, trimmed; /* The last record that was kept, and the last that was cut. */
    bool has_kept, is_trimming;
    bool is_shuffled; /* The last two kept records are not linked, so a gap cannot be detected. */
};

/* Call this for each record that is not dropped. Returns true if the record must be left out
 * too. */
bool lc0_should_cut(struct lc0_game_cutter *game_cutter, const struct lc0_ply *ply);

/* Finds the first record of each game. Zero this before its first use. */
struct lc0_game_finder {
    struct lc0_sample last; /* The last record of the previous run of consecutive plies. */
    bool has_last, is_in_run;
};

/* Call this for each record, with the next record or NULL. Returns true if `sample` begins a new
 * game, other than the first. That takes two consecutive plies, so neither a bad record nor a
 * shuffled chunk begins a game. */
bool lc0_begins_game(struct lc0_game_finder *finder, const struct lc0_sample *sample,
                     const struct lc0_sample *next);

#endif
