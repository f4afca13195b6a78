/* Statistics of policy targets, which the baseline compares. All are integers, so the totals do not
 * depend on the order in which they are added. */
#ifndef KERNELS_POLICIES_H
#define KERNELS_POLICIES_H

#include <math.h>

#include "base/bytes.h"

enum {
    POLICY_STRIDE = 16,  /* Logarithms are slow, so only one policy in so many is measured. */
    ENTROPY_UNIT = 1000, /* Entropies are counted in this part of a nat. */
};

struct policy_stats {
    uint64_t measured;
    uint64_t candidates, candidates_squared; /* A candidate is a move with weight. */
    uint64_t entropy, entropy_squared;
};

/* A record's content decides, so that the same ones are measured in any order and any format. */
static inline bool policy_is_measured(uint64_t content)
{
    return content * UINT64_C(0x9e3779b97f4a7c15) <= UINT64_MAX / POLICY_STRIDE;
}

/* Collects the weights of one policy, which need not add up to 1. It starts as zeros. */
struct policy_measure {
    double sum, weighted_logs;
    uint64_t candidates;
};

static inline void policy_add_weight(struct policy_measure *measure, float weight)
{
    if (weight > 0) {
        measure->sum += weight;
        measure->weighted_logs += (double)weight * logf(weight);
        measure->candidates++;
    }
}

static inline void policy_stats_add(struct policy_stats *stats,
                                    const struct policy_measure *measure)
{
    if (measure->candidates == 0 || !isfinite(measure->sum))
        return;
    const double nats = log(measure->sum) - measure->weighted_logs / measure->sum;
    const uint64_t entropy = (uint64_t)lround(fmax(nats, 0) * ENTROPY_UNIT);
    stats->measured++;
    stats->candidates += measure->candidates;
    stats->candidates_squared += measure->candidates * measure->candidates;
    stats->entropy += entropy;
    stats->entropy_squared += entropy * entropy;
}

#endif
