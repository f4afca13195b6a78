#include "src/report/html/charts.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_COLUMNS = 128,
    HEIGHT = 1000,
};

static double share_of(double count, double total)
{
    return total > 0 ? count / total : 0;
}

static void open_card(struct buffer *out, const char *title)
{
    buffer_printf(out, "<figure class=\"card\"><figcaption><h3>%s</h3></figcaption>", title);
}

/* Moves the `count` categories that score highest to the front, in that order. */
static void bring_forward(struct chart_category *categories, size_t length, size_t count,
                          const double weights[SIDES], bool by_distance)
{
    for (size_t place = 0; place < count; place++) {
        size_t best = place;
        double highest = -INFINITY;
        for (size_t i = place; i < length; i++) {
            const double sum = weights[CURRENT] * (double)categories[i].counts[CURRENT] +
                               weights[BASELINE] * (double)categories[i].counts[BASELINE];
            const double score = by_distance ? fabs(sum) : sum;
            best = score > highest ? i : best;
            highest = fmax(highest, score);
        }
        const struct chart_category chosen = categories[best];
        memmove(&categories[place + 1], &categories[place], (best - place) * sizeof chosen);
        categories[place] = chosen;
    }
}

/* Moves the categories to draw to the front, and returns a caption that says which they are. */
static const char *choose_bars(struct chart_category *categories, size_t length,
                               const double totals[SIDES])
{
    const size_t half = MAX_BARS / 2;
    if (totals[BASELINE] > 0) {
        bring_forward(categories, length, MAX_BARS,
                      (double[]){1 / totals[CURRENT], -1 / totals[BASELINE]}, true);
        return "Those whose share changed most";
    }
    bring_forward(categories, length, half, (double[]){1, 0}, false);
    bring_forward(categories + half, length - half, half, (double[]){-1, 0}, false);
    return "The most frequent and the rarest";
}

static void print_bar(struct buffer *out, const struct chart_category *category,
                      const double totals[SIDES], double highest)
{
    const double ours = share_of((double)category->counts[CURRENT], totals[CURRENT]);
    const double theirs = share_of((double)category->counts[BASELINE], totals[BASELINE]);
    const bool compares = totals[BASELINE] > 0;
    if (category->name)
        html_between(out, "<bdi>", category->name, "</bdi>");
    else
        buffer_printf(out, "<bdi>%zu</bdi>", category->number);
    buffer_printf(out, "<svg><rect class=\"ours\" width=\"%.1f%%\" height=\"%s\"/>",
                  100 * ours / highest, compares ? "70%" : "100%");
    if (compares)
        buffer_printf(out, "<rect class=\"theirs\" y=\"80%%\" width=\"%.1f%%\" height=\"15%%\"/>",
                      100 * theirs / highest);
    buffer_printf(out, "</svg><span>%s</span><span>", grouped(category->counts[CURRENT]).text);
    html_percent(out, ours);
    if (compares) {
        buffer_print(out, " <i>was ");
        html_percent(out, theirs);
        buffer_print(out, "</i>");
    }
    buffer_print(out, "</span>\n");
}

void html_bars(struct buffer *out, const char *title, struct buffer *categories)
{
    struct chart_category *items = BUFFER_ITEMS(categories, struct chart_category);
    const size_t length = BUFFER_COUNT(categories, struct chart_category);
    const size_t shown = min_u64(length, MAX_BARS);
    double totals[SIDES] = {0}, highest = 0;
    out->failed |= categories->failed;
    for (size_t i = 0; i < length; i++) {
        for (int side = 0; side < SIDES; side++)
            totals[side] += (double)items[i].counts[side];
    }
    if (totals[CURRENT] == 0)
        return;
    open_card(out, title);
    if (shown < length)
        buffer_printf(out, "<small>%s: %zu of %s</small>", choose_bars(items, length, totals),
                      shown, grouped(length).text);
    for (size_t i = 0; i < shown; i++) {
        for (int side = 0; side < SIDES; side++)
            highest = fmax(highest, share_of((double)items[i].counts[side], totals[side]));
    }
    buffer_print(out, "<div class=\"bars\">");
    for (size_t i = 0; i < shown; i++)
        print_bar(out, &items[i], totals, highest > 0 ? highest : 1);
    buffer_print(out, "</div></figure>\n");
}

struct bin_range {
    size_t first, end;
};

static double sum_over(const json_t *counts, struct bin_range bins)
{
    double sum = 0;
    for (size_t i = bins.first; i < bins.end; i++)
        sum += (double)count_of(json_array_get(counts, i));
    return sum;
}

/* Returns the bins that remain when at most `share` of each run's total is cut from either end. */
static struct bin_range middle(const struct histogram_chart *chart, const double totals[SIDES],
                               size_t length, double share)
{
    struct bin_range bins = {.first = length, .end = 0};
    for (int side = 0; side < SIDES; side++) {
        double below = 0;
        for (size_t i = 0; i < length; i++) {
            const double count = (double)count_of(json_array_get(chart->counts[side], i));
            if (below + count > share * totals[side] && below < (1 - share) * totals[side]) {
                bins.first = min_u64(bins.first, i);
                bins.end = max_u64(bins.end, i + 1);
            }
            below += count;
        }
    }
    return bins;
}

static struct bin_range without_tails(const struct histogram_chart *chart,
                                      const double totals[SIDES], size_t length)
{
    const struct bin_range all = middle(chart, totals, length, 0);
    const struct bin_range core = middle(chart, totals, length, 0.1);
    const size_t margin = core.end - core.first + 4;
    const struct bin_range kept = {.first =
                                       max_u64(all.first, core.first - min_u64(core.first, margin)),
                                   .end = min_u64(all.end, core.end + margin)};
    /* Both ends lie equally far from the middle, a score of 0, so that a lean to one side shows. */
    const size_t inset = min_u64(kept.first, length - kept.end);
    return (struct bin_range){.first = inset, .end = length - inset};
}

static void print_columns(struct buffer *out, const struct histogram_chart *chart,
                          const double totals[SIDES], struct bin_range drawn)
{
    const size_t length = drawn.end - drawn.first;
    const size_t group = 1 + (length - 1) / MAX_COLUMNS;
    const size_t columns = (length + group - 1) / group;
    double heights[SIDES][MAX_COLUMNS] = {0}, highest = 0;
    for (size_t i = 0; i < SIDES * columns; i++) {
        const size_t side = i % SIDES, first = drawn.first + i / SIDES * group;
        const struct bin_range part = {.first = first, .end = min_u64(first + group, drawn.end)};
        /* Use the mean, because the last column may hold fewer bins. */
        heights[side][i / SIDES] = share_of(sum_over(chart->counts[side], part), totals[side]) /
                                   (double)(part.end - part.first);
        highest = fmax(highest, heights[side][i / SIDES]);
    }
    buffer_printf(out,
                  "<svg class=\"columns\" role=\"img\" aria-label=\"%s\" viewBox=\"0 -50 %zu %d\" "
                  "preserveAspectRatio=\"none\">",
                  chart->title, length, HEIGHT + 50);
    for (int side = 0; side < SIDES && totals[side] > 0; side++) {
        buffer_printf(out, "<path class=\"%s\" d=\"M0 %d", side == CURRENT ? "ours" : "outline",
                      HEIGHT);
        for (size_t i = 0; i < columns; i++)
            buffer_printf(out, "V%.0fH%zu",
                          floor(HEIGHT * (1 - share_of(heights[side][i], highest))),
                          (size_t)min_u64((i + 1) * group, length));
        buffer_printf(out, "V%d\"/>", HEIGHT);
    }
    const double low = chart->start + chart->width * (double)drawn.first;
    const double high = chart->start + chart->width * (double)drawn.end;
    buffer_printf(
        out, "</svg><div class=\"axis\"><span>%.9g</span><span>%.9g</span><span>%.9g</span></div>",
        low, floor((low + high) / 2), high - 1);
}

static void print_summary(struct buffer *out, const json_t *summary, const char *lead)
{
    static const char *const keys[] = {"mean", "std", "min", "max"};
    if (!json_is_object(summary))
        return;
    buffer_printf(out, "<p><small>%s", lead);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        buffer_printf(out, "%s%s&nbsp;", i ? ", " : "", keys[i]);
        html_value(out, json_object_get(summary, keys[i]));
    }
    buffer_print(out, "</small></p>");
}

void html_histogram(struct buffer *out, const struct histogram_chart *chart)
{
    const size_t length =
        max_u64(json_array_size(chart->counts[CURRENT]), json_array_size(chart->counts[BASELINE]));
    struct bin_range drawn = {.first = 0, .end = length};
    const double totals[SIDES] = {sum_over(chart->counts[CURRENT], drawn),
                                  sum_over(chart->counts[BASELINE], drawn)};
    if (totals[CURRENT] == 0)
        return;
    if (chart->trims_tails)
        drawn = without_tails(chart, totals, length);
    open_card(out, chart->title);
    print_columns(out, chart, totals, drawn);
    const double beyond = totals[CURRENT] - sum_over(chart->counts[CURRENT], drawn);
    if (beyond > 0) {
        buffer_print(out, "<p><small>");
        html_percent(out, beyond / totals[CURRENT]);
        buffer_print(out, " lie beyond the chart.</small></p>");
    }
    print_summary(out, chart->summaries[CURRENT], "");
    print_summary(out, chart->summaries[BASELINE], "Baseline: ");
    buffer_print(out, "</figure>\n");
}
