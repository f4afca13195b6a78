/* Finds the attackers of one square in each lane, from piece lists.
 *
 * The lists contain no kings, so a king never blocks an attack here. That can add a false attacker,
 * which only sends a good record to the full check. It cannot hide a real attacker. */
#ifndef KERNELS_SHOGI_LANES_ATTACK_H
#define KERNELS_SHOGI_LANES_ATTACK_H

#include "kernels/shogi/attack.h"
#include "kernels/shogi/lanes_squares.h"

struct alignment {
    vbytes direction; /* One direction bit, or 0 if the squares share no line. */
    vmask adjacent;
    vmask knight_jump; /* Set where Black's knight could jump between them. */
};

static ALWAYS_INLINE struct alignment alignment(struct place_lanes from, struct place_lanes to)
{
    /* These give the possible directions for a difference of -7 or less, -6, ..., 0, ..., 8. */
    const vbytes by_files = BYTE_TABLE(0x07, 0x07, 0x07, 0x07, 0x07, 0x07, 0x07, 0x18, 0xe0, 0xe0,
                                       0xe0, 0xe0, 0xe0, 0xe0, 0xe0, 0xe0);
    const vbytes by_ranks = BYTE_TABLE(0x29, 0x29, 0x29, 0x29, 0x29, 0x29, 0x29, 0x42, 0x94, 0x94,
                                       0x94, 0x94, 0x94, 0x94, 0x94, 0x94);
    const int straight = 0x5a;

    vbytes files = absolute(to.file - from.file);
    vbytes ranks = absolute(to.rank - from.rank);
    vbytes rank_index = subtract_to_zero(to.rank + 7, from.rank);
    vbytes fitting =
        look_up(by_files, subtract_to_zero(to.file + 7, from.file)) & look_up(by_ranks, rank_index);
    return (struct alignment){
        .direction = fitting & pick(equal(files, ranks), splat(0xff), splat(straight)),
        .adjacent = equal(files | ranks, splat(1)),
        .knight_jump = equal(files, splat(1)) & equal(rank_index, splat(7 - 2)),
    };
}

/* Returns the directions in which a Black piece of `type` can step, or where the squares are not
 * `adjacent`, slide. */
static ALWAYS_INLINE vbytes directions_of(vbytes type, vmask adjacent)
{
    return pick(adjacent, look_up(byte_table(SHOGI_STEPS_LOW, SHOGI_STEPS_HIGH), type),
                look_up(byte_table(SHOGI_SLIDES_LOW, SHOGI_SLIDES_HIGH), type));
}

/* Tracks the nearest piece on each of the eight rays from a square, with one bit for each ray.
 * Pieces are added in square order, so on four rays the first piece added is the nearest, and on
 * the other four the last is. */
struct rays {
    vbytes first_is_nearest;
    vbytes settled;
    vbytes attacking;
    vbytes knights;
};

static ALWAYS_INLINE void add_to_rays(struct rays *rays, vbytes ray, vbytes attacks_along)
{
    vbytes nearest = ray & ~rays->settled;
    rays->settled |= ray & rays->first_is_nearest;
    rays->attacking = (rays->attacking & ~nearest) | (attacks_along & nearest);
}

static ALWAYS_INLINE vbytes count_attackers(const struct rays *rays)
{
    const vbytes ones = BYTE_TABLE(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return rays->knights + look_up(ones, rays->attacking & 15) +
           look_up(ones, rays->attacking >> 4);
}

#endif
