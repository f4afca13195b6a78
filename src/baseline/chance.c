#include "src/baseline/chance.h"

#include <math.h>

#define FALSE_ALARMS 1e-4

static double evidence_needed(double tries)
{
    return log(tries / FALSE_ALARMS);
}

static double pooled(struct both shares, struct both sizes)
{
    return (shares.now * sizes.now + shares.before * sizes.before) / (sizes.now + sizes.before);
}

static double entropy(double share)
{
    return share > 0 && share < 1 ? -share * log(share) - (1 - share) * log1p(-share) : 0;
}

/* A likelihood ratio, which unlike a normal approximation holds for rare classes too. */
bool shares_differ(struct both shares, struct both sizes, double tries)
{
    return (sizes.now + sizes.before) * entropy(pooled(shares, sizes)) -
               sizes.now * entropy(shares.now) - sizes.before * entropy(shares.before) >
           evidence_needed(tries);
}

/* Bernstein's inequality. Its term for the range keeps rare large values from raising alarms. */
double chance_gap(double variance, double range, struct both sizes, double tries)
{
    const double weight = evidence_needed(tries) * (1 / sizes.now + 1 / sizes.before);
    const double tail = range * weight / 3;
    return tail + sqrt(tail * tail + 2 * variance * weight);
}

double usual_gap(struct both shares, struct both sizes)
{
    const double share = pooled(shares, sizes);
    return sqrt(M_2_PI * share * (1 - share) * (1 / sizes.now + 1 / sizes.before));
}
