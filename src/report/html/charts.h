/* Charts of counts as shares of their total, each beside the baseline's if that has any. */
#ifndef SRC_REPORT_HTML_CHARTS_H
#define SRC_REPORT_HTML_CHARTS_H

#include "src/report/html/markup.h"

enum {
    OURS,
    THEIRS,
    SIDES,
};

struct chart_category {
    const char *name; /* Or NULL, to go by its number. */
    size_t number;
    uint64_t counts[SIDES];
};

/* These print a card, or nothing if all of our counts are 0. Titles are markup. */
/* A bar for each struct chart_category; of very many, only the most telling. It reorders them. */
void html_bars(struct buffer *out, const char *title, struct buffer *categories);

struct histogram_chart {
    const char *title;
    const json_t *counts[SIDES];
    double start, width;            /* The values that the counts stand for. */
    bool trims_tails;               /* Far outliers, such as mate scores, would squeeze the rest. */
    const json_t *summaries[SIDES]; /* With a mean and so on, or NULL. */
};

void html_histogram(struct buffer *out, const struct histogram_chart *chart);

enum {
    MAX_BARS = 20,
};

#endif
