#include "formats/outcomes.h"

#include <math.h>

#include "base/text.h"

enum {
    /* At this many, a correlation of -0.1 is three standard deviations from chance. */
    FEWEST_RECORDS = 1000,
    /* One side may well win the few games that fewer records come from. */
    FEWEST_FOR_ONE_WINNER = 2000,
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
                     "correlation", score_correlation(outcomes, &(uint64_t){0}), "histogram",
                     "start", INT16_MIN, "width", SCORE_BIN_WIDTH, "counts",
                     json_from_counts(histogram, SCORE_BINS));
}

static json_t *result_to_json(const struct outcomes *outcomes, enum outcome outcome)
{
    return json_from_count(outcomes_with_result(outcomes, outcome));
}

static json_t *winners_to_json(const struct outcomes *outcomes, enum opener opener)
{
    const int64_t decided = (int64_t)(outcomes_with_result(outcomes, OUTCOME_WIN) +
                                      outcomes_with_result(outcomes, OUTCOME_LOSS));
    const int64_t lead =
        opener == BLACK_OPENS ? outcomes->sums.first_lead : -outcomes->sums.first_lead;
    /* A result that is out of range, and forgiven, adds to the lead alone. */
    const uint64_t black =
        lead < -decided ? 0 : min_u64((uint64_t)(decided + lead) / 2, (uint64_t)decided);
    return json_pack("{so so}", "black", json_from_count(black), "white",
                     json_from_count((uint64_t)decided - black));
}

json_t *outcomes_to_json(const struct outcomes *outcomes, enum opener opener)
{
    const uint64_t records = outcomes_total(outcomes);
    const uint64_t second = outcomes->sums.second_to_move;
    const uint64_t white = opener == BLACK_OPENS ? second : records - second;
    return json_pack("{so s{so so} s{so so so so} so so}", "records", json_from_count(records),
                     "turn", "black", json_from_count(records - white), "white",
                     json_from_count(white), "result", "win", result_to_json(outcomes, OUTCOME_WIN),
                     "draw", result_to_json(outcomes, OUTCOME_DRAW), "loss",
                     result_to_json(outcomes, OUTCOME_LOSS), "unknown",
                     result_to_json(outcomes, OUTCOME_UNKNOWN), "winner",
                     winners_to_json(outcomes, opener), "score", scores_to_json(outcomes));
}

static const char *lead_of(const struct judgement *judgement)
{
    return judgement->origin ? "" : "over all inputs together, ";
}

static void judge_scores(const struct judgement *judgement, const struct outcomes *outcomes)
{
    const double clearly_negative = -0.1;
    uint64_t decisive;
    const double correlation = score_correlation(outcomes, &decisive);
    if (decisive >= FEWEST_RECORDS && correlation <= clearly_negative)
        remark(judgement->remarks, REMARK_ECHO, RULE_SCORE_SIGN, NULL,
               "%sscores run against results (correlation %.2f over %s records), so one of them "
               "probably has the wrong sign",
               lead_of(judgement), correlation, grouped(decisive).text);
}

static void judge_results(const struct judgement *judgement, const struct outcomes *outcomes,
                          enum opener opener)
{
    static const char *const names[] = {"a loss for the side to move", "a draw",
                                        "a win for the side to move"};
    const uint64_t total =
        outcomes_total(outcomes) - outcomes_with_result(outcomes, OUTCOME_UNKNOWN);
    const int64_t lead = outcomes->sums.first_lead;
    const char *result = NULL;
    if (total >= FEWEST_FOR_ONE_WINNER && (uint64_t)(lead < 0 ? -lead : lead) == total)
        result = (lead > 0) == (opener == BLACK_OPENS) ? "a win for Black" : "a win for White";
    for (enum outcome outcome = 0; outcome < OUTCOME_UNKNOWN; outcome++) {
        if (total >= FEWEST_RECORDS && outcomes_with_result(outcomes, outcome) == total)
            result = names[outcome];
    }
    if (result)
        remark(judgement->remarks, REMARK_ECHO, RULE_RESULT_CONSTANT, NULL,
               "%sthe result is %s in all %s records", lead_of(judgement), result,
               grouped(total).text);
}

void judge_outcomes(const struct judgement *judgement, const struct outcomes *outcomes,
                    enum opener opener)
{
    judge_scores(judgement, outcomes);
    judge_results(judgement, outcomes, opener);
}
