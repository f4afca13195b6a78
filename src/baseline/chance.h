/* Tests whether two samples differ by more than chance. `tests` is the number of tests that are
 * made together, and all of them together give about one false alarm in 10,000. */
#ifndef SRC_BASELINE_CHANCE_H
#define SRC_BASELINE_CHANCE_H

#include <stdbool.h>

/* One quantity, in this run and in the baseline. */
struct number_pair {
    double now, before;
};

/* `sizes` are always effective sample sizes: the numbers of independent observations. */
bool shares_differ(struct number_pair shares, struct number_pair sizes, double tests);
/* Returns how far apart chance may put the means of values with this variance and range. */
double chance_gap(double variance, double range, struct number_pair sizes, double tests);
/* Returns how far apart chance puts two shares on average. */
double usual_gap(struct number_pair shares, struct number_pair sizes);

#endif
