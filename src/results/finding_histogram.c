#include "src/results/finding_histogram.h"

void finding_histogram_cover(struct finding_histogram *histogram, uint64_t records)
{
    histogram->records = max_u64(histogram->records, records);
    while (histogram->records > 0 &&
           (histogram->records - 1) >> histogram->shift >= FINDING_HISTOGRAM_BINS) {
        for (enum severity severity = 0; severity < SEVERITIES; severity++) {
            uint64_t *bins = histogram->bins[severity];
            for (size_t i = 0; i < FINDING_HISTOGRAM_BINS; i++)
                bins[i] = i < FINDING_HISTOGRAM_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
        }
        histogram->shift++;
    }
}

static void merge(struct finding_histogram *into, const struct finding_histogram *from)
{
    finding_histogram_cover(into, from->records);
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        for (uint64_t i = 0; from->totals[severity] && i < FINDING_HISTOGRAM_BINS; i++)
            finding_histogram_add(into, i << from->shift, severity, from->bins[severity][i]);
    }
}

static bool is_worse(const struct finding_histogram *a, const struct finding_histogram *b)
{
    const enum severity deciding =
        a->totals[SEVERITY_ERROR] == b->totals[SEVERITY_ERROR] ? SEVERITY_WARNING : SEVERITY_ERROR;
    return a->totals[deciding] > b->totals[deciding];
}

void finding_histograms_add(struct buffer *list, const struct finding_histogram *histogram)
{
    struct finding_histogram *histograms = BUFFER_ITEMS(list, struct finding_histogram);
    const size_t count = BUFFER_COUNT(list, struct finding_histogram);
    size_t mildest = 0;
    for (size_t i = 0; i < count; i++) {
        if (histograms[i].input == histogram->input &&
            strcmp(histograms[i].split.text, histogram->split.text) == 0) {
            merge(&histograms[i], histogram);
            return;
        }
        mildest = is_worse(&histograms[i], &histograms[mildest]) ? mildest : i;
    }
    /* The splits of one input are still growing, so they cannot be ranked yet. */
    if (count < MAX_FINDING_HISTOGRAMS || histograms[0].input == histogram->input) {
        buffer_append(list, histogram, sizeof *histogram);
    } else if (is_worse(histogram, &histograms[mildest])) {
        memmove(&histograms[mildest], &histograms[mildest + 1],
                (count - mildest - 1) * sizeof *histogram);
        histograms[count - 1] = *histogram;
    }
}
