/* Where in an input its findings lie, as a histogram over the record numbers. */
#ifndef SRC_RESULTS_FINDING_HISTOGRAM_H
#define SRC_RESULTS_FINDING_HISTOGRAM_H

#include "base/buffer.h"
#include "formats/common/splits.h"
#include "kernels/rules.h"

enum {
    SPREAD_BINS = 128,
    MOST_SPREADS = 24,
};

/* A bin spans the least power of two that fits all records in. So two spreads add up exactly, and
 * it does not matter how the input was cut into batches. */
struct spread {
    const struct input *input;
    struct split_name split;
    uint64_t records;
    unsigned shift;
    uint64_t totals[SEVERITIES];
    uint64_t bins[SEVERITIES][SPREAD_BINS];
};

void spread_cover(struct spread *spread, uint64_t records);

/* The record is one of those covered. */
static inline void spread_add(struct spread *spread, uint64_t record, enum severity severity,
                              uint64_t findings)
{
    spread->totals[severity] += findings;
    spread->bins[severity][record >> spread->shift] += findings;
}

/* Adds to a list of spreads, which keeps the MOST_SPREADS worst in their order. */
void spreads_add(struct buffer *list, const struct spread *spread);

#endif
