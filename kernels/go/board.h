/* Represents Go positions as bitboards, and finds groups, liberties, captures and suicides. In all
 * Go code, `side` is the side length of the square that holds the board. */
#ifndef KERNELS_GO_BOARD_H
#define KERNELS_GO_BOARD_H

#include "kernels/go/packed.h"

enum {
    GO_MAX_SIDE = 52, /* This is the largest board that SGF allows. */
    GO_MAX_POINTS = GO_MAX_SIDE * GO_MAX_SIDE,
    GO_COUNTED_LIBERTIES = 3,
};

/* A set of points, where point = side * y + x. Row y is rows[y + 1], with x = 0 in its top bit. The
 * words just before the first row and after the last are zero, and later words are unused. */
struct go_plane {
    uint64_t rows[GO_MAX_SIDE + 2];
};

/* No point may have two stones, and no stone may be off the board. */
struct go_position {
    int side;
    const struct go_plane *board, *own, *opponent;
};

/* having[n] holds the stones whose group has exactly n liberties. */
struct go_liberties {
    struct go_plane having[GO_COUNTED_LIBERTIES + 1];
};

/* Returns the first `width` points of a row. */
static inline uint64_t go_row_of(int width)
{
    return ~(UINT64_MAX >> width);
}

static inline uint64_t go_bit(int side, int point)
{
    return go_row_of(1) >> point % side;
}

static inline bool go_has(int side, const struct go_plane *plane, int point)
{
    return plane->rows[point / side + 1] & go_bit(side, point);
}

/* Returns the first point among `bits`, which are from rows[row] of a plane and not zero. */
static inline int go_point_at(int side, int row, uint64_t bits)
{
    return (row - 1) * side + 63 - highest_bit(bits);
}

void go_unpack(int side, const uint8_t *packed, struct go_plane *plane);
/* Builds a plane from one byte (0 or 1) for each point. Zeros must pad `flags` to a multiple of
 * 8. */
void go_gather(int side, const uint8_t *flags, struct go_plane *plane);
void go_rectangle(int side, int width, int height, struct go_plane *plane);

bool go_equal(int side, const struct go_plane *a, const struct go_plane *b);
/* These return the first point that is in the plane, in both planes, or in the plane but not in
 * `bounds`. They return GO_NO_POINT if there is none. */
int go_first(int side, const struct go_plane *plane);
int go_first_shared(int side, const struct go_plane *a, const struct go_plane *b);
int go_first_outside(int side, const struct go_plane *plane, const struct go_plane *bounds);
void go_unite(int side, const struct go_plane *a, const struct go_plane *b, struct go_plane *out);

/* Finds the opponent's stones that have no liberty. This is much faster than counting liberties. */
void go_find_captured(const struct go_position *position, struct go_plane *captured);
void go_count_liberties(const struct go_position *position, struct go_liberties *liberties);
/* Finds the empty points where the mover's stone would be a suicide. In `alone` only that stone
 * would die, and in `together` its whole group. */
void go_find_suicides(const struct go_position *position, const struct go_liberties *liberties,
                      struct go_plane *alone, struct go_plane *together);
/* Tells whether playing the mover's stone on `point`, with its captures, gives the stones of
 * `after`. */
bool go_move_gives(const struct go_position *position, int point, const struct go_position *after);

static inline struct go_position go_other_side(const struct go_position *position)
{
    return (struct go_position){.side = position->side,
                                .board = position->board,
                                .own = position->opponent,
                                .opponent = position->own};
}

#endif
