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
        double most = -INFINITY;
        for (size_t i = place; i < length; i++) {
            const double sum = weights[OURS] * (double)categories[i].counts[OURS] +
                               weights[THEIRS] * (double)categories[i].counts[THEIRS];
            const double score = by_distance ? fabs(sum) : sum;
            best = score > most ? i : best;
            most = fmax(most, score);
        }
        const struct chart_category chosen = categories[best];
        memmove(&categories[place + 1], &categories[place], (best - place) * sizeof chosen);
        categories[place] = chosen;
    }
}

/* Returns which were chosen, in words. */
static const char *choose_bars(struct chart_category *categories, size_t length,
                               const double totals[SIDES])
{
    const size_t half = MAX_BARS / 2;
    if (totals[THEIRS] > 0) {
        bring_forward(categories, length, MAX_BARS,
                      (double[]){1 / totals[OURS], -1 / totals[THEIRS]}, true);
        return "Those whose share changed most";
    }
    bring_forward(categories, length, half, (double[]){1, 0}, false);
    bring_forward(categories + half, length - half, half, (double[]){-1, 0}, false);
    return "The most frequent and the rarest";
}

static void print_bar(struct buffer *out, const struct chart_category *category,
                      const double totals[SIDES], double most)
{
    const double ours = share_of((double)category->counts[OURS], totals[OURS]);
    const double theirs = share_of((double)category->counts[THEIRS], totals[THEIRS]);
    const bool compares = totals[THEIRS] > 0;
    if (category->name)
        html_between(out, "<bdi>", category->name, "</bdi>");
    else
        buffer_printf(out, "<bdi>%zu</bdi>", category->number);
    buffer_printf(out, "<svg><rect class=\"ours\" width=\"%.1f%%\" height=\"%s\"/>",
                  100 * ours / most, compares ? "70%" : "100%");
    if (compares)
        buffer_printf(out, "<rect class=\"theirs\" y=\"80%%\" width=\"%.1f%%\" height=\"15%%\"/>",
                      100 * theirs / most);
    buffer_printf(out, "</svg><span>%s</span><span>", grouped(category->counts[OURS]).text);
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
    double totals[SIDES] = {0}, most = 0;
    out->failed |= categories->failed;
    for (size_t i = 0; i < length; i++) {
        for (int side = 0; side < SIDES; side++)
            totals[side] += (double)items[i].counts[side];
    }
    if (totals[OURS] == 0)
        return;
    open_card(out, title);
    if (shown < length)
        buffer_printf(out, "<small>%s: %zu of %s</small>", choose_bars(items, length, totals),
                      shown, grouped(length).text);
    for (size_t i = 0; i < shown; i++) {
        for (int side = 0; side < SIDES; side++)
            most = fmax(most, share_of((double)items[i].counts[side], totals[side]));
    }
    buffer_print(out, "<div class=\"bars\">");
    for (size_t i = 0; i < shown; i++)
        print_bar(out, &items[i], totals, most > 0 ? most : 1);
    buffer_print(out, "</div></figure>\n");
}

struct stretch {
    size_t first, end;
};

static double sum_over(const json_t *counts, struct stretch stretch)
{
    double sum = 0;
    for (size_t i = stretch.first; i < stretch.end; i++)
        sum += (double)count_of(json_array_get(counts, i));
    return sum;
}

/* Leaves out at most `share` of each side's total at either end. */
static struct stretch middle(const struct histogram_chart *chart, const double totals[SIDES],
                             size_t length, double share)
{
    struct stretch stretch = {length, 0};
    for (int side = 0; side < SIDES; side++) {
        double below = 0;
        for (size_t i = 0; i < length; i++) {
            const double count = (double)count_of(json_array_get(chart->counts[side], i));
            if (below + count > share * totals[side] && below < (1 - share) * totals[side]) {
                stretch.first = min_u64(stretch.first, i);
                stretch.end = max_u64(stretch.end, i + 1);
            }
            below += count;
        }
    }
    return stretch;
}

static struct stretch without_tails(const struct histogram_chart *chart, const double totals[SIDES],
                                    size_t length)
{
    const struct stretch all = middle(chart, totals, length, 0);
    const struct stretch core = middle(chart, totals, length, 0.1);
    const size_t margin = core.end - core.first + 4;
    const struct stretch kept = {max_u64(all.first, core.first - min_u64(core.first, margin)),
                                 min_u64(all.end, core.end + margin)};
    /* Both ends lie equally far from the middle, a score of 0, so that a lean to one side shows. */
    const size_t inset = min_u64(kept.first, length - kept.end);
    return (struct stretch){inset, length - inset};
}

static void print_columns(struct buffer *out, const struct histogram_chart *chart,
                          const double totals[SIDES], struct stretch drawn)
{
    const size_t length = drawn.end - drawn.first;
    const size_t group = 1 + (length - 1) / MAX_COLUMNS;
    const size_t columns = (length + group - 1) / group;
    double heights[SIDES][MAX_COLUMNS] = {0}, most = 0;
    for (size_t i = 0; i < SIDES * columns; i++) {
        const size_t side = i % SIDES, first = drawn.first + i / SIDES * group;
        const struct stretch part = {first, min_u64(first + group, drawn.end)};
        /* The mean, as the last column may hold fewer bins. */
        heights[side][i / SIDES] = share_of(sum_over(chart->counts[side], part), totals[side]) /
                                   (double)(part.end - part.first);
        most = fmax(most, heights[side][i / SIDES]);
    }
    buffer_printf(out,
                  "<svg class=\"columns\" role=\"img\" aria-label=\"%s\" viewBox=\"0 -50 %zu %d\" "
                  "preserveAspectRatio=\"none\">",
                  chart->title, length, HEIGHT + 50);
    for (int side = 0; side < SIDES && totals[side] > 0; side++) {
        buffer_printf(out, "<path class=\"%s\" d=\"M0 %d", side == OURS ? "ours" : "outline",
                      HEIGHT);
        for (size_t i = 0; i < columns; i++)
            buffer_printf(out, "V%.0fH%zu", floor(HEIGHT * (1 - share_of(heights[side][i], most))),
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
        max_u64(json_array_size(chart->counts[OURS]), json_array_size(chart->counts[THEIRS]));
    struct stretch drawn = {0, length};
    const double totals[SIDES] = {sum_over(chart->counts[OURS], drawn),
                                  sum_over(chart->counts[THEIRS], drawn)};
    if (totals[OURS] == 0)
        return;
    if (chart->trims_tails)
        drawn = without_tails(chart, totals, length);
    open_card(out, chart->title);
    print_columns(out, chart, totals, drawn);
    const double beyond = totals[OURS] - sum_over(chart->counts[OURS], drawn);
    if (beyond > 0) {
        buffer_print(out, "<p><small>");
        html_percent(out, beyond / totals[OURS]);
        buffer_print(out, " lie beyond the chart.</small></p>");
    }
    print_summary(out, chart->summaries[OURS], "");
    print_summary(out, chart->summaries[THEIRS], "Baseline: ");
    buffer_print(out, "</figure>\n");
}
