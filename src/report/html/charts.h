/* Draws counts as shares of their total, beside the baseline's shares if there is a baseline. */
#ifndef SRC_REPORT_HTML_CHARTS_H
#define SRC_REPORT_HTML_CHARTS_H

#include "src/report/html/markup.h"

enum {
    CURRENT,
    BASELINE,
    SIDES,
};

struct chart_category {
    const char *name; /* If it is NULL, the number is shown. */
    size_t number;
    uint64_t counts[SIDES];
};

/* Both kinds of chart print nothing if all counts of this run are 0. Titles are not escaped. */
/* Draws a bar for each struct chart_category, or for a choice of MAX_BARS. It reorders them. */
void html_bars(struct buffer *out, const char *title, struct buffer *categories);

struct histogram_chart {
    const char *title;
    const json_t *counts[SIDES];
    double start, width;            /* Bin i starts at start + i * width. */
    bool trims_tails;               /* Leaves out far outliers, such as mate scores. */
    const json_t *summaries[SIDES]; /* Objects with mean, std, min and max, or NULL. */
};

void html_histogram(struct buffer *out, const struct histogram_chart *chart);

enum {
    MAX_BARS = 20,
};

#endif
