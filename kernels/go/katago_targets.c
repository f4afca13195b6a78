/* Checks the global inputs and targets, score bins, value planes and Q values of a KataGo row. */
#include <math.h>

#include "kernels/go/katago.h"

#define ROUNDING 1e-4F
#define SCORE_TOLERANCE 0.01
#define KOMI_SCALE 20.0F

enum {
    USUAL_POINTS = 19 * 19,
    KOMI_MARGIN = 20,
    OUTCOMES = 5,
    OUTCOME_SIZE = 4,
    SCORE_WEIGHT = 100,
    MAX_SCORING = 120,
    MAX_Q = 32000,
    Q_VISITS = 2,
    SHORT_ID_PIECE = 20,
    LONG_ID_PIECE = 22,
};

/* The values that the columns from `first` to `last` may hold. */
struct range {
    int first, last;
    float low, high;
    bool is_whole;
    int since; /* The first data version in which they have this meaning. */
};

static const struct range input_ranges[] = {
    {.first = 0, .last = 4, .low = 0, .high = 1, .is_whole = true},
    {.first = 6, .last = 6, .low = 0, .high = 1, .is_whole = true},
    {.first = 8, .last = 15, .low = 0, .high = 1, .is_whole = true},
    {.first = 17, .last = 17, .low = 0, .high = 1, .is_whole = true},
    {.first = 18, .last = 18, .low = -0.5F - ROUNDING, .high = 0.5F + ROUNDING},
};

static const struct range target_ranges[] = {
    {.first = 22, .last = 22, .low = 0, .high = INFINITY},
    {.first = 23, .last = 23, .low = 0, .high = 0},
    {.first = 24, .last = 24, .low = 0, .high = 1},
    {.first = 25, .last = 25, .low = 0, .high = INFINITY},
    {.first = 26, .last = 26, .low = 0, .high = 1, .is_whole = true},
    {.first = 27, .last = 27, .low = 0, .high = INFINITY},
    {.first = 28, .last = 28, .low = 0, .high = 1, .is_whole = true},
    {.first = 29, .last = 29, .low = 0, .high = INFINITY},
    {.first = 33, .last = 34, .low = 0, .high = INFINITY},
    {.first = 35, .last = 35, .low = 0, .high = 1},
    {.first = 36, .last = 40, .low = 0, .high = 1, .is_whole = true},
    {.first = 41, .last = 42, .low = 0, .high = (1 << LONG_ID_PIECE) - 1, .is_whole = true},
    {.first = 43, .last = 43, .low = 0, .high = (1 << SHORT_ID_PIECE) - 1, .is_whole = true},
    {.first = 44, .last = 45, .low = 0, .high = (1 << LONG_ID_PIECE) - 1, .is_whole = true},
    {.first = 46, .last = 46, .low = 0, .high = (1 << SHORT_ID_PIECE) - 1, .is_whole = true},
    {.first = 48, .last = 49, .low = 0, .high = 1, .is_whole = true},
    {.first = 50, .last = 51, .low = 0, .high = INFINITY, .is_whole = true},
    {.first = 52, .last = 52, .low = 0, .high = 1, .is_whole = true},
    {.first = 53, .last = 54, .low = -INFINITY, .high = INFINITY, .is_whole = true},
    {.first = 55, .last = 55, .low = 0, .high = UINT8_MAX, .is_whole = true, .since = 1},
    {.first = 56, .last = 56, .low = -INFINITY, .high = INFINITY, .is_whole = true, .since = 1},
    {.first = 57, .last = 57, .low = -1 - ROUNDING, .high = 1 + ROUNDING, .since = 1},
    {.first = 62, .last = 62, .low = 0, .high = 1, .is_whole = true},
    {.first = 63, .last = 63, .low = 0, .high = KATAGO_LATEST_VERSION, .is_whole = true},
    {.first = 64, .last = 64, .low = 0, .high = 1, .is_whole = true},
    {.first = 68, .last = 68, .low = 0, .high = 1, .is_whole = true},
    {.first = 69, .last = 79, .low = 0, .high = 0},
};

static bool is_whole(float value)
{
    return fabsf(value) >= 0x1p23F || value == (float)(int32_t)value;
}

static inline void check_range(const uint8_t *columns, struct range range,
                               enum go_finding_kind kind, struct go_findings *findings)
{
    for (int column = range.first; column <= range.last; column++) {
        const float value = go_float_at(columns, column);
        if (value < range.low || value > range.high || (range.is_whole && !is_whole(value)))
            go_add_finding(findings, kind, column, GO_NO_POINT, value);
    }
}

static void check_inputs(const struct katago_row *row, struct go_findings *findings)
{
    for (size_t i = 0; i < COUNT_OF(input_ranges); i++)
        check_range(row->inputs, input_ranges[i], GO_INPUT_RANGE, findings);
    /* The column after each of these gives its details, and must be 0 if this one is. */
    static const int leaders[] = {KATAGO_SUPERKO, KATAGO_TAX, KATAGO_ENCORE, KATAGO_UNEVEN_SEARCH};
    for (size_t i = 0; i < COUNT_OF(leaders); i++) {
        const float refinement = katago_input(row, leaders[i] + 1);
        const bool fits = katago_input(row, leaders[i]) == 0
                              ? refinement == 0
                              : leaders[i] != KATAGO_SUPERKO || fabsf(refinement) == 0.5F;
        if (!fits)
            go_add_finding(findings, GO_INPUT_PAIR, leaders[i] + 1, GO_NO_POINT, refinement);
    }
}

/* KataGo clips the komi input at a limit a little above the board's number of points. */
static void check_komi(const struct katago_row *row, const struct katago_board *board,
                       struct go_findings *findings)
{
    const float points = (float)(board->width * board->height);
    const float komi = katago_target(row, KATAGO_KOMI);
    const float input = KOMI_SCALE * katago_input(row, KATAGO_SCALED_KOMI);
    const bool is_clipped =
        fabsf(input) >= points && fabsf(komi) >= fabsf(input) && (komi < 0) == (input < 0);
    if (fabsf(input) > points + KOMI_MARGIN + SCORE_TOLERANCE)
        go_add_finding(findings, GO_INPUT_RANGE, KATAGO_SCALED_KOMI, GO_NO_POINT,
                       katago_input(row, KATAGO_SCALED_KOMI));
    else if (!is_clipped && fabsf(komi - input) > SCORE_TOLERANCE)
        go_add_finding(findings, GO_KOMI, KATAGO_KOMI, GO_NO_POINT, komi);
}

static void check_outcomes(const struct katago_row *row, struct go_findings *findings)
{
    /* The engine caps scores by the largest board that it was built for. */
    const int points = row->side * row->side;
    const float most = (float)((points > USUAL_POINTS ? points : USUAL_POINTS) +
                               KATAGO_SCORE_MARGIN + SCORE_TOLERANCE);
    for (int first = 0; first < OUTCOMES * OUTCOME_SIZE; first += OUTCOME_SIZE) {
        const int score = first + KATAGO_SCORE;
        check_range(row->targets,
                    (struct range){
                        .first = first, .last = score - 1, .low = -ROUNDING, .high = 1 + ROUNDING},
                    GO_TARGET_RANGE, findings);
        check_range(row->targets,
                    (struct range){.first = score, .last = score, .low = -most, .high = most},
                    GO_TARGET_RANGE, findings);
        const double sum = (double)katago_target(row, first + KATAGO_WIN) +
                           katago_target(row, first + KATAGO_LOSS) +
                           katago_target(row, first + KATAGO_NO_RESULT);
        if (fabs(sum - 1) > ROUNDING)
            go_add_finding(findings, GO_OUTCOME_SUM, first, GO_NO_POINT, sum);
    }
}

static void check_unweighted(const struct katago_row *row, int column, int weight,
                             struct go_findings *findings)
{
    if (katago_target(row, weight) == 0 && katago_target(row, column) != 0)
        go_add_finding(findings, GO_TARGET_UNWEIGHTED, column, GO_NO_POINT,
                       katago_target(row, column));
}

static void check_columns(const struct katago_row *row, struct go_findings *findings)
{
    const float version = katago_target(row, KATAGO_VERSION);
    for (size_t i = 0; i < COUNT_OF(target_ranges); i++) {
        const struct range *range = &target_ranges[i];
        if ((size_t)range->last < row->target_count &&
            (!range->since || version >= (float)range->since))
            check_range(row->targets, *range, GO_TARGET_RANGE, findings);
    }
    check_unweighted(row, KATAGO_FINAL_SCORE, KATAGO_OWNER_WEIGHT, findings);
    check_unweighted(row, KATAGO_LEAD, KATAGO_LEAD_WEIGHT, findings);
    for (int i = KATAGO_HISTORY_MASK + 1; i < KATAGO_HISTORY_MASK + KATAGO_HISTORY; i++) {
        if (katago_target(row, i) > katago_target(row, i - 1))
            go_add_finding(findings, GO_HISTORY_MASK, i, GO_NO_POINT, katago_target(row, i));
    }
    if (katago_target(row, KATAGO_ROW_WEIGHT) == 0)
        go_add_finding(findings, GO_ZERO_WEIGHT, KATAGO_ROW_WEIGHT, GO_NO_POINT, 0);
}

/* Compares the final score with the bins, of which only `first` and the next may be nonzero. */
static void check_score_mean(const struct katago_row *row, int first, int count,
                             struct go_findings *findings)
{
    const int upper = SCORE_WEIGHT - row->scores[first];
    const double mean = first + (double)upper / SCORE_WEIGHT - (count - 1) / 2.0;
    const double score = katago_target(row, KATAGO_FINAL_SCORE);
    const bool is_beyond =
        upper == 0 && ((first == 0 && score < mean) || (first == count - 1 && score > mean));
    if (katago_target(row, KATAGO_OWNER_WEIGHT) == 0) {
        if (mean != 0)
            go_add_finding(findings, GO_SCORE_UNWEIGHTED, first, GO_NO_POINT, mean);
    } else if (!is_beyond && fabs(mean - score) > SCORE_TOLERANCE) {
        go_add_finding(findings, GO_SCORE_MEAN, first, GO_NO_POINT, mean);
    }
}

static void check_scores(const struct katago_row *row, struct go_findings *findings)
{
    const int count = 2 * (row->side * row->side + KATAGO_SCORE_MARGIN);
    const uint8_t *bins = row->scores;
    int sum = 0;
    uint8_t any_bits = 0;
    for (int i = 0; i < count; i++) {
        sum += bins[i];
        any_bits |= bins[i];
    }
    int first = 0;
    if (any_bits > INT8_MAX) {
        GO_FIND(first, uint8_t, i, count, bins[i] > INT8_MAX);
        go_add_finding(findings, GO_SCORE_NEGATIVE, first, GO_NO_POINT, (int8_t)bins[first]);
        return;
    }
    if (sum != SCORE_WEIGHT) {
        go_add_finding(findings, GO_SCORE_SUM, 0, GO_NO_POINT, sum);
        return;
    }
    while (first + (int)sizeof(uint64_t) <= count && !load_le64(bins + first))
        first += (int)sizeof(uint64_t);
    while (!bins[first])
        first++;
    if (bins[first] == SCORE_WEIGHT || bins[first] + bins[first + 1] == SCORE_WEIGHT)
        check_score_mean(row, first, count, findings);
    else
        go_add_finding(findings, GO_SCORE_SPREAD, first, GO_NO_POINT, bins[first]);
}

static void check_value_plane(const struct katago_row *row, const struct katago_board *board,
                              int plane, struct go_findings *findings)
{
    static const int weights[KATAGO_VALUE_PLANES] = {KATAGO_OWNER_WEIGHT, KATAGO_OWNER_WEIGHT,
                                                     KATAGO_FUTURE_WEIGHT, KATAGO_FUTURE_WEIGHT,
                                                     KATAGO_SCORING_WEIGHT};
    const int points = row->side * row->side;
    const int8_t *values = (const int8_t *)row->values + (size_t)plane * (size_t)points;
    const uint8_t most = katago_target(row, weights[plane]) == 0 ? 0
                         : plane == KATAGO_VALUE_PLANES - 1      ? MAX_SCORING
                                                                 : 1;
    const uint8_t span = 2 * most;
    int found;
    GO_FIND(found, int8_t, i, points,
            ((uint8_t)(values[i] + most) > span) | (values[i] & board->outside[i]));
    if (found != GO_NO_POINT)
        go_add_finding(findings,
                       board->outside[found] ? GO_VALUE_OFF_BOARD
                       : most                ? GO_VALUE_RANGE
                                             : GO_VALUE_UNWEIGHTED,
                       plane, found, values[found]);
}

static void check_values(const struct katago_row *row, const struct katago_board *board,
                         struct go_findings *findings)
{
    for (int plane = 0; plane < KATAGO_VALUE_PLANES; plane++)
        check_value_plane(row, board, plane, findings);
    const int points = row->side * row->side;
    const uint8_t *owners = row->values, *unowned = owners + points;
    int found;
    GO_FIND(found, uint8_t, i, points, (owners[i] != 0) & (unowned[i] != 0));
    go_add_finding_at(findings, GO_OWNED_SEKI, 1, found);
}

static inline bool is_outside(int16_t value, int16_t low)
{
    return (value < low) | (value > MAX_Q);
}

static void check_q_values(const struct katago_row *row, const struct katago_board *board,
                           struct go_findings *findings)
{
    const int moves = row->side * row->side + 1;
    const uint8_t *visits = katago_channel(row->q_values, row->side, Q_VISITS);
    int found;
    GO_FIND(found, int16_t, i, moves,
            is_outside(katago_entry(visits, i), 0) | (katago_entry(visits, i) & board->outside[i]));
    if (found != GO_NO_POINT)
        go_add_finding(findings, board->outside[found] ? GO_Q_OFF_BOARD : GO_Q_RANGE, Q_VISITS,
                       found, katago_entry(visits, found));
    for (int channel = 0; channel < Q_VISITS; channel++) {
        const uint8_t *values = katago_channel(row->q_values, row->side, channel);
        GO_FIND(found, int16_t, i, moves,
                is_outside(katago_entry(values, i), -MAX_Q) |
                    (katago_entry(values, i) & -(katago_entry(visits, i) == 0)));
        if (found != GO_NO_POINT)
            go_add_finding(findings, katago_entry(visits, found) ? GO_Q_RANGE : GO_Q_UNVISITED,
                           channel, found, katago_entry(values, found));
    }
}

void katago_check_targets(const struct katago_row *row, const struct katago_board *board,
                          struct go_findings *findings)
{
    check_inputs(row, findings);
    check_komi(row, board, findings);
    check_outcomes(row, findings);
    check_columns(row, findings);
    check_scores(row, findings);
    check_values(row, board, findings);
    if (row->q_values)
        check_q_values(row, board, findings);
}

bool katago_game_id(const uint8_t *targets, uint64_t id[2])
{
    static const int widths[] = {LONG_ID_PIECE, LONG_ID_PIECE, SHORT_ID_PIECE};
    for (int half = 0, column = KATAGO_GAME_ID; half < 2; half++) {
        id[half] = 0;
        for (size_t i = 0; i < COUNT_OF(widths); i++, column++) {
            const float piece = go_float_at(targets, column);
            if (!(piece >= 0 && piece < (float)(1 << widths[i]) && is_whole(piece)))
                return false;
            id[half] |= (uint64_t)piece << (i * LONG_ID_PIECE);
        }
    }
    return true;
}
