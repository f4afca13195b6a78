#include "kernels/outcomes.h"

#include <math.h>

uint64_t outcomes_at(const struct outcomes *outcomes, unsigned side, enum outcome outcome, int bin)
{
    return side == BOTH_SIDES
               ? outcomes->counts[0][outcome][bin] + outcomes->counts[1][outcome][bin]
               : outcomes->counts[side][outcome][bin];
}

static uint64_t count_of_side(const struct outcomes *outcomes, unsigned side, enum outcome outcome)
{
    uint64_t count = 0;
    for (int bin = 0; bin <= SCORE_BINS; bin++)
        count += outcomes->counts[side][outcome][bin];
    return count;
}

uint64_t outcomes_with_result(const struct outcomes *outcomes, enum outcome outcome)
{
    return count_of_side(outcomes, 0, outcome) + count_of_side(outcomes, 1, outcome);
}

uint64_t outcomes_second_to_move(const struct outcomes *outcomes)
{
    uint64_t count = outcomes->sums.second_to_move;
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        count += count_of_side(outcomes, 1, outcome);
    return count;
}

int64_t outcomes_first_lead(const struct outcomes *outcomes)
{
    const uint64_t won =
        count_of_side(outcomes, 0, OUTCOME_WIN) + count_of_side(outcomes, 1, OUTCOME_LOSS);
    const uint64_t lost =
        count_of_side(outcomes, 0, OUTCOME_LOSS) + count_of_side(outcomes, 1, OUTCOME_WIN);
    return (int64_t)((uint64_t)outcomes->sums.first_lead + won - lost);
}

uint64_t outcomes_in_bin(const struct outcomes *outcomes, int bin)
{
    uint64_t count = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        count += outcomes_at(outcomes, BOTH_SIDES, outcome, bin);
    return count;
}

uint64_t outcomes_total(const struct outcomes *outcomes)
{
    uint64_t count = 0;
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        count += outcomes_with_result(outcomes, outcome);
    return count;
}

double score_correlation(const struct outcomes *outcomes, unsigned side, uint64_t *decisive)
{
    double count = 0;
    double results = 0;
    double scores = 0;
    double squares = 0;
    double products = 0;
    for (int bin = 0; bin < SCORE_BINS; bin++) {
        double won = (double)outcomes_at(outcomes, side, OUTCOME_WIN, bin);
        double lost = (double)outcomes_at(outcomes, side, OUTCOME_LOSS, bin);
        double score = bin - SCORE_BINS / 2.0;
        count += won + lost;
        results += won - lost;
        scores += (won + lost) * score;
        squares += (won + lost) * score * score;
        products += (won - lost) * score;
    }
    *decisive = (uint64_t)count;
    double spread = (count * squares - scores * scores) * (count * count - results * results);
    return spread > 0 ? (count * products - scores * results) / sqrt(spread) : 0;
}
