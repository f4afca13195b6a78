/* Where in an input its findings lie, as a histogram over the record numbers. */
#ifndef SRC_RESULTS_FINDING_HISTOGRAM_H
#define SRC_RESULTS_FINDING_HISTOGRAM_H

#include "base/buffer.h"
#include "formats/common/splits.h"
#include "kernels/rules.h"

enum {
    FINDING_HISTOGRAM_BINS = 128,
    MAX_FINDING_HISTOGRAMS = 24,
};

/* A bin spans the least power of two that fits all records in. So two spreads add up exactly, and
 * it does not matter how the input was cut into batches. */
struct finding_histogram {
    const struct input *input;
    struct split_name split;
    uint64_t records;
    unsigned shift;
    uint64_t totals[SEVERITIES];
    uint64_t bins[SEVERITIES][FINDING_HISTOGRAM_BINS];
};

void finding_histogram_cover(struct finding_histogram *finding_histogram, uint64_t records);

/* The record is one of those covered. */
static inline void finding_histogram_add(struct finding_histogram *finding_histogram,
                                         uint64_t record, enum severity severity, uint64_t findings)
{
    finding_histogram->totals[severity] += findings;
    finding_histogram->bins[severity][record >> finding_histogram->shift] += findings;
}

/* Adds to a list of spreads, which keeps the MAX_FINDING_HISTOGRAMS worst in their order. */
void finding_histograms_add(struct buffer *list, const struct finding_histogram *finding_histogram);

#endif
