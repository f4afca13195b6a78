/* The rules about self-play data of any game. Each is counted in every pass, and gives records
 * faults once the norms are known; see play_stats.h. */
#include <stdio.h>

#include "base/text.h"
#include "formats/arrays/roles/play_rows.h"

#define LEAST_WEIGHT 1e-6F /* A masked softmax may leave less than this on an illegal move. */
#define VALUE_TOLERANCE 1e-3

struct play_check {
    struct table *table;
    const struct play_rows *rows;
    uint64_t *counts;
    unsigned norms;
    bool states_policy_mask;
    bool may_be_negative, may_be_illegal; /* One scan of all rows usually rules these out. */
    size_t record, position;              /* The position counts within the record. */
};

static const char *name_of(const struct play_check *check, enum play_role role)
{
    return check->rows->fields[role]->field->name;
}

struct place_text {
    char text[64];
};

static struct place_text place_of(const struct play_check *check)
{
    struct place_text place = {""};
    if (check->rows->positions > 1)
        snprintf(place.text, sizeof place.text, "in position %zu of the record, ", check->position);
    return place;
}

static uint8_t union_of_bytes(const uint8_t *bytes, size_t count)
{
    uint64_t all = 0;
    size_t i = 0;
    for (; i + sizeof all <= count; i += sizeof all)
        all |= load_le64(bytes + i);
    for (; i < count; i++)
        all |= bytes[i];
    for (int shift = 32; shift >= 8; shift /= 2)
        all |= all >> shift;
    return (uint8_t)all;
}

static bool weighs_illegal_move(const float *policy, const uint8_t *mask, size_t count)
{
    uint8_t is_illegal = 0;
    for (size_t i = 0; i < count; i++)
        is_illegal |= (policy[i] > LEAST_WEIGHT) & (mask[i] == 0);
    return is_illegal;
}

/* Returns false if the row is no mask of any move. */
static bool check_mask_row(struct play_check *check, const uint8_t *mask)
{
    const uint8_t all = union_of_bytes(mask, check->rows->moves);
    check->counts[PLAY_MASKS]++;
    if (all == 1)
        return true;
    check->counts[all ? PLAY_OTHER_MASKS : PLAY_EMPTY_MASKS]++;
    if (check->norms & NORM_MASKS)
        table_fault(check->table, check->record, FAULT_POLICY_ILLEGAL, "%s\"%s\" %s",
                    place_of(check).text, name_of(check, PLAY_LEGAL_MOVES),
                    all ? "has other values than 0 and 1" : "allows no move");
    return false;
}

static void check_legality(struct play_check *check, const float *policy, const uint8_t *mask)
{
    const bool is_illegal = weighs_illegal_move(policy, mask, check->rows->moves);
    check->counts[PLAY_ILLEGAL_POLICIES] += is_illegal;
    if (!is_illegal ||
        !(check->states_policy_mask || (check->norms & NORM_MASKS && check->norms & NORM_WEIGHTS)))
        return;
    size_t move = 0;
    while (!(policy[move] > LEAST_WEIGHT && mask[move] == 0))
        move++;
    table_fault(check->table, check->record, FAULT_POLICY_ILLEGAL,
                "%s\"%s\" gives %.4g to move %zu, which \"%s\" forbids", place_of(check).text,
                name_of(check, PLAY_POLICY), policy[move], move, name_of(check, PLAY_LEGAL_MOVES));
}

static void check_policy(struct play_check *check, const float *policy, double sum)
{
    const struct expectation *expected = check->rows->fields[PLAY_POLICY]->expected;
    size_t move = check->may_be_negative ? 0 : check->rows->moves;
    while (move < check->rows->moves && !(policy[move] < 0))
        move++;
    const bool is_negative = move < check->rows->moves;
    if (!is_negative && !isfinite(sum))
        return;
    check->counts[PLAY_POLICIES]++;
    const double miss = fabs(sum - 1);
    if (!is_negative && miss <= 0.05) {
        check->counts[PLAY_DISTRIBUTIONS]++;
        check->counts[PLAY_INEXACT_SUMS] += miss > 0.001;
        check->counts[PLAY_ROUGH_SUMS] += miss > 0.01;
        if (miss <= 0.01 || !(check->norms & NORM_EXACT_SUMS))
            return;
    }
    check->counts[PLAY_NEGATIVE_POLICIES] += is_negative;
    check->counts[PLAY_EMPTY_POLICIES] += !is_negative && sum == 0;
    check->counts[PLAY_WHOLE_SUMS] += !is_negative && sum > 1 && fabs(sum - nearbyint(sum)) < 1e-3;
    if (is_negative && check->norms & NORM_WEIGHTS && !expected->has_range)
        table_fault(check->table, check->record, FAULT_POLICY_RANGE,
                    "%s\"%s\" gives %.4g to move %zu, and other policies have no negative share",
                    place_of(check).text, name_of(check, PLAY_POLICY), policy[move], move);
    else if (!is_negative && !expected->has_sum &&
             check->norms & (sum == 0 ? NORM_WEIGHTS : NORM_DISTRIBUTIONS))
        table_fault(check->table, check->record, FAULT_POLICY_SUM, "%s\"%s\" adds up to %.7g%s",
                    place_of(check).text, name_of(check, PLAY_POLICY), sum,
                    check->norms & NORM_DISTRIBUTIONS ? ", and not to 1" : "");
}

static void check_action(struct play_check *check, double action, const uint8_t *mask)
{
    const struct field *field = check->rows->fields[PLAY_ACTION]->field;
    const bool is_inside =
        action >= 0 && action < (double)check->rows->moves && action == (double)(int64_t)action;
    if (!is_inside &&
        (!isfinite(action) || (is_whole_label(action) && label_is_ignored(field, (int64_t)action))))
        return;
    const bool is_illegal = is_inside && mask && !mask[(size_t)action];
    check->counts[PLAY_ACTIONS]++;
    check->counts[PLAY_ACTIONS_OUTSIDE] += !is_inside;
    check->counts[PLAY_ILLEGAL_ACTIONS] += is_illegal;
    if (!is_inside && check->norms & NORM_ACTIONS)
        table_fault(check->table, check->record, FAULT_TARGET_RANGE,
                    "%s\"%s\" is %.9g, and the moves are 0 to %zu", place_of(check).text,
                    field->name, action, check->rows->moves - 1);
    if (is_illegal && check->norms & NORM_ACTIONS && check->norms & NORM_MASKS)
        table_fault(check->table, check->record, FAULT_POLICY_ILLEGAL,
                    "%s\"%s\" is %.0f, which \"%s\" forbids", place_of(check).text, field->name,
                    action, name_of(check, PLAY_LEGAL_MOVES));
}

static void check_game_value(struct play_check *check, double value)
{
    const double size = fabs(value);
    const bool is_beyond = size > 1 + VALUE_TOLERANCE;
    const bool is_negative = value < -VALUE_TOLERANCE && !is_beyond;
    if (!isfinite(value))
        return;
    check->counts[PLAY_VALUES]++;
    check->counts[PLAY_EXACT_ENDS] += size == 1;
    check->counts[PLAY_EXACT_HALVES] += value == 0.5;
    check->counts[PLAY_NEGATIVE_VALUES] += is_negative;
    check->counts[PLAY_LARGE_VALUES] += (size >= 0.5) & !is_beyond;
    check->counts[PLAY_VALUES_JUST_BEYOND] += is_beyond & (size <= 2);
    check->counts[PLAY_VALUES_BEYOND] += is_beyond;
    if (check->norms & NORM_UNSIGNED_VALUES ? is_beyond || is_negative
                                            : check->norms & NORM_SIGNED_VALUES && is_beyond)
        table_fault(check->table, check->record, FAULT_TARGET_RANGE,
                    "\"%s\" is %.9g, and nearly all others are from %d to 1",
                    name_of(check, PLAY_VALUE), value,
                    check->norms & NORM_UNSIGNED_VALUES ? 0 : -1);
}

static void check_positions(struct play_check *check, size_t index)
{
    const struct play_rows *rows = check->rows;
    for (check->position = 0; check->position < rows->positions; check->position++) {
        const size_t row = index * rows->positions + check->position;
        const uint8_t *mask = rows->masks ? rows->masks + row * rows->moves : NULL;
        const float *policy = rows->policies ? rows->policies + row * rows->moves : NULL;
        mask = mask && check_mask_row(check, mask) ? mask : NULL;
        if (policy)
            check_policy(check, policy, rows->sums[row]);
        if (check->may_be_illegal && policy && mask)
            check_legality(check, policy, mask);
        if (rows->actions)
            check_action(check, rows->actions[row], mask);
    }
}

static bool states_mask(const struct checked_field *checked)
{
    return checked && checked->expected->mask[0];
}

static void check_rows(struct checker *checker, const struct play_rows *rows)
{
    const struct checked_field *policy = rows->fields[PLAY_POLICY],
                               *action = rows->fields[PLAY_ACTION],
                               *value = rows->fields[PLAY_VALUE];
    struct play_check check = {
        .table = checker->table,
        .rows = rows,
        .counts = checker->play_stats.counts,
        .norms = checker->table->dataset->play_norms | (states_mask(policy) ? NORM_MASKS : 0) |
                 (states_mask(action) ? NORM_MASKS | NORM_ACTIONS : 0),
        .states_policy_mask = states_mask(policy),
        .may_be_illegal = rows->policies && rows->masks &&
                          weighs_illegal_move(rows->policies, rows->masks,
                                              rows->records * rows->positions * rows->moves),
        .may_be_negative = policy && (!policy->column->values || policy->summary.non_finite ||
                                      policy->summary.channels[0].min < 0)};
    const bool checks_values =
        rows->values && !value->expected->has_range && !value->expected->value_count;
    for (size_t i = 0; i < rows->records; i++) {
        check.record = rows->first + i;
        if (check.table->faults[check.record] & PLACEHOLDER_FAULTS)
            continue;
        check_positions(&check, i);
        for (size_t j = 0; checks_values && j < rows->values_per_record; j++)
            check_game_value(&check, rows->values[i * rows->values_per_record + j]);
    }
}

/* A mask that --expect names must not go unused in silence. */
static void require_stated_masks(struct checker *checker, const struct play_rows *rows)
{
    for (size_t i = 0; i < field_count(&checker->table->schema); i++) {
        const struct checked_field *checked = &checker->fields[i];
        const enum play_role role = checked->field->play_role;
        if (!states_mask(checked) ||
            (rows->masks &&
             field_has_name(rows->fields[PLAY_LEGAL_MOVES]->field, checked->expected->mask) &&
             ((role == PLAY_POLICY && rows->policies) || (role == PLAY_ACTION && rows->actions))))
            continue;
        for (size_t index = rows->first; index < rows->first + rows->records; index++)
            table_fault(checker->table, index, FAULT_SHAPE,
                        "\"%s\" cannot be compared with the mask \"%s\"; one mask serves a policy "
                        "of its own size, and an action that is an index into it",
                        checked->field->name, checked->expected->mask);
    }
}

void check_play(struct checker *checker)
{
    struct play_rows rows;
    if (in_prescan(checker->table->dataset))
        return;
    checker->play_stats.counts[PLAY_JUDGED_BATCHES] = checker->table->dataset->play_norms != 0;
    if (checker->table->schema.known_schema)
        measure_known_policies(checker);
    if (!play_rows_begin(&rows, checker)) {
        rows.records = checker->table->count;
        require_stated_masks(checker, &rows);
        return;
    }
    while (play_rows_next(&rows, checker)) {
        check_rows(checker, &rows);
        require_stated_masks(checker, &rows);
        measure_policies(checker, &rows);
    }
    count_games(checker, rows.fields[PLAY_GAME]);
}

void check_play_together(const struct whole_check *whole, const struct group_stats *total)
{
    const uint64_t *counts = total->play.counts;
    const unsigned norms = find_play_norms(&total->play);
    const uint64_t misfits = count_play_misfits(&total->play);
    if (misfits && !counts[PLAY_JUDGED_BATCHES])
        add_whole_finding(
            whole->notices, RULE_POLICY_SUM,
            "%s policies, masks, actions or values break a rule that the others keep; the data "
            "could not be read twice to name their records, so check it as a file",
            grouped(misfits).text);
    if (norms & NORM_WEIGHTS && !(norms & NORM_DISTRIBUTIONS) &&
        2 * counts[PLAY_WHOLE_SUMS] < counts[PLAY_POLICIES] - counts[PLAY_EMPTY_POLICIES]) {
        add_whole_finding(
            whole->notices, RULE_POLICY_SUM,
            "the policies are neither logits nor counts of visits, and only %s of %s add up to 1",
            grouped(counts[PLAY_DISTRIBUTIONS]).text, grouped(counts[PLAY_POLICIES]).text);
        notice_set_doubt(whole->notices, true);
    }
    if (counts[PLAY_POLICIES] && !(norms & NORM_WEIGHTS))
        add_note(whole->notices, "The policies were taken for logits, as many have negative "
                                 "values, so their sums and moves were not checked.");
    if (counts[PLAY_MASKS] && !(norms & NORM_MASKS))
        add_note(whole->notices,
                 "The legal moves are no mask of 0 and 1, so no move was compared with them.");
    if (counts[PLAY_ACTIONS] && !(norms & NORM_ACTIONS))
        add_note(
            whole->notices,
            "Most actions are no index into the policy or the mask, so they were not checked.");
}
