#include "kernels/shogi/stats.h"

#include <math.h>

void shogi_stats_merge(struct shogi_stats *into, const struct shogi_stats *from)
{
    into->sums.white_to_move += from->sums.white_to_move;
    into->sums.score += from->sums.score;
    into->sums.score_squared += from->sums.score_squared;
    into->sums.below_highest = max_int(into->sums.below_highest, from->sums.below_highest);
    into->sums.above_lowest = max_int(into->sums.above_lowest, from->sums.above_lowest);
    into->sums.ply_bits |= from->sums.ply_bits;
    into->sums.ending_bits |= from->sums.ending_bits;
    into->sums.black_lead += from->sums.black_lead;
    into->candidates += from->candidates;
    into->no_samples += from->no_samples;
    into->in_games += from->in_games;
    into->late_starts += from->late_starts;
    for (int omission = 0; omission < SHOGI_OMISSIONS; omission++)
        into->omitted[omission] += from->omitted[omission];
    into->wrong_moves += from->wrong_moves;
    for (int dialect = 0; dialect < SHOGI_DIALECTS; dialect++)
        into->right_in_dialect[dialect] += from->right_in_dialect[dialect];
    for (int outcome = 0; outcome < SHOGI_OUTCOMES; outcome++) {
        for (int bin = 0; bin <= SHOGI_SCORE_BINS; bin++)
            into->by_outcome_and_score[outcome][bin] += from->by_outcome_and_score[outcome][bin];
    }
    for (int label = 0; label <= SHOGI_LABELS; label++)
        into->by_label[label] += from->by_label[label];
}

double shogi_score_correlation(const struct shogi_stats *stats, uint64_t *decisive)
{
    double count = 0;
    double results = 0;
    double scores = 0;
    double squares = 0;
    double products = 0;
    for (int bin = 0; bin < SHOGI_SCORE_BINS; bin++) {
        double won = (double)stats->by_outcome_and_score[SHOGI_WON][bin];
        double lost = (double)stats->by_outcome_and_score[SHOGI_LOST][bin];
        double score = bin - SHOGI_SCORE_BINS / 2.0;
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
