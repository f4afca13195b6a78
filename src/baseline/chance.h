/* Whether two samples differ by more than chance. Each test allows about one false alarm in
 * 10,000 over the `tries` that are made together. */
#ifndef SRC_BASELINE_CHANCE_H
#define SRC_BASELINE_CHANCE_H

#include <stdbool.h>

/* One quantity in the data and in its baseline. */
struct both {
    double now, before;
};

/* `sizes` are always the numbers of independent draws that the samples are worth. */
bool shares_differ(struct both shares, struct both sizes, double tries);
/* How far apart chance may put the means of values that have this variance and range. */
double chance_gap(double variance, double range, struct both sizes, double tries);
/* How far apart chance puts two shares on average. */
double usual_gap(struct both shares, struct both sizes);

#endif
