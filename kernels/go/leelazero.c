#include "kernels/go/leelazero.h"

#include <math.h>

#define SUM_TOLERANCE 1e-3

struct history {
    struct go_plane board, planes[LEELA_PLANES];
    int length; /* Positions of this age and older have no stones. */
};

static const uint8_t *plane_of(const struct leela_record *record, bool is_opponents, int age)
{
    return record->planes + (size_t)(is_opponents * LEELA_AGES + age) * LEELA_PLANE_SIZE;
}

static bool has_stones(const struct leela_record *record, int age)
{
    return !all_zero(plane_of(record, false, age), LEELA_PLANE_SIZE) ||
           !all_zero(plane_of(record, true, age), LEELA_PLANE_SIZE);
}

static struct go_position position_at(const struct history *history, int age)
{
    return (struct go_position){.side = LEELA_SIDE,
                                .board = &history->board,
                                .own = &history->planes[age],
                                .opponent = &history->planes[LEELA_AGES + age]};
}

/* Returns true if the stones form a valid position. */
static bool check_stones(const struct history *history, int age, struct go_findings *findings)
{
    struct go_position position = position_at(history, age);
    if (go_add_finding_at(findings, GO_STONES_OVERLAP, age,
                          go_first_shared(LEELA_SIDE, position.own, position.opponent)))
        return false;
    for (int colour = 0; colour < 2; colour++, position = go_other_side(&position)) {
        struct go_plane captured;
        go_find_captured(&position, &captured);
        if (go_add_finding_at(findings, GO_NO_LIBERTY, age, go_first(LEELA_SIDE, &captured)))
            return false;
    }
    return true;
}

/* Returns the point where the mover of `before` must play to reach `after`, or GO_NO_POINT. */
static int move_between(const struct go_position *before, const struct go_position *after)
{
    const int point = go_first_outside(LEELA_SIDE, after->own, before->own);
    return point != GO_NO_POINT && go_move_gives(before, point, after) ? point : GO_NO_POINT;
}

static void check_steps(const struct history *history, struct go_findings *findings)
{
    for (int age = 1; age < history->length; age++) {
        struct go_position before = position_at(history, age);
        struct go_position after = position_at(history, age - 1);
        if (age % 2) {
            before = go_other_side(&before);
            after = go_other_side(&after);
        }
        const bool is_pass = go_equal(LEELA_SIDE, before.own, after.own) &&
                             go_equal(LEELA_SIDE, before.opponent, after.opponent);
        if (!is_pass && move_between(&before, &after) == GO_NO_POINT)
            go_add_finding(findings, GO_HISTORY_JUMP, age, GO_NO_POINT, 0);
    }
}

static void check_moves(const struct history *history, const uint8_t *policy,
                        struct go_findings *findings)
{
    const struct go_position now = position_at(history, 0), before = position_at(history, 1);
    uint8_t flags[8 * LEELA_PLANE_SIZE] = {0};
    for (int i = 0; i < LEELA_POINTS; i++)
        flags[i] = go_float_at(policy, i) > 0;
    struct go_liberties liberties;
    struct go_plane played, stones, suicides, together;
    go_gather(LEELA_SIDE, flags, &played);
    go_unite(LEELA_SIDE, now.own, now.opponent, &stones);
    go_count_liberties(&now, &liberties);
    go_find_suicides(&now, &liberties, &suicides, &together);
    go_unite(LEELA_SIDE, &suicides, &together, &suicides);
    const struct {
        enum go_finding_kind kind;
        int point;
    } barred[] = {{GO_POLICY_ON_STONE, go_first_shared(LEELA_SIDE, &played, &stones)},
                  {GO_POLICY_SUICIDE, go_first_shared(LEELA_SIDE, &played, &suicides)},
                  {GO_POLICY_ON_KO, move_between(&now, &before)}};
    for (size_t i = 0; i < COUNT_OF(barred); i++) {
        if (barred[i].point != GO_NO_POINT && flags[barred[i].point])
            go_add_finding(findings, barred[i].kind, 0, barred[i].point,
                           go_float_at(policy, barred[i].point));
    }
}

/* Returns true if all probabilities are finite. */
static bool check_probabilities(const uint8_t *policy, struct go_findings *findings)
{
    double sums[2] = {0};
    for (int i = 0; i < LEELA_MOVES; i += 2) {
        sums[0] += go_float_at(policy, i);
        sums[1] += go_float_at(policy, i + 1);
    }
    const double sum = sums[0] + sums[1];
    if (!isfinite(sum))
        return false;
    int found;
    GO_FIND(found, int, i, LEELA_MOVES,
            (go_float_at(policy, i) < 0) + (go_float_at(policy, i) > 1));
    if (found != GO_NO_POINT)
        go_add_finding(findings, GO_PROBABILITY_RANGE, 0, found, go_float_at(policy, found));
    else if (fabs(sum - 1) > SUM_TOLERANCE)
        go_add_finding(findings, GO_PROBABILITY_SUM, 0, GO_NO_POINT, sum);
    return true;
}

bool leela_policy_is_sound(const uint8_t *policy)
{
    struct go_findings findings;
    findings.kinds = findings.count = 0;
    return check_probabilities(policy, &findings) && findings.count == 0;
}

void leela_check(const struct leela_record *record, struct go_findings *findings)
{
    struct history history;
    go_rectangle(LEELA_SIDE, LEELA_SIDE, LEELA_SIDE, &history.board);
    for (int i = 0; i < LEELA_PLANES; i++) {
        go_unpack(LEELA_SIDE, plane_of(record, false, i), &history.planes[i]);
        if (go_padding(LEELA_SIDE, plane_of(record, false, i)))
            go_add_finding(findings, GO_PADDING, i, GO_NO_POINT, 0);
    }
    history.length = LEELA_AGES;
    while (history.length > 0 && !has_stones(record, history.length - 1))
        history.length--;
    const bool has_position = check_stones(&history, 0, findings);
    bool has_history = has_position;
    for (int age = 1; age < history.length; age++)
        has_history &= check_stones(&history, age, findings);
    if (has_history)
        check_steps(&history, findings);
    if (check_probabilities(record->policy, findings) && has_position)
        check_moves(&history, record->policy, findings);
    if (record->turn > 1)
        go_add_finding(findings, GO_TURN, 0, GO_NO_POINT, record->turn);
    if (record->result != 1 && record->result != -1)
        go_add_finding(findings, GO_RESULT, 0, GO_NO_POINT, record->result);
}

/* Tells whether the positions of `before` from `age` up to `end` appear in `record`, `plies` moves
 * older. */
static bool history_matches(const struct leela_record *record, const struct leela_record *before,
                            int plies, int age, int end)
{
    const size_t size = (size_t)(end - age) * LEELA_PLANE_SIZE;
    const bool is_swapped = plies % 2;
    return memcmp(plane_of(before, false, age), plane_of(record, is_swapped, age + plies), size) ==
               0 &&
           memcmp(plane_of(before, true, age), plane_of(record, !is_swapped, age + plies), size) ==
               0;
}

enum leela_relation leela_relation(const struct leela_record *before,
                                   const struct leela_record *record)
{
    /* Every game starts from the empty board, so sharing it does not show that two records are from
     * the same game. */
    const bool is_distinctive = has_stones(before, 0);
    const bool is_second_ply = go_count_packed(LEELA_SIDE, plane_of(record, true, 0)) == 1;
    if ((is_distinctive || is_second_ply) && history_matches(record, before, 1, 0, LEELA_AGES - 1))
        return record->turn == before->turn       ? LEELA_SAME_TURN
               : record->result == before->result ? LEELA_SAME_RESULT
                                                  : LEELA_FOLLOWS;
    for (int plies = 0; is_distinctive && plies < LEELA_AGES; plies++) {
        if (history_matches(record, before, plies, 0, LEELA_AGES - plies))
            return plies ? LEELA_SKIPS : LEELA_REPEATS;
    }
    for (int age = 0; age < LEELA_AGES - 1; age++) {
        if (has_stones(before, age) && history_matches(record, before, 1, age, age + 1))
            return LEELA_OTHER_HISTORY;
    }
    return LEELA_UNRELATED;
}

static enum leela_relation relation_to(const struct leela_saved_record *saved,
                                       const struct leela_record *record)
{
    const struct leela_record before = {
        .planes = saved->planes, .policy = NULL, .turn = saved->turn, .result = saved->result};
    return saved->is_set ? leela_relation(&before, record) : LEELA_UNRELATED;
}

bool leela_should_cut(struct leela_game_cutter *game_cutter, const struct leela_record *record)
{
    const enum leela_relation relation = relation_to(&game_cutter->kept, record);
    const bool trims = relation == LEELA_UNRELATED
                           ? relation_to(&game_cutter->trimmed, record) != LEELA_UNRELATED
                           : relation != LEELA_FOLLOWS;
    struct leela_saved_record *saved = trims ? &game_cutter->trimmed : &game_cutter->kept;
    *saved =
        (struct leela_saved_record){.turn = record->turn, .result = record->result, .is_set = true};
    memcpy(saved->planes, record->planes, sizeof saved->planes);
    game_cutter->trimmed.is_set = trims;
    return trims;
}
