/* Checks Leela Zero's training records. The age of a position is the number of moves ago. */
#ifndef KERNELS_GO_LEELAZERO_H
#define KERNELS_GO_LEELAZERO_H

#include "kernels/go/findings.h"

enum {
    LEELA_SIDE = 19,
    LEELA_POINTS = LEELA_SIDE * LEELA_SIDE,
    LEELA_MOVES = LEELA_POINTS + 1,
    LEELA_AGES = 8,
    LEELA_PLANES = 2 * LEELA_AGES,
    LEELA_PLANE_SIZE = (LEELA_POINTS + 7) / 8,
    LEELA_PLANES_SIZE = LEELA_PLANES * LEELA_PLANE_SIZE,
    LEELA_POLICY_SIZE = LEELA_MOVES * sizeof(float),
};

struct leela_record {
    const uint8_t *planes; /* The mover's packed stones by age, and then the opponent's. */
    const uint8_t *policy; /* One float for each move. */
    uint8_t turn;          /* 0 if Black is to move. */
    int8_t result;         /* The result for the side to move. */
};

/* Checks one record. The caller reports NaN and infinity. */
void leela_check(const struct leela_record *record, struct go_findings *findings);
bool leela_policy_is_sound(const uint8_t *policy);

enum leela_relation {
    LEELA_UNRELATED, /* Nothing shows that the records are from the same game. */
    LEELA_FOLLOWS,
    LEELA_REPEATS,
    LEELA_SKIPS,
    LEELA_OTHER_HISTORY,
    LEELA_SAME_TURN,
    LEELA_SAME_RESULT,
};

/* Tells how a record relates to the one before it. */
enum leela_relation leela_relation(const struct leela_record *before,
                                   const struct leela_record *record);

/* Cuts off each game at its first gap. Zero this before its first use. */
struct leela_game_cutter {
    struct leela_saved_record {
        uint8_t planes[LEELA_PLANES_SIZE];
        uint8_t turn;
        int8_t result;
        bool is_set;
    } kept, trimmed; /* The last record kept, and the last cut since then. */
};

/* Call this for each record that is not dropped. Returns true if the record must be left out
 * too. */
bool leela_should_cut(struct leela_game_cutter *game_cutter, const struct leela_record *record);

#endif
