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
    {0, 4, 0, 1, true, 0},
    {6, 6, 0, 1, true, 0},
    {8, 15, 0, 1, true, 0},
    {17, 17, 0, 1, true, 0},
    {18, 18, -0.5F - ROUNDING, 0.5F + ROUNDING, false, 0},
};

static const struct range target_ranges[] = {
    {22, 22, 0, INFINITY, false, 0},
    {23, 23, 0, 0, false, 0},
    {24, 24, 0, 1, false, 0},
    {25, 25, 0, INFINITY, false, 0},
    {26, 26, 0, 1, true, 0},
    {27, 27, 0, INFINITY, false, 0},
    {28, 28, 0, 1, true, 0},
    {29, 29, 0, INFINITY, false, 0},
    {33, 34, 0, INFINITY, false, 0},
    {35, 35, 0, 1, false, 0},
    {36, 40, 0, 1, true, 0},
    {41, 42, 0, (1 << LONG_ID_PIECE) - 1, true, 0},
    {43, 43, 0, (1 << SHORT_ID_PIECE) - 1, true, 0},
    {44, 45, 0, (1 << LONG_ID_PIECE) - 1, true, 0},
    {46, 46, 0, (1 << SHORT_ID_PIECE) - 1, true, 0},
    {48, 49, 0, 1, true, 0},
    {50, 51, 0, INFINITY, true, 0},
    {52, 52, 0, 1, true, 0},
    {53, 54, -INFINITY, INFINITY, true, 0},
    {55, 55, 0, UINT8_MAX, true, 1},
    {56, 56, -INFINITY, INFINITY, true, 1},
    {57, 57, -1 - ROUNDING, 1 + ROUNDING, false, 1},
    {62, 62, 0, 1, true, 0},
    {63, 63, 0, KATAGO_LATEST_VERSION, true, 0},
    {64, 64, 0, 1, true, 0},
    {68, 68, 0, 1, true, 0},
    {69, 79, 0, 0, false, 0},
};

static bool is_whole(float value)
{
    return fabsf(value) >= 0x1p23F || value == (float)(int32_t)value;
}

static inline void check_range(const uint8_t *columns, struct range range, enum go_flaw_kind kind,
                               struct go_flaws *flaws)
{
    for (int column = range.first; column <= range.last; column++) {
        const float value = go_float_at(columns, column);
        if (value < range.low || value > range.high || (range.is_whole && !is_whole(value)))
            go_flaw(flaws, kind, column, GO_NO_POINT, value);
    }
}

static void check_inputs(const struct katago_row *row, struct go_flaws *flaws)
{
    for (size_t i = 0; i < COUNT_OF(input_ranges); i++)
        check_range(row->inputs, input_ranges[i], GO_INPUT_RANGE, flaws);
    /* The column after each of these gives its details, and must be 0 if this one is. */
    static const int leaders[] = {KATAGO_SUPERKO, KATAGO_TAX, KATAGO_ENCORE, KATAGO_UNEVEN_SEARCH};
    for (size_t i = 0; i < COUNT_OF(leaders); i++) {
        const float refinement = katago_input(row, leaders[i] + 1);
        const bool fits = katago_input(row, leaders[i]) == 0
                              ? refinement == 0
                              : leaders[i] != KATAGO_SUPERKO || fabsf(refinement) == 0.5F;
        if (!fits)
            go_flaw(flaws, GO_INPUT_PAIR, leaders[i] + 1, GO_NO_POINT, refinement);
    }
}

/* KataGo clips the komi input at a limit a little above the board's number of points. */
static void check_komi(const struct katago_row *row, const struct katago_board *board,
                       struct go_flaws *flaws)
{
    const float points = (float)(board->width * board->height);
    const float komi = katago_target(row, KATAGO_KOMI);
    const float input = KOMI_SCALE * katago_input(row, KATAGO_SCALED_KOMI);
    const bool is_clipped =
        fabsf(input) >= points && fabsf(komi) >= fabsf(input) && (komi < 0) == (input < 0);
    if (fabsf(input) > points + KOMI_MARGIN + SCORE_TOLERANCE)
        go_flaw(flaws, GO_INPUT_RANGE, KATAGO_SCALED_KOMI, GO_NO_POINT,
                katago_input(row, KATAGO_SCALED_KOMI));
    else if (!is_clipped && fabsf(komi - input) > SCORE_TOLERANCE)
        go_flaw(flaws, GO_KOMI, KATAGO_KOMI, GO_NO_POINT, komi);
}

static void check_outcomes(const struct katago_row *row, struct go_flaws *flaws)
{
    /* The engine caps scores by the largest board that it was built for. */
    const int points = row->side * row->side;
    const float most = (float)((points > USUAL_POINTS ? points : USUAL_POINTS) +
                               KATAGO_SCORE_MARGIN + SCORE_TOLERANCE);
    for (int first = 0; first < OUTCOMES * OUTCOME_SIZE; first += OUTCOME_SIZE) {
        const int score = first + KATAGO_SCORE;
        check_range(row->targets, (struct range){first, score - 1, -ROUNDING, .high = 1 + ROUNDING},
                    GO_TARGET_RANGE, flaws);
        check_range(row->targets, (struct range){score, score, -most, .high = most},
                    GO_TARGET_RANGE, flaws);
        const double sum = (double)katago_target(row, first + KATAGO_WIN) +
                           katago_target(row, first + KATAGO_LOSS) +
                           katago_target(row, first + KATAGO_NO_RESULT);
        if (fabs(sum - 1) > ROUNDING)
            go_flaw(flaws, GO_OUTCOME_SUM, first, GO_NO_POINT, sum);
    }
}

static void check_unweighted(const struct katago_row *row, int column, int weight,
                             struct go_flaws *flaws)
{
    if (katago_target(row, weight) == 0 && katago_target(row, column) != 0)
        go_flaw(flaws, GO_TARGET_UNWEIGHTED, column, GO_NO_POINT, katago_target(row, column));
}

static void check_columns(const struct katago_row *row, struct go_flaws *flaws)
{
    const float version = katago_target(row, KATAGO_VERSION);
    for (size_t i = 0; i < COUNT_OF(target_ranges); i++) {
        const struct range *range = &target_ranges[i];
        if ((size_t)range->last < row->target_count &&
            (!range->since || version >= (float)range->since))
            check_range(row->targets, *range, GO_TARGET_RANGE, flaws);
    }
    check_unweighted(row, KATAGO_FINAL_SCORE, KATAGO_OWNER_WEIGHT, flaws);
    check_unweighted(row, KATAGO_LEAD, KATAGO_LEAD_WEIGHT, flaws);
    for (int i = KATAGO_HISTORY_MASK + 1; i < KATAGO_HISTORY_MASK + KATAGO_HISTORY; i++) {
        if (katago_target(row, i) > katago_target(row, i - 1))
            go_flaw(flaws, GO_HISTORY_MASK, i, GO_NO_POINT, katago_target(row, i));
    }
    if (katago_target(row, KATAGO_ROW_WEIGHT) == 0)
        go_flaw(flaws, GO_ZERO_WEIGHT, KATAGO_ROW_WEIGHT, GO_NO_POINT, 0);
}

/* Compares the final score with the bins, of which only `first` and the next may be nonzero. */
static void check_score_mean(const struct katago_row *row, int first, int count,
                             struct go_flaws *flaws)
{
    const int upper = SCORE_WEIGHT - row->scores[first];
    const double mean = first + (double)upper / SCORE_WEIGHT - (count - 1) / 2.0;
    const double score = katago_target(row, KATAGO_FINAL_SCORE);
    const bool is_beyond =
        upper == 0 && ((first == 0 && score < mean) || (first == count - 1 && score > mean));
    if (katago_target(row, KATAGO_OWNER_WEIGHT) == 0) {
        if (mean != 0)
            go_flaw(flaws, GO_SCORE_UNWEIGHTED, first, GO_NO_POINT, mean);
    } else if (!is_beyond && fabs(mean - score) > SCORE_TOLERANCE) {
        go_flaw(flaws, GO_SCORE_MEAN, first, GO_NO_POINT, mean);
    }
}

static void check_scores(const struct katago_row *row, struct go_flaws *flaws)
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
        go_flaw(flaws, GO_SCORE_NEGATIVE, first, GO_NO_POINT, (int8_t)bins[first]);
        return;
    }
    if (sum != SCORE_WEIGHT) {
        go_flaw(flaws, GO_SCORE_SUM, 0, GO_NO_POINT, sum);
        return;
    }
    while (first + (int)sizeof(uint64_t) <= count && !load_le64(bins + first))
        first += (int)sizeof(uint64_t);
    while (!bins[first])
        first++;
    if (bins[first] == SCORE_WEIGHT || bins[first] + bins[first + 1] == SCORE_WEIGHT)
        check_score_mean(row, first, count, flaws);
    else
        go_flaw(flaws, GO_SCORE_SPREAD, first, GO_NO_POINT, bins[first]);
}

static void check_value_plane(const struct katago_row *row, const struct katago_board *board,
                              int plane, struct go_flaws *flaws)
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
        go_flaw(flaws,
                board->outside[found] ? GO_VALUE_OFF_BOARD
                : most                ? GO_VALUE_RANGE
                                      : GO_VALUE_UNWEIGHTED,
                plane, found, values[found]);
}

static void check_values(const struct katago_row *row, const struct katago_board *board,
                         struct go_flaws *flaws)
{
    for (int plane = 0; plane < KATAGO_VALUE_PLANES; plane++)
        check_value_plane(row, board, plane, flaws);
    const int points = row->side * row->side;
    const uint8_t *owners = row->values, *unowned = owners + points;
    int found;
    GO_FIND(found, uint8_t, i, points, (owners[i] != 0) & (unowned[i] != 0));
    go_flaw_at(flaws, GO_OWNED_SEKI, 1, found);
}

static inline bool is_outside(int16_t value, int16_t low)
{
    return (value < low) | (value > MAX_Q);
}

static void check_q_values(const struct katago_row *row, const struct katago_board *board,
                           struct go_flaws *flaws)
{
    const int moves = row->side * row->side + 1;
    const uint8_t *visits = katago_channel(row->q_values, row->side, Q_VISITS);
    int found;
    GO_FIND(found, int16_t, i, moves,
            is_outside(katago_entry(visits, i), 0) | (katago_entry(visits, i) & board->outside[i]));
    if (found != GO_NO_POINT)
        go_flaw(flaws, board->outside[found] ? GO_Q_OFF_BOARD : GO_Q_RANGE, Q_VISITS, found,
                katago_entry(visits, found));
    for (int channel = 0; channel < Q_VISITS; channel++) {
        const uint8_t *values = katago_channel(row->q_values, row->side, channel);
        GO_FIND(found, int16_t, i, moves,
                is_outside(katago_entry(values, i), -MAX_Q) |
                    (katago_entry(values, i) & -(katago_entry(visits, i) == 0)));
        if (found != GO_NO_POINT)
            go_flaw(flaws, katago_entry(visits, found) ? GO_Q_RANGE : GO_Q_UNVISITED, channel,
                    found, katago_entry(values, found));
    }
}

void katago_check_targets(const struct katago_row *row, const struct katago_board *board,
                          struct go_flaws *flaws)
{
    check_inputs(row, flaws);
    check_komi(row, board, flaws);
    check_outcomes(row, flaws);
    check_columns(row, flaws);
    check_scores(row, flaws);
    check_values(row, board, flaws);
    if (row->q_values)
        check_q_values(row, board, flaws);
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
