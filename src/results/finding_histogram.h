/* A histogram of an input's findings by record number, for the HTML report. */
#ifndef SRC_RESULTS_FINDING_HISTOGRAM_H
#define SRC_RESULTS_FINDING_HISTOGRAM_H

#include "base/buffer.h"
#include "formats/common/splits.h"
#include "kernels/rules.h"

enum {
    FINDING_HISTOGRAM_BINS = 128,
    MAX_FINDING_HISTOGRAMS = 24,
};

/* A bin's width is the smallest power of two that lets the bins cover all records. Two histograms
 * therefore add up exactly, however the input was divided into batches. */
struct finding_histogram {
    const struct input *input;
    struct split_name split;
    uint64_t records;
    unsigned shift;
    uint64_t totals[SEVERITIES];
    uint64_t bins[SEVERITIES][FINDING_HISTOGRAM_BINS];
};

void finding_histogram_cover(struct finding_histogram *histogram, uint64_t records);

/* The histogram must already cover the record. */
static inline void finding_histogram_add(struct finding_histogram *histogram, uint64_t record,
                                         enum severity severity, uint64_t findings)
{
    histogram->totals[severity] += findings;
    histogram->bins[severity][record >> histogram->shift] += findings;
}

/* Merges a histogram into a list, which keeps the MAX_FINDING_HISTOGRAMS worst in input order. */
void finding_histograms_add(struct buffer *list, const struct finding_histogram *histogram);

#endif
