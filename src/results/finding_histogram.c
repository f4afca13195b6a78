#include "src/results/finding_histogram.h"

void spread_cover(struct spread *spread, uint64_t records)
{
    spread->records = max_u64(spread->records, records);
    while (spread->records > 0 && (spread->records - 1) >> spread->shift >= SPREAD_BINS) {
        for (enum severity severity = 0; severity < SEVERITIES; severity++) {
            uint64_t *bins = spread->bins[severity];
            for (size_t i = 0; i < SPREAD_BINS; i++)
                bins[i] = i < SPREAD_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
        }
        spread->shift++;
    }
}

static void merge(struct spread *into, const struct spread *from)
{
    spread_cover(into, from->records);
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        for (uint64_t i = 0; from->totals[severity] && i < SPREAD_BINS; i++)
            spread_add(into, i << from->shift, severity, from->bins[severity][i]);
    }
}

static bool is_worse(const struct spread *a, const struct spread *b)
{
    const enum severity deciding =
        a->totals[SEVERITY_ERROR] == b->totals[SEVERITY_ERROR] ? SEVERITY_WARNING : SEVERITY_ERROR;
    return a->totals[deciding] > b->totals[deciding];
}

void spreads_add(struct buffer *list, const struct spread *spread)
{
    struct spread *spreads = BUFFER_ITEMS(list, struct spread);
    const size_t count = BUFFER_COUNT(list, struct spread);
    size_t mildest = 0;
    for (size_t i = 0; i < count; i++) {
        if (spreads[i].input == spread->input &&
            strcmp(spreads[i].split.text, spread->split.text) == 0) {
            merge(&spreads[i], spread);
            return;
        }
        mildest = is_worse(&spreads[i], &spreads[mildest]) ? mildest : i;
    }
    /* The splits of one input are still being added to, and so cannot be compared. */
    if (count < MOST_SPREADS || spreads[0].input == spread->input) {
        buffer_append(list, spread, sizeof *spread);
    } else if (is_worse(spread, &spreads[mildest])) {
        memmove(&spreads[mildest], &spreads[mildest + 1], (count - mildest - 1) * sizeof *spread);
        spreads[count - 1] = *spread;
    }
}
