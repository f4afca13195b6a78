#include "src/results/finding_histogram.h"

void finding_histogram_cover(struct finding_histogram *finding_histogram, uint64_t records)
{
    finding_histogram->records = max_u64(finding_histogram->records, records);
    while (finding_histogram->records > 0 &&
           (finding_histogram->records - 1) >> finding_histogram->shift >= FINDING_HISTOGRAM_BINS) {
        for (enum severity severity = 0; severity < SEVERITIES; severity++) {
            uint64_t *bins = finding_histogram->bins[severity];
            for (size_t i = 0; i < FINDING_HISTOGRAM_BINS; i++)
                bins[i] = i < FINDING_HISTOGRAM_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
        }
        finding_histogram->shift++;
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

void finding_histograms_add(struct buffer *list, const struct finding_histogram *finding_histogram)
{
    struct finding_histogram *histograms = BUFFER_ITEMS(list, struct finding_histogram);
    const size_t count = BUFFER_COUNT(list, struct finding_histogram);
    size_t mildest = 0;
    for (size_t i = 0; i < count; i++) {
        if (histograms[i].input == finding_histogram->input &&
            strcmp(histograms[i].split.text, finding_histogram->split.text) == 0) {
            merge(&histograms[i], finding_histogram);
            return;
        }
        mildest = is_worse(&histograms[i], &histograms[mildest]) ? mildest : i;
    }
    /* The splits of one input are still being added to, and so cannot be compared. */
    if (count < MAX_FINDING_HISTOGRAMS || histograms[0].input == finding_histogram->input) {
        buffer_append(list, finding_histogram, sizeof *finding_histogram);
    } else if (is_worse(finding_histogram, &histograms[mildest])) {
        memmove(&histograms[mildest], &histograms[mildest + 1],
                (count - mildest - 1) * sizeof *finding_histogram);
        histograms[count - 1] = *finding_histogram;
    }
}
