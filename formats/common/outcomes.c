#include "formats/common/outcomes.h"

#include <math.h>

#include "base/text.h"

enum {
    /* Fewer records come from too few games to say anything. */
    FEWEST_RECORDS = 1000,
    /* One side may well win the few games that fewer records come from. */
    FEWEST_FOR_ONE_WINNER = 2000,
    /* Some dozens of games, which do not all end alike by chance. */
    FEWEST_FOR_SURE_CONSTANT = 5000,
    /* The records of a game share its result. In random play, the correlation varies as if this
     * many were one observation. */
    RECORDS_PER_OBSERVATION = 25,
    /* With this many, even random play scored by material has a correlation well above 0. */
    FEWEST_FOR_SURE_SIGN = 2000,
    FEWEST_CLEAR_SCORES = 100,
    CLEAR_LEAD = SCORE_BIN_WIDTH,
    DECISIVE_LEAD = 2 * SCORE_BIN_WIDTH,
};

const char *result_name(int result)
{
    static const char *const names[] = {"loss", "draw", "win"};
    return result >= -1 && result <= 1 ? names[result + 1] : "invalid";
}

static json_t *scores_to_json(const struct outcomes *outcomes)
{
    const struct outcome_sums *sums = &outcomes->sums;
    uint64_t histogram[SCORE_BINS];
    uint64_t count = 0;
    for (int bin = 0; bin < SCORE_BINS; bin++)
        count += histogram[bin] = outcomes_in_bin(outcomes, bin);
    if (count == 0)
        return json_null();
    const double mean = (double)sums->score / (double)count;
    const double variance = (double)sums->score_squared / (double)count - mean * mean;
    return json_pack("{si si sf sf sf s{si si so}}", "min", INT16_MAX - sums->below_highest, "max",
                     INT16_MIN + sums->above_lowest, "mean", mean, "std", sqrt(fmax(variance, 0)),
                     "correlation", score_correlation(outcomes, BOTH_SIDES, &(uint64_t){0}),
                     "histogram", "start", INT16_MIN, "width", SCORE_BIN_WIDTH, "counts",
                     json_from_counts(histogram, SCORE_BINS));
}

static json_t *result_to_json(const struct outcomes *outcomes, enum outcome outcome)
{
    return json_from_count(outcomes_with_result(outcomes, outcome));
}

static json_t *winners_to_json(const struct outcomes *outcomes, enum first_mover first_mover)
{
    const int64_t decided = (int64_t)(outcomes_with_result(outcomes, OUTCOME_WIN) +
                                      outcomes_with_result(outcomes, OUTCOME_LOSS));
    const int64_t lead =
        first_mover == BLACK_FIRST ? outcomes_first_lead(outcomes) : -outcomes_first_lead(outcomes);
    /* Saved statistics may have a lead that their counts do not allow. */
    const uint64_t black =
        lead < -decided ? 0 : min_u64((uint64_t)(decided + lead) / 2, (uint64_t)decided);
    return json_pack("{so so}", "black", json_from_count(black), "white",
                     json_from_count((uint64_t)decided - black));
}

json_t *outcomes_to_json(const struct outcomes *outcomes, enum first_mover first_mover)
{
    const uint64_t records = outcomes_total(outcomes);
    const uint64_t second = outcomes_second_to_move(outcomes);
    const uint64_t white = first_mover == BLACK_FIRST ? second : records - second;
    return json_pack("{so s{so so} s{so so so so} so so}", "records", json_from_count(records),
                     "turn", "black", json_from_count(records - white), "white",
                     json_from_count(white), "result", "win", result_to_json(outcomes, OUTCOME_WIN),
                     "draw", result_to_json(outcomes, OUTCOME_DRAW), "loss",
                     result_to_json(outcomes, OUTCOME_LOSS), "unknown",
                     result_to_json(outcomes, OUTCOME_UNKNOWN), "winner",
                     winners_to_json(outcomes, first_mover), "score", scores_to_json(outcomes));
}

static const char *prefix_of(const struct whole_check *whole)
{
    return whole->origin ? "" : "over all inputs together, ";
}

/* Counts the records of an outcome in which the side to move is ahead by `lead`, or behind if that
 * is negative. */
static uint64_t count_leads(const struct outcomes *outcomes, unsigned side, enum outcome outcome,
                            int lead)
{
    const int edge = (lead - INT16_MIN) / SCORE_BIN_WIDTH;
    uint64_t count = 0;
    for (int bin = lead > 0 ? edge : 0; bin < (lead > 0 ? SCORE_BINS : edge); bin++)
        count += outcomes_at(outcomes, side, outcome, bin);
    return count;
}

/* Counts the records in which a side that is ahead by `lead` goes on to lose. */
static uint64_t count_upsets(const struct outcomes *outcomes, unsigned side, int lead)
{
    return count_leads(outcomes, side, OUTCOME_LOSS, lead) +
           count_leads(outcomes, side, OUTCOME_WIN, -lead);
}

static uint64_t count_leads_kept(const struct outcomes *outcomes, unsigned side, int lead)
{
    return count_leads(outcomes, side, OUTCOME_WIN, lead) +
           count_leads(outcomes, side, OUTCOME_LOSS, -lead);
}

struct sign_test {
    double correlation;
    uint64_t records;
    bool is_suspect, is_sure;
};

/* In a few games the side that is ahead may lose by chance. So a small file surely has the wrong
 * sign only at three standard deviations below 0, or where three in four clear leads are lost. */
static struct sign_test test_sign(const struct outcomes *outcomes, unsigned side)
{
    struct sign_test test = {0};
    test.correlation = score_correlation(outcomes, side, &test.records);
    const uint64_t of_both_sides = test.records * (side == BOTH_SIDES ? 1 : SIDES);
    test.is_suspect = of_both_sides >= FEWEST_RECORDS && test.correlation <= -0.1;
    if (!test.is_suspect)
        return test;
    const uint64_t upsets = count_upsets(outcomes, side, CLEAR_LEAD);
    const double deviations =
        -test.correlation * sqrt((double)of_both_sides / RECORDS_PER_OBSERVATION);
    test.is_sure = deviations >= (of_both_sides >= FEWEST_FOR_SURE_SIGN ? 1.5 : 3) ||
                   (upsets >= FEWEST_CLEAR_SCORES &&
                    upsets >= 3 * count_leads_kept(outcomes, side, CLEAR_LEAD));
    /* If one side always wins, the records may all be copies of one game. */
    const int64_t lead = outcomes_first_lead(outcomes);
    test.is_sure &=
        (uint64_t)(lead < 0 ? -lead : lead) <
        outcomes_with_result(outcomes, OUTCOME_WIN) + outcomes_with_result(outcomes, OUTCOME_LOSS);
    return test;
}

static void check_scores(const struct whole_check *whole, const struct outcomes *outcomes,
                         enum first_mover first_mover)
{
    const struct sign_test tests[] = {test_sign(outcomes, 0), test_sign(outcomes, 1)};
    const unsigned worse = tests[1].correlation < tests[0].correlation;
    if (tests[worse].is_suspect && tests[!worse].correlation >= 0.1) {
        add_notice(
            whole->notices, SCOPE_WHOLE_ONCE, RULE_SCORE_SIGN, NULL,
            "%sscores run against results when %s is to move (correlation %.2f over %s records, "
            "and %.2f for the "
            "other side), so one of them is probably from a fixed side's view and not the mover's",
            prefix_of(whole), (worse == 0) == (first_mover == BLACK_FIRST) ? "Black" : "White",
            tests[worse].correlation, grouped(tests[worse].records).text,
            tests[!worse].correlation);
        notice_set_doubt(whole->notices, !tests[worse].is_sure);
        return;
    }
    const struct sign_test test = test_sign(outcomes, BOTH_SIDES);
    if (!test.is_suspect)
        return;
    add_notice(whole->notices, SCOPE_WHOLE_ONCE, RULE_SCORE_SIGN, NULL,
               "%sscores run against results (correlation %.2f over %s records), so one of them "
               "probably has the wrong sign",
               prefix_of(whole), test.correlation, grouped(test.records).text);
    notice_set_doubt(whole->notices, !test.is_sure);
}

/* Tells whether at least one record in `ratio` has a lead that its result contradicts, and those
 * are at least half as many as the leads that win. True results confirm most leads. */
static bool scores_contradict(const struct outcomes *outcomes, int lead, uint64_t ratio,
                              uint64_t total)
{
    const uint64_t contradicted = count_upsets(outcomes, BOTH_SIDES, lead) +
                                  count_leads(outcomes, BOTH_SIDES, OUTCOME_DRAW, lead) +
                                  count_leads(outcomes, BOTH_SIDES, OUTCOME_DRAW, -lead);
    return ratio * contradicted >= total &&
           2 * contradicted >= count_leads_kept(outcomes, BOTH_SIDES, lead);
}

/* A file may hold only draws, or only one side's wins, on purpose; its scores then agree. */
static void check_results(const struct whole_check *whole, const struct outcomes *outcomes,
                          enum first_mover first_mover)
{
    static const char *const names[] = {"a loss for the side to move", "a draw",
                                        "a win for the side to move"};
    const uint64_t total =
        outcomes_total(outcomes) - outcomes_with_result(outcomes, OUTCOME_UNKNOWN);
    const int64_t lead = outcomes_first_lead(outcomes);
    const char *result = NULL;
    if (total >= FEWEST_FOR_ONE_WINNER && (uint64_t)(lead < 0 ? -lead : lead) == total)
        result = (lead > 0) == (first_mover == BLACK_FIRST) ? "a win for Black" : "a win for White";
    for (enum outcome outcome = 0; outcome < OUTCOME_UNKNOWN; outcome++) {
        if (total >= FEWEST_RECORDS && outcomes_with_result(outcomes, outcome) == total)
            result = names[outcome];
    }
    if (!result)
        return;
    const bool is_sure = total >= FEWEST_FOR_SURE_CONSTANT &&
                         (scores_contradict(outcomes, DECISIVE_LEAD, 20, total) ||
                          scores_contradict(outcomes, CLEAR_LEAD, 5, total));
    add_notice(whole->notices, SCOPE_WHOLE_ONCE, RULE_RESULT_CONSTANT, NULL,
               "%sthe result is %s in all %s records%s", prefix_of(whole), result,
               grouped(total).text, is_sure ? ", although many scores clearly say otherwise" : "");
    notice_set_doubt(whole->notices, !is_sure);
}

void check_outcomes(const struct whole_check *whole, const struct outcomes *outcomes,
                    enum first_mover first_mover)
{
    check_scores(whole, outcomes, first_mover);
    check_results(whole, outcomes, first_mover);
}
