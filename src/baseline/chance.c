#include "src/baseline/comparison.h"

#include <math.h>

#define FALSE_ALARMS 1e-4

static double evidence_needed(double tests)
{
    return log(tests / FALSE_ALARMS);
}

static double pooled(struct number_pair shares, struct number_pair sizes)
{
    return (shares.now * sizes.now + shares.before * sizes.before) / (sizes.now + sizes.before);
}

static double entropy(double share)
{
    return share > 0 && share < 1 ? -share * log(share) - (1 - share) * log1p(-share) : 0;
}

/* This is a likelihood-ratio test, which unlike a normal approximation holds for rare classes. */
bool shares_differ(struct number_pair shares, struct number_pair sizes, double tests)
{
    return (sizes.now + sizes.before) * entropy(pooled(shares, sizes)) -
               sizes.now * entropy(shares.now) - sizes.before * entropy(shares.before) >
           evidence_needed(tests);
}

/* This is Bernstein's inequality. Its term for the range keeps rare large values from causing
 * false alarms. */
double chance_gap(double variance, double range, struct number_pair sizes, double tests)
{
    const double weight = evidence_needed(tests) * (1 / sizes.now + 1 / sizes.before);
    const double tail = range * weight / 3;
    return tail + sqrt(tail * tail + 2 * variance * weight);
}

double usual_gap(struct number_pair shares, struct number_pair sizes)
{
    const double share = pooled(shares, sizes);
    return sqrt(M_2_PI * share * (1 - share) * (1 / sizes.now + 1 / sizes.before));
}
