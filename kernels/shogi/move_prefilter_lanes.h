/* Tests whether pieces can make their moves, with one move in each byte lane. The king's safety is
 * not tested here. The geometry is computed, because a table indexed by move would not fit in the
 * L1 cache. The including file includes a header from kernels/simd, and defines `occupancy` and
 * `occupant`. */
#ifndef KERNELS_SHOGI_MOVE_PREFILTER_LANES_H
#define KERNELS_SHOGI_MOVE_PREFILTER_LANES_H

#include "kernels/shogi/lanes_squares.h"
#include "kernels/shogi/replay_tables.h"

static ALWAYS_INLINE vbytes occupant(occupancy board, vbytes square); /* Gives 0 if it is empty. */

enum {
    MAX_PATH = 7,
};

struct move_lanes {
    vbytes from, to;
    vmask promotes;
};

static ALWAYS_INLINE vbytes look_up_in(const void *sixteen, vbytes index)
{
    return look_up(load_table(sixteen), index);
}

static ALWAYS_INLINE vbytes sign_of(vbytes a)
{
    return max_bytes(min_bytes(a, splat(1)), splat(-1));
}

/* The side changes at every call, so this uses arithmetic instead of a branch. */
static ALWAYS_INLINE vbytes ranks_ahead(int side, vbytes rank)
{
    return (rank ^ splat(-side)) + splat(9 * side);
}

static ALWAYS_INLINE vmask drops(struct move_lanes moves)
{
    return less(splat(SHOGI_DROP_ORIGIN), moves.from);
}

/* Returns the lanes where a piece of `type` can move by `files` and `ranks` without being
 * blocked. */
static ALWAYS_INLINE vmask reaches(tables_ref tables, occupancy board, vbytes type, vbytes from,
                                   vbytes files, vbytes ranks, vbytes forwards)
{
    const vbytes sideways = absolute(files);
    const vbytes lengthways = absolute(ranks);
    const vmask is_straight =
        equal(min_bytes(sideways, lengthways), splat(0)) | equal(sideways, lengthways);
    vbytes distance = keep(is_straight, max_bytes(sideways, lengthways));
    const vbytes headings =
        BYTE_TABLE(HEADING_BACK, 0, HEADING_AHEAD, HEADING_BACK_SIDE, HEADING_SIDE,
                   HEADING_AHEAD_SIDE, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    const vbytes heading =
        pick(is_straight, look_up(headings, keep(nonzero(files), splat(3)) + sign_of(forwards) + 1),
             keep(equal(sideways, splat(1)) & equal(forwards, splat(2)), splat(HEADING_JUMP)));
    const vbytes allowed = pick(less(splat(1), distance), look_up_in(tables->slides, type),
                                look_up_in(tables->steps, type));

    const vbytes step = times_sign(splat(9), sign_of(files)) + sign_of(ranks);
    vbytes blockers = splat(0);
    UNROLL_ON_HOST
    for (int i = 1; i <= MAX_PATH; i++) {
        from += step;
        distance -= 1;
        blockers |= keep(less(splat(0), distance), occupant(board, from));
    }
    return nonzero(keep(equal(blockers, splat(0)), heading & allowed));
}

/* Returns the lanes where the piece can reach its destination, and may promote or stay unpromoted
 * there as the move says. `type` is 0 if there is no piece. What stands on the destination is not
 * tested. */
static ALWAYS_INLINE vmask can_move(tables_ref tables, int side, occupancy board,
                                    struct move_lanes moves, vbytes type)
{
    const struct place_lanes from = place_of(moves.from), to = place_of(moves.to);
    const vbytes ahead_before = ranks_ahead(side, from.rank);
    const vbytes ahead_after = ranks_ahead(side, to.rank);
    const vmask may_promote = ~drops(moves) & less(type, splat(SHOGI_ROOK + 1)) &
                              less(min_bytes(ahead_before, ahead_after), splat(3));
    const vmask may_stay = ~less(ahead_after, look_up_in(tables->ranks_needed, type));
    return nonzero(type) & less(moves.to, splat(SHOGI_SQUARES)) &
           ((moves.promotes & may_promote) | (~moves.promotes & may_stay)) &
           (drops(moves) | reaches(tables, board, type, moves.from, to.file - from.file,
                                   to.rank - from.rank, ahead_before - ahead_after));
}

#endif
