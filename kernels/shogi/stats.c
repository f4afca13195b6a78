#include "kernels/shogi/stats.h"

void shogi_stats_merge(struct shogi_stats *into, const struct shogi_stats *from)
{
    outcomes_merge(&into->outcomes, &from->outcomes);
    into->candidates += from->candidates;
    into->no_samples += from->no_samples;
    into->in_games += from->in_games;
    into->late_starts += from->late_starts;
    for (int omission = 0; omission < SHOGI_OMISSIONS; omission++)
        into->omitted[omission] += from->omitted[omission];
    into->wrong_moves += from->wrong_moves;
    for (int dialect = 0; dialect < SHOGI_DIALECTS; dialect++)
        into->right_in_dialect[dialect] += from->right_in_dialect[dialect];
    for (int label = 0; label <= SHOGI_LABELS; label++)
        into->by_label[label] += from->by_label[label];
}
