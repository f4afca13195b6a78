/* Checks the position and the policy of a KataGo row. */
#include "kernels/go/katago.h"

enum {
    /* The rules for later planes need no neighbouring points, and so read the packed bits. */
    UNPACKED_PLANES = KATAGO_UNUSED_PLANE,
};

struct row_check {
    const struct katago_row *row;
    struct go_findings *findings;
    int side;
    struct go_plane planes[UNPACKED_PLANES], stones, played;
    struct go_position position;
    struct go_liberties liberties;
};

void katago_measure(const struct go_plane *board, int *width, int *height)
{
    *width = count_bits(board->rows[1]);
    for (*height = 0; board->rows[*height + 1];)
        ++*height;
}

static void resize(struct katago_board *board, int side, int width, int height)
{
    if (board->width == width && board->height == height)
        return;
    const size_t points = (size_t)side * (size_t)side;
    board->width = width;
    board->height = height;
    memset(board->outside, -1, points);
    board->outside[points] = 0;
    for (int y = 0; y < height; y++)
        memset(&board->outside[(size_t)y * (size_t)side], 0, (size_t)width);
}

/* Returns true if plane 0 is a rectangle in the top left corner. */
static bool check_board(struct row_check *row_check, struct katago_board *board)
{
    const int side = row_check->side;
    const struct go_plane *points = &row_check->planes[KATAGO_BOARD];
    int width, height;
    katago_measure(points, &width, &height);
    struct go_plane rectangle;
    go_rectangle(side, width, height, &rectangle);
    if (height > 0 && go_equal(side, points, &rectangle)) {
        resize(board, side, width, height);
        return true;
    }
    go_add_finding(row_check->findings,
                   go_first(side, points) == GO_NO_POINT ? GO_BOARD_EMPTY : GO_BOARD_SHAPE,
                   KATAGO_BOARD, GO_NO_POINT, 0);
    return false;
}

static const uint8_t *packed(const struct row_check *row_check, int plane)
{
    return row_check->row->planes + (size_t)plane * go_packed_size(row_check->side);
}

/* Adds a finding if a point of the plane is in `other`, or with an `inversion` of all ones, if one
 * is not. Returns true if there is no such point. */
static inline bool check_apart(struct row_check *row_check, enum go_finding_kind kind, int plane,
                               const uint8_t *other, uint64_t inversion)
{
    const int point = go_first_packed(row_check->side, packed(row_check, plane), other, inversion);
    return !go_add_finding_at(row_check->findings, kind, kind == GO_STONES_OVERLAP ? 0 : plane,
                              point);
}

static void check_unset(struct row_check *row_check, enum go_finding_kind kind, int plane)
{
    check_apart(row_check, kind, plane, packed(row_check, plane), 0);
}

static bool check_pair(struct row_check *row_check, enum go_finding_kind kind, int own)
{
    return check_apart(row_check, kind, own, packed(row_check, own + 1), 0);
}

/* Returns true if the stones form a valid position. */
static bool check_stones(struct row_check *row_check)
{
    const int side = row_check->side;
    const struct go_plane *planes = row_check->planes;
    bool is_on_board = true;
    for (int plane = KATAGO_OWN; plane < KATAGO_PLANES; plane++)
        is_on_board &= check_apart(row_check, GO_PLANE_OFF_BOARD, plane,
                                   packed(row_check, KATAGO_BOARD), UINT64_MAX);
    check_pair(row_check, GO_PLANES_OVERLAP, KATAGO_OWN_AREA);
    check_pair(row_check, GO_PLANES_OVERLAP, KATAGO_OWN_AT_ENCORE);
    if (!check_pair(row_check, GO_STONES_OVERLAP, KATAGO_OWN) || !is_on_board)
        return false;
    row_check->position = (struct go_position){.side = side,
                                               .board = &planes[KATAGO_BOARD],
                                               .own = &planes[KATAGO_OWN],
                                               .opponent = &planes[KATAGO_OPPONENT]};
    go_unite(side, &planes[KATAGO_OWN], &planes[KATAGO_OPPONENT], &row_check->stones);
    go_count_liberties(&row_check->position, &row_check->liberties);
    return !go_add_finding_at(row_check->findings, GO_NO_LIBERTY, 0,
                              go_first(side, &row_check->liberties.having[0]));
}

static void check_features(struct row_check *row_check)
{
    const int side = row_check->side;
    for (int count = 1; count <= GO_COUNTED_LIBERTIES; count++) {
        const int plane = KATAGO_ONE_LIBERTY + count - 1;
        const struct go_plane *stated = &row_check->planes[plane];
        const struct go_plane *counted = &row_check->liberties.having[count];
        if (go_equal(side, stated, counted))
            continue;
        const int lacking = go_first_outside(side, counted, stated);
        go_add_finding(row_check->findings, GO_LIBERTY_PLANE, plane,
                       lacking == GO_NO_POINT ? go_first_outside(side, stated, counted) : lacking,
                       count);
    }
    go_add_finding_at(row_check->findings, GO_KO_ON_STONE, KATAGO_KO,
                      go_first_shared(side, &row_check->planes[KATAGO_KO], &row_check->stones));
    go_add_finding_at(
        row_check->findings, GO_KO_BLOCK_OFF_STONE, KATAGO_KO_BLOCK,
        go_first_outside(side, &row_check->planes[KATAGO_KO_BLOCK], &row_check->stones));
    check_unset(row_check, GO_PLANE_UNUSED, KATAGO_UNUSED_PLANE);
    struct go_plane ladders, short_of_liberties;
    go_unpack(side, packed(row_check, KATAGO_LADDER), &ladders);
    go_unite(side, &row_check->liberties.having[1], &row_check->liberties.having[2],
             &short_of_liberties);
    go_add_finding_at(row_check->findings, GO_LADDER, KATAGO_LADDER,
                      go_first_outside(side, &ladders, &short_of_liberties));
}

static bool is_set(const struct row_check *row_check, int input)
{
    return katago_input(row_check->row, input) != 0;
}

static void check_phase(struct row_check *row_check)
{
    if (!is_set(row_check, KATAGO_ENCORE))
        check_unset(row_check, GO_PLANE_OUT_OF_PHASE, KATAGO_KO_BLOCK);
    for (int i = 0; i < 2 && !is_set(row_check, KATAGO_SECOND_ENCORE); i++)
        check_unset(row_check, GO_PLANE_OUT_OF_PHASE, KATAGO_OWN_AT_ENCORE + i);
}

static void check_history(struct row_check *row_check)
{
    for (int i = 0, later = 1; i < KATAGO_HISTORY; i++) {
        const int moves =
            go_count_packed(row_check->side, packed(row_check, KATAGO_LAST_MOVE + i)) +
            is_set(row_check, KATAGO_LAST_PASS + i);
        if (moves > 1 || moves > later)
            go_add_finding(row_check->findings, moves > 1 ? GO_HISTORY_MOVES : GO_HISTORY_HOLE,
                           i + 1, GO_NO_POINT, moves);
        later = moves;
    }
}

static void check_barred(struct row_check *row_check, enum go_finding_kind kind,
                         const struct go_plane *barred)
{
    const int point = go_first_shared(row_check->side, barred, &row_check->played);
    if (point != GO_NO_POINT)
        go_add_finding(row_check->findings, kind, 0, point,
                       katago_entry(row_check->row->policies, point));
}

/* In KataGo's encore phase, a player may move onto a single stone in atari to lift its ko block.
 * This removes those stones from `barred`. */
static void free_blocked_stones(const struct row_check *row_check, struct go_plane *barred)
{
    const uint64_t *opponent = row_check->planes[KATAGO_OPPONENT].rows;
    for (int row = 1; row <= row_check->side; row++) {
        const uint64_t joined =
            opponent[row - 1] | opponent[row + 1] | opponent[row] << 1 | opponent[row] >> 1;
        barred->rows[row] &= ~(opponent[row] & ~joined & row_check->liberties.having[1].rows[row] &
                               row_check->planes[KATAGO_KO_BLOCK].rows[row]);
    }
}

static void check_moves(struct row_check *row_check)
{
    const int points = row_check->side * row_check->side;
    const uint8_t *policy = row_check->row->policies;
    uint8_t flags[GO_MAX_POINTS + sizeof(uint64_t)];
    for (int i = 0; i < points; i++)
        flags[i] = katago_entry(policy, i) > 0;
    store_le64(flags + points, 0);
    go_gather(row_check->side, flags, &row_check->played);

    struct go_plane occupied = row_check->stones, alone, together;
    if (is_set(row_check, KATAGO_ENCORE))
        free_blocked_stones(row_check, &occupied);
    check_barred(row_check, GO_POLICY_ON_STONE, &occupied);
    if (!is_set(row_check, KATAGO_ENCORE))
        check_barred(row_check, GO_POLICY_ON_KO, &row_check->planes[KATAGO_KO]);
    go_find_suicides(&row_check->position, &row_check->liberties, &alone, &together);
    if (!is_set(row_check, KATAGO_SUICIDE_ALLOWED))
        go_unite(row_check->side, &alone, &together, &alone);
    check_barred(row_check, GO_POLICY_SUICIDE, &alone);
}

/* `board` is NULL if entries off the board are not to be reported. */
static void check_policy(struct row_check *row_check, int channel, const struct katago_board *board)
{
    const uint8_t *policy = katago_channel(row_check->row->policies, row_check->side, channel);
    const int moves = row_check->side * row_check->side + 1;
    int16_t any_bits = 0;
    for (int i = 0; i < moves; i++)
        any_bits = (int16_t)(any_bits | katago_entry(policy, i));
    int found = GO_NO_POINT;
    if (any_bits == 0)
        go_add_finding(row_check->findings, GO_POLICY_EMPTY, channel, GO_NO_POINT, 0);
    if (any_bits < 0) {
        GO_FIND(found, int16_t, i, moves, katago_entry(policy, i) < 0);
        go_add_finding(row_check->findings, GO_POLICY_NEGATIVE, channel, found,
                       katago_entry(policy, found));
    }
    if (!board)
        return;
    GO_FIND(found, int16_t, i, moves, katago_entry(policy, i) & board->outside[i]);
    if (found != GO_NO_POINT)
        go_add_finding(row_check->findings, GO_POLICY_OFF_BOARD, channel, found,
                       katago_entry(policy, found));
}

static bool all_finite(const uint8_t *floats, size_t count)
{
    const uint32_t exponent = 0x7f800000;
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= (load_le32(floats + i * sizeof(float)) & exponent) == exponent;
    return !any;
}

void katago_check(const struct katago_row *row, struct katago_board *board,
                  struct go_findings *findings)
{
    struct row_check row_check;
    row_check.row = row;
    row_check.findings = findings;
    row_check.side = row->side;
    for (int i = 0; i < KATAGO_PLANES; i++) {
        if (i < UNPACKED_PLANES)
            go_unpack(row->side, packed(&row_check, i), &row_check.planes[i]);
        if (go_padding(row->side, packed(&row_check, i)))
            go_add_finding(findings, GO_PADDING, i, GO_NO_POINT, 0);
    }
    const bool has_board = check_board(&row_check, board);
    const bool has_position = has_board && check_stones(&row_check);
    const bool is_finite =
        all_finite(row->inputs, KATAGO_INPUTS) && all_finite(row->targets, row->target_count);
    const bool is_weighted[KATAGO_POLICIES] = {
        is_finite && katago_target(row, KATAGO_POLICY_WEIGHT) != 0,
        is_finite && katago_target(row, KATAGO_REPLY_WEIGHT) != 0};
    if (has_position)
        check_features(&row_check);
    for (int i = 0; i < KATAGO_POLICIES; i++)
        check_policy(&row_check, i, has_board && is_weighted[i] ? board : NULL);
    if (has_position && is_weighted[0])
        check_moves(&row_check);
    if (!is_finite || !has_board)
        return;
    check_phase(&row_check);
    check_history(&row_check);
    katago_check_targets(row, board, findings);
}
