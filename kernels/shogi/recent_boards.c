#include "kernels/shogi/recent_boards.h"

#include "kernels/shogi/attack.h"

static const struct shogi_position *plies_ago(const struct shogi_recent_boards *recent,
                                              size_t plies)
{
    return &recent->positions[(recent->count - 1 - plies) % COUNT_OF(recent->positions)];
}

/* Tells whether one side was in check at each of its turns, from `first` to `end` plies ago. */
static bool was_always_checked(const struct shogi_recent_boards *recent, size_t first, size_t end)
{
    bool was_checked = true;
    for (size_t plies = first; was_checked && plies < end; plies += 2) {
        const struct shogi_position *position = plies_ago(recent, plies);
        const int side = position->turn & 1;
        was_checked = position->king[side] < SHOGI_SQUARES && shogi_checkers(position, side) > 0;
    }
    return was_checked;
}

bool shogi_recent_boards_add(struct shogi_recent_boards *recent,
                             const struct shogi_position *position)
{
    recent->positions[recent->count++ % COUNT_OF(recent->positions)] = *position;
    for (size_t plies = 4; plies <= SHOGI_RECENT_PLIES && plies < recent->count; plies += 2) {
        const struct shogi_position *earlier = plies_ago(recent, plies);
        if (memcmp(earlier->board, position->board, sizeof position->board) != 0)
            continue;
        bool has_more = false, has_fewer = false;
        for (size_t i = 0; i < SHOGI_HAND_KINDS; i++) {
            has_more |= position->hands[SHOGI_BLACK][i] > earlier->hands[SHOGI_BLACK][i];
            has_fewer |= position->hands[SHOGI_BLACK][i] < earlier->hands[SHOGI_BLACK][i];
        }
        if (has_more != has_fewer)
            return true;
        if (!has_more)
            return !was_always_checked(recent, 0, plies) && !was_always_checked(recent, 1, plies);
    }
    return false;
}
