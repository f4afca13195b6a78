/* Go positions as bitboards: groups, liberties, captures and suicide. */
#ifndef KERNELS_GO_BOARD_H
#define KERNELS_GO_BOARD_H

#include "kernels/go/packed.h"

enum {
    GO_MAX_SIDE = 52, /* As in SGF. */
    GO_MAX_POINTS = GO_MAX_SIDE * GO_MAX_SIDE,
    GO_COUNTED_LIBERTIES = 3,
};

/* A set of the points side * y + x. Row y is word y + 1, with x = 0 in its top bit. The words just
 * above and below are zero, and those beyond mean nothing. */
struct go_plane {
    uint64_t rows[GO_MAX_SIDE + 2];
};

/* No point has two stones, and no stone is off the board. */
struct go_position {
    int side;
    const struct go_plane *board, *own, *opponent;
};

/* The stones whose group has no liberty, and exactly 1, 2 and 3. */
struct go_liberties {
    struct go_plane having[GO_COUNTED_LIBERTIES + 1];
};

/* The first `width` points of a row. */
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

/* The first of the points `bits`, which must not be zero, in a plane's word `row`. */
static inline int go_point_at(int side, int row, uint64_t bits)
{
    return (row - 1) * side + 63 - highest_bit(bits);
}

void go_unpack(int side, const uint8_t *packed, struct go_plane *plane);
/* From a byte of 0 or 1 for each point, and zeros up to a multiple of 8. */
void go_gather(int side, const uint8_t *flags, struct go_plane *plane);
void go_rectangle(int side, int width, int height, struct go_plane *plane);

bool go_equal(int side, const struct go_plane *a, const struct go_plane *b);
/* These return the first such point, or GO_NO_POINT. */
int go_first(int side, const struct go_plane *plane);
int go_first_shared(int side, const struct go_plane *a, const struct go_plane *b);
int go_first_outside(int side, const struct go_plane *plane, const struct go_plane *bounds);
void go_unite(int side, const struct go_plane *a, const struct go_plane *b, struct go_plane *out);

/* The opponent's stones that have no liberty. This is far quicker than counting liberties. */
void go_find_captured(const struct go_position *position, struct go_plane *captured);
void go_count_liberties(const struct go_position *position, struct go_liberties *liberties);
/* The empty points where an own stone would die: by itself, and together with others. */
void go_find_suicides(const struct go_position *position, const struct go_liberties *liberties,
                      struct go_plane *alone, struct go_plane *together);
/* Whether an own stone on an empty point, with its captures, gives the stones of `after`. */
bool go_move_gives(const struct go_position *position, int point, const struct go_position *after);

static inline struct go_position go_other_side(const struct go_position *position)
{
    return (struct go_position){position->side, position->board, position->opponent, position->own};
}

#endif
