/* Draws strips that show where the findings are, among the inputs and within the worst inputs. */
#include "src/report/html/markup.h"

enum {
    MAX_BINS = 128,
    MAX_STRIPS = 24,
    FEW_INPUTS = 4, /* So few inputs need no strip for all of them together. */
    HEIGHT = 100,
    MIN_HEIGHT = 20, /* A single finding must stay visible beside a cluster. */
};

struct strip {
    const char *unit;       /* What the axis counts. */
    const char *error_unit; /* What `errors` counts. */
    uint64_t length, width;
    uint64_t errors[MAX_BINS], warnings[MAX_BINS];
};

static void print_amounts(struct buffer *out, const struct strip *strip, uint64_t errors,
                          uint64_t warnings)
{
    if (errors)
        html_count(out, errors, strip->error_unit);
    buffer_print(out, errors && warnings ? ", " : "");
    if (warnings)
        html_count(out, warnings, "warning");
}

static void print_column(struct buffer *out, const char *style, double left, double width,
                         double share)
{
    buffer_printf(
        out, "<rect class=\"%s\" x=\"%.3f%%\" y=\"%.0f%%\" width=\"%.3f%%\" height=\"100%%\"/>",
        style, left, (HEIGHT - MIN_HEIGHT) * (1 - share), width);
}

static void print_bin(struct buffer *out, const struct strip *strip, size_t bin, double highest)
{
    const uint64_t first = bin * strip->width;
    const uint64_t last = min_u64(first + strip->width, strip->length) - 1;
    const double scale = 100.0 / (double)strip->length;
    const double errors = (double)strip->errors[bin], all = errors + (double)strip->warnings[bin];
    buffer_printf(out, "<g><title>%s%s %s", strip->unit, last > first ? "s" : "",
                  grouped(first).text);
    if (last > first)
        buffer_printf(out, " to %s", grouped(last).text);
    buffer_print(out, ": ");
    print_amounts(out, strip, strip->errors[bin], strip->warnings[bin]);
    buffer_print(out, "</title>");

    /* The last bin may be too narrow to see. */
    const double min_width = 100.0 / MAX_BINS;
    double width = (double)(last - first + 1) * scale, left = (double)first * scale;
    if (width < min_width) {
        left -= min_width - width;
        width = min_width;
    }
    if (strip->warnings[bin])
        print_column(out, "warning", left, width, all / highest);
    if (strip->errors[bin])
        print_column(out, "error", left, width, errors / highest);
    buffer_print(out, "</g>");
}

/* `place` is NULL for the strip of all inputs. */
static void print_strip(struct buffer *out, const struct strip *strip, const json_t *place)
{
    uint64_t errors = 0, warnings = 0, highest = 0;
    for (size_t i = 0; i < MAX_BINS; i++) {
        errors += strip->errors[i];
        warnings += strip->warnings[i];
        highest = max_u64(highest, strip->errors[i] + strip->warnings[i]);
    }
    if (highest == 0 || strip->length == 0)
        return;
    buffer_print(out, "<figure><figcaption class=\"line\"><span>");
    if (place)
        html_place(out, place);
    else
        buffer_print(out, "<b>All inputs, in order</b>");
    buffer_print(out, "</span><span>");
    print_amounts(out, strip, errors, warnings);
    buffer_print(out, "</span></figcaption><svg class=\"strip\" shape-rendering=\"crispEdges\">");
    for (size_t i = 0; i < MAX_BINS; i++) {
        if (strip->errors[i] || strip->warnings[i])
            print_bin(out, strip, i, (double)highest);
    }
    buffer_printf(out,
                  "</svg><div class=\"axis\"><span>%s 0</span><span>%s</span></div></figure>\n",
                  strip->unit, grouped(strip->length - 1).text);
}

static void print_overview(struct buffer *out, const json_t *inputs)
{
    const size_t count = json_array_size(inputs);
    struct strip strip = {.unit = "input",
                          .error_unit = "bad record",
                          .length = count,
                          .width = (count + MAX_BINS - 1) / MAX_BINS};
    for (size_t i = 0; i < count; i++)
        strip.errors[i / strip.width] += count_at(json_array_get(inputs, i), "bad");
    print_strip(out, &strip, NULL);
}

static void print_histogram(struct buffer *out, const json_t *histogram)
{
    struct strip strip = {.unit = "record",
                          .error_unit = "error",
                          .length = count_at(histogram, "records"),
                          .width = count_at(histogram, "width")};
    for (size_t i = 0; i < MAX_BINS; i++) {
        strip.errors[i] = count_of(json_array_get(json_object_get(histogram, "errors"), i));
        strip.warnings[i] = count_of(json_array_get(json_object_get(histogram, "warnings"), i));
    }
    print_strip(out, &strip, histogram);
}

void html_places(struct buffer *out, const json_t *report, const json_t *examples)
{
    const json_t *inputs = json_object_get(report, "inputs");
    const json_t *histograms = json_object_get(examples, "spreads");
    const size_t start = out->size;
    buffer_print(
        out, "<section id=\"places\"><h2>Where the findings are</h2><div class=\"card rows\">\n");
    const size_t empty = out->size;

    if (json_array_size(inputs) > FEW_INPUTS)
        print_overview(out, inputs);
    size_t shown = 0;
    for (; shown < min_u64(json_array_size(histograms), MAX_STRIPS); shown++)
        print_histogram(out, json_array_get(histograms, shown));
    if (out->size == empty) {
        out->size = start;
        return;
    }
    if (shown == MAX_STRIPS)
        buffer_printf(out,
                      "<p class=\"soft\">Only the %d inputs with the most findings are drawn.</p>",
                      MAX_STRIPS);
    buffer_print(out, "</div></section>\n");
}
