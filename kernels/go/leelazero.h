/* The rules on Leela Zero's training records. */
#ifndef KERNELS_GO_LEELAZERO_H
#define KERNELS_GO_LEELAZERO_H

#include "kernels/go/entries.h"
#include "kernels/go/flaws.h"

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
    const uint8_t *planes; /* Packed: the mover's stones by age, and then the opponent's. */
    const uint8_t *policy; /* Floats. */
    uint8_t turn;          /* 0 for Black. */
    int8_t result;         /* For the mover. */
};

/* NaN and infinity are left to the caller. */
void leela_check(const struct leela_record *record, struct go_flaws *flaws);
bool leela_policy_is_sound(const uint8_t *policy);

enum leela_sequel {
    LEELA_UNRELATED, /* For all that can be told. */
    LEELA_FOLLOWS,
    LEELA_REPEATS,
    LEELA_SKIPS,
    LEELA_OTHER_HISTORY,
    LEELA_SAME_TURN,
    LEELA_SAME_RESULT,
};

/* How a record stands to the one before it. */
enum leela_sequel leela_sequel(const struct leela_record *before,
                               const struct leela_record *record);

/* Ends a game at its first hole. Starts as zeros. */
struct leela_game_cutter {
    struct leela_memory {
        uint8_t planes[LEELA_PLANES_SIZE];
        uint8_t turn;
        int8_t result;
        bool is_set;
    } kept, trimmed; /* The last of each; the second only until one is kept again. */
};

/* Takes each record that is not dropped, and tells whether to leave it out too. */
bool leela_trims(struct leela_game_cutter *game_cutter, const struct leela_record *record);

#endif
