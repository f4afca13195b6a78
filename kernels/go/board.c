#include "kernels/go/board.h"

static void clear_margins(int side, struct go_plane *plane)
{
    plane->rows[0] = plane->rows[side + 1] = 0;
}

static void clear(int side, struct go_plane *plane)
{
    memset(plane->rows, 0, (size_t)(side + 2) * sizeof *plane->rows);
}

/* Returns the points of `row` that are next to any point of the plane. Some may be off the
 * board. */
static inline uint64_t beside(const struct go_plane *plane, int row)
{
    const uint64_t *at = &plane->rows[row];
    return at[-1] | at[1] | *at << 1 | *at >> 1;
}

void go_unpack(int side, const uint8_t *packed, struct go_plane *plane)
{
    const size_t size = go_packed_size(side);
    uint8_t small[sizeof(uint64_t)] = {0};
    const uint8_t *bytes = size < sizeof small ? memcpy(small, packed, size) : packed;
    const size_t last_word = size - min_u64(size, sizeof small);
    const uint64_t whole_row = go_row_of(side);
    for (size_t y = 0, bit = 0; y < (size_t)side; y++, bit += (size_t)side) {
        const size_t at = min_u64(bit / 8, last_word);
        plane->rows[y + 1] = reverse_bytes(load_le64(bytes + at)) << (bit - 8 * at) & whole_row;
    }
    clear_margins(side, plane);
}

void go_gather(int side, const uint8_t *flags, struct go_plane *plane)
{
    /* Multiplying by this gathers the low bits of eight bytes in the top byte. */
    const uint64_t spreader = 0x8040201008040201;
    uint8_t packed[GO_MAX_POINTS / 8] = {0};
    for (size_t i = 0; i < go_packed_size(side); i++)
        packed[i] = (uint8_t)(load_le64(flags + 8 * i) * spreader >> 56);
    go_unpack(side, packed, plane);
}

void go_rectangle(int side, int width, int height, struct go_plane *plane)
{
    clear(side, plane);
    for (int row = 1; row <= height; row++)
        plane->rows[row] = go_row_of(width);
}

bool go_equal(int side, const struct go_plane *a, const struct go_plane *b)
{
    return memcmp(a->rows + 1, b->rows + 1, (size_t)side * sizeof *a->rows) == 0;
}

/* Usually there is no such point, which the first loop shows without branches. */
static inline int first_in_both(int side, const struct go_plane *a, const struct go_plane *b,
                                uint64_t inversion)
{
    uint64_t any = 0;
    for (int row = 1; row <= side; row++)
        any |= a->rows[row] & (b->rows[row] ^ inversion);
    for (int row = 1; any && row <= side; row++) {
        const uint64_t bits = a->rows[row] & (b->rows[row] ^ inversion);
        if (bits)
            return go_point_at(side, row, bits);
    }
    return GO_NO_POINT;
}

int go_first(int side, const struct go_plane *plane)
{
    return first_in_both(side, plane, plane, 0);
}

int go_first_shared(int side, const struct go_plane *a, const struct go_plane *b)
{
    return first_in_both(side, a, b, 0);
}

int go_first_outside(int side, const struct go_plane *plane, const struct go_plane *bounds)
{
    return first_in_both(side, plane, bounds, UINT64_MAX);
}

void go_unite(int side, const struct go_plane *a, const struct go_plane *b, struct go_plane *out)
{
    for (int row = 0; row <= side + 1; row++)
        out->rows[row] = a->rows[row] | b->rows[row];
}

static void find_empty(const struct go_position *position, struct go_plane *empty)
{
    for (int row = 0; row <= position->side + 1; row++)
        empty->rows[row] =
            position->board->rows[row] & ~position->own->rows[row] & ~position->opponent->rows[row];
}

/* A flood fill from the empty points marks the living stones of all groups at once. */
void go_find_captured(const struct go_position *position, struct go_plane *captured)
{
    const int side = position->side;
    const struct go_plane *stones = position->opponent;
    struct go_plane alive = {0};
    find_empty(position, &alive);
    clear_margins(side, captured);
    for (uint64_t changed = 1, left = 1; changed && left;) {
        changed = left = 0;
        for (int row = 1; row <= side; row++) {
            const uint64_t unreached = stones->rows[row] & ~alive.rows[row];
            captured->rows[row] = unreached & ~beside(&alive, row);
            changed |= unreached ^ captured->rows[row];
            left |= captured->rows[row];
        }
        for (int row = 1; row <= side; row++)
            alive.rows[row] |= stones->rows[row] & ~captured->rows[row];
    }
}

/* Counts the liberties of all single stones at once, and leaves the other stones in `joined`. */
static void count_for_lone_stones(int side, const struct go_plane *stones,
                                  const struct go_plane *empty, struct go_plane *joined,
                                  struct go_liberties *liberties)
{
    clear_margins(side, joined);
    for (int row = 1; row <= side; row++) {
        const uint64_t lone = stones->rows[row] & ~beside(stones, row);
        const uint64_t up = empty->rows[row - 1], down = empty->rows[row + 1];
        const uint64_t left = empty->rows[row] >> 1, right = empty->rows[row] << 1;
        const uint64_t odd = up ^ down ^ left ^ right;
        const uint64_t two_or_more = (up & down) | (left & right) | ((up | down) & (left | right));
        joined->rows[row] = stones->rows[row] & ~lone;
        liberties->having[0].rows[row] |= lone & ~odd & ~two_or_more;
        liberties->having[1].rows[row] |= lone & odd & ~two_or_more;
        liberties->having[2].rows[row] |= lone & ~odd & two_or_more & ~(up & down & left & right);
        liberties->having[3].rows[row] |= lone & odd & two_or_more;
    }
}

/* Returns the runs of adjacent `stones` that contain any of `seeds`. An addition's carry fills
 * towards the high bits, and doubling shifts fill towards the low bits. */
static inline uint64_t fill_runs(uint64_t seeds, uint64_t stones)
{
    seeds |= ((stones + seeds) ^ stones) & stones;
    for (int step = 1; step < 8 || (step < 64 && stones); step *= 2) {
        seeds |= seeds >> step & stones;
        stones &= stones >> step;
    }
    return seeds;
}

/* Flood-fills a group from its stones in row `top`, which is its first row. Returns its last
 * row. */
static int grow_group(const struct go_plane *stones, int top, struct go_plane *group)
{
    int bottom = top;
    for (int row = top + 1; row <= bottom + 1;) {
        const uint64_t reached =
            (group->rows[row - 1] | (row < bottom ? group->rows[row + 1] : 0)) & stones->rows[row];
        if (reached & ~group->rows[row]) {
            group->rows[row] |= fill_runs(reached, stones->rows[row]);
            bottom = row > bottom ? row : bottom;
        }
        const bool leads_up = group->rows[row] & stones->rows[row - 1] & ~group->rows[row - 1];
        row += leads_up ? -1 : 1;
    }
    return bottom;
}

/* Counts a group's liberties, but stops early once there are more than GO_COUNTED_LIBERTIES. */
static int liberties_of(int side, const struct go_plane *group, int top, int bottom,
                        const struct go_plane *empty)
{
    int count = 0;
    for (int row = top > 1 ? top - 1 : 1; row <= bottom + 1 && row <= side; row++) {
        uint64_t bits = beside(group, row) & empty->rows[row];
        for (int i = 0; i <= GO_COUNTED_LIBERTIES; i++, bits &= bits - 1)
            count += bits != 0;
        if (count > GO_COUNTED_LIBERTIES)
            break;
    }
    return count;
}

static void count_for_colour(int side, const struct go_plane *stones, const struct go_plane *empty,
                             struct go_liberties *liberties)
{
    struct go_plane left, group;
    count_for_lone_stones(side, stones, empty, &left, liberties);
    clear(side, &group);
    for (int top = 1; top <= side; top++) {
        while (left.rows[top]) {
            group.rows[top] = fill_runs(left.rows[top] & -left.rows[top], left.rows[top]);
            const int bottom = grow_group(&left, top, &group);
            const int count = liberties_of(side, &group, top, bottom, empty);
            for (int row = top; row <= bottom; row++) {
                if (count <= GO_COUNTED_LIBERTIES)
                    liberties->having[count].rows[row] |= group.rows[row];
                left.rows[row] &= ~group.rows[row];
                group.rows[row] = 0;
            }
        }
    }
}

void go_count_liberties(const struct go_position *position, struct go_liberties *liberties)
{
    struct go_plane empty = {0};
    find_empty(position, &empty);
    for (int i = 0; i <= GO_COUNTED_LIBERTIES; i++)
        clear(position->side, &liberties->having[i]);
    count_for_colour(position->side, position->own, &empty, liberties);
    count_for_colour(position->side, position->opponent, &empty, liberties);
}

void go_find_suicides(const struct go_position *position, const struct go_liberties *liberties,
                      struct go_plane *alone, struct go_plane *together)
{
    const int side = position->side;
    /* A stone lives next to an empty point, an own group with another liberty, or a capture. */
    struct go_plane empty = {0}, saving = {0};
    find_empty(position, &empty);
    for (int row = 0; row <= side + 1; row++) {
        const uint64_t in_atari = liberties->having[1].rows[row];
        saving.rows[row] = empty.rows[row] | (position->own->rows[row] & ~in_atari) |
                           (position->opponent->rows[row] & in_atari);
    }
    clear_margins(side, alone);
    clear_margins(side, together);
    for (int row = 1; row <= side; row++) {
        const uint64_t deadly = empty.rows[row] & ~beside(&saving, row);
        together->rows[row] = deadly & beside(position->own, row);
        alone->rows[row] = deadly & ~together->rows[row];
    }
}

bool go_move_gives(const struct go_position *position, int point, const struct go_position *after)
{
    const int side = position->side;
    struct go_plane own = *position->own, opponent;
    own.rows[point / side + 1] |= go_bit(side, point);
    if (go_has(side, position->opponent, point) || !go_equal(side, &own, after->own))
        return false;
    go_find_captured(
        &(struct go_position){
            .side = side, .board = position->board, .own = &own, .opponent = position->opponent},
        &opponent);
    for (int row = 1; row <= side; row++)
        opponent.rows[row] ^= position->opponent->rows[row];
    return go_equal(side, &opponent, after->opponent);
}
