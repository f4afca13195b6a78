/* Draws the statistics of each family, beside the baseline's. */
#include "src/report/html/charts.h"

enum {
    MAX_FAMILIES = 8,
    MAX_TENSORS = 40,
    MAX_SHOWN_CHANNELS = 4,
};

/* The same JSON value in the report and in the baseline. */
struct pair {
    json_t *sides[SIDES];
};

static struct pair descend(struct pair pair, const char *key)
{
    return (struct pair){.sides = {json_object_get(pair.sides[CURRENT], key),
                                   json_object_get(pair.sides[BASELINE], key)}};
}

/* Draws a bar for each key of an object. A value is a count, or an object with `records`. */
static void chart_keys(struct buffer *out, const char *title, struct pair counts)
{
    struct buffer categories = {0};
    for (int side = 0; side < SIDES; side++) {
        const char *key;
        json_t *value;
        json_object_foreach (counts.sides[side], key, value) {
            struct pair pair = descend(counts, key);
            if (side == BASELINE && pair.sides[CURRENT])
                continue;
            pair = json_is_object(value) ? descend(pair, "records") : pair;
            const struct chart_category category = {
                .name = key,
                .counts = {count_of(pair.sides[CURRENT]), count_of(pair.sides[BASELINE])}};
            if (category.counts[CURRENT] || category.counts[BASELINE] ||
                strcmp(key, "unknown") != 0)
                buffer_append(&categories, &category, sizeof category);
        }
    }
    html_bars(out, title, &categories);
    buffer_free(&categories);
}

/* Classes with names are matched by name, because a missing class renumbers the later ones. */
static void list_classes(struct buffer *categories, struct pair counts, struct pair names)
{
    const bool by_name =
        json_array_size(names.sides[CURRENT]) && json_array_size(names.sides[BASELINE]);
    json_t *places = json_object();
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < json_array_size(counts.sides[side]) && !categories->failed; i++) {
            const char *name = json_string_value(json_array_get(names.sides[side], i));
            const size_t known = BUFFER_COUNT(categories, struct chart_category);
            const json_t *found = by_name && name ? json_object_get(places, name) : NULL;
            const size_t place = found ? count_of(found) : by_name ? known : i;
            if (place == known)
                buffer_append(categories, &(struct chart_category){.name = name, .number = i},
                              sizeof(struct chart_category));
            if (by_name && name && !found)
                json_put(&places, name, json_from_count(place));
            categories->failed |= !places;
            if (place < BUFFER_COUNT(categories, struct chart_category))
                BUFFER_ITEMS(categories, struct chart_category)
            [place].counts[side] += count_of(json_array_get(counts.sides[side], i));
        }
    }
    json_decref(places);
}

static void chart_classes(struct buffer *out, const char *title, const char *title_of_all,
                          struct pair counts, struct pair names)
{
    struct buffer categories = {0};
    list_classes(&categories, counts, names);
    const size_t length = BUFFER_COUNT(&categories, struct chart_category);
    if (length > MAX_BARS) {
        json_t *aligned[SIDES] = {json_array(), json_array()};
        for (size_t i = 0; i < SIDES * length; i++)
            json_push(
                &aligned[i % SIDES],
                json_from_count(
                    BUFFER_ITEMS(&categories, struct chart_category)[i / SIDES].counts[i % SIDES]));
        html_histogram(out,
                       &(struct histogram_chart){.title = title_of_all,
                                                 .counts = {aligned[CURRENT], aligned[BASELINE]},
                                                 .width = 1});
        out->failed |= !aligned[CURRENT] || !aligned[BASELINE];
        json_decref(aligned[CURRENT]);
        json_decref(aligned[BASELINE]);
    }
    html_bars(out, title, &categories);
    buffer_free(&categories);
}

static void chart_scores(struct buffer *out, struct pair score)
{
    const struct pair histogram = descend(score, "histogram");
    const struct pair counts = descend(histogram, "counts");
    const struct pair start = descend(histogram, "start"), width = descend(histogram, "width");
    const bool are_alike = json_equal(start.sides[CURRENT], start.sides[BASELINE]) &&
                           json_equal(width.sides[CURRENT], width.sides[BASELINE]);
    html_histogram(out,
                   &(struct histogram_chart){
                       .title = "Score",
                       .counts = {counts.sides[CURRENT], are_alike ? counts.sides[BASELINE] : NULL},
                       .start = json_number_value(start.sides[CURRENT]),
                       .width = json_number_value(width.sides[CURRENT]),
                       .trims_tails = true,
                       .summaries = {score.sides[CURRENT], score.sides[BASELINE]}});
}

static const char *const tensor_keys[] = {"dtype", "shape", "min",          "max",
                                          "mean",  "std",   "channel_mean", "channel_std"};

static void print_tensor_cells(struct buffer *out, const json_t *tensor)
{
    for (size_t i = 0; i < COUNT_OF(tensor_keys); i++) {
        const json_t *value = json_object_get(tensor, tensor_keys[i]);
        const size_t size = json_array_size(value);
        const bool is_omitted =
            text_starts_with(tensor_keys[i], "channel") && (size < 2 || size > MAX_SHOWN_CHANNELS);
        buffer_print(out, "<td>");
        html_value(out, is_omitted ? NULL : value);
        buffer_print(out, "</td>");
    }
    buffer_print(out, "</tr>");
}

static void print_tensors(struct buffer *out, struct pair tensors)
{
    size_t count = 0;
    if (json_object_size(tensors.sides[CURRENT]) == 0)
        return;
    buffer_print(out, "<div class=\"card wide\"><h3>Fields</h3><table><thead><tr><th>name</th>");
    for (size_t i = 0; i < COUNT_OF(tensor_keys); i++)
        buffer_printf(out, "<th>%s</th>", tensor_keys[i]);
    buffer_print(out, "</tr></thead>");
    for (int side = 0; side < SIDES; side++) {
        const char *name;
        json_t *tensor;
        json_object_foreach (tensors.sides[side], name, tensor) {
            const struct pair pair = descend(tensors, name);
            if ((side == BASELINE && pair.sides[CURRENT]) || count++ >= MAX_TENSORS)
                continue;
            html_between(out, "<tbody><tr><td><bdi>", name, "</bdi></td>");
            print_tensor_cells(out, pair.sides[CURRENT]);
            if (tensors.sides[BASELINE]) {
                buffer_print(out, "<tr class=\"soft\"><td>&nbsp;&nbsp;baseline</td>");
                print_tensor_cells(out, pair.sides[BASELINE]);
            }
            buffer_print(out, "</tbody>\n");
        }
    }
    buffer_print(out, "</table>");
    if (count > MAX_TENSORS)
        buffer_printf(out, "<small>and %s more</small>", grouped(count - MAX_TENSORS).text);
    buffer_print(out, "</div>\n");
}

static void chart_objects(struct buffer *out, struct pair stats)
{
    static const char *const sizes[] = {"over 1/2", "to 1/2",  "to 1/4", "to 1/8",
                                        "to 1/16",  "to 1/32", "to 1/64"};
    const struct pair objects = descend(stats, "objects"), by_size = descend(objects, "by_size"),
                      per_image = descend(objects, "per_image");
    chart_classes(out, "Objects of each class", "Objects of all classes, by number",
                  descend(objects, "counts"), descend(stats, "class_names"));
    html_histogram(out, &(struct histogram_chart){
                            .title = "Objects in one image",
                            .counts = {per_image.sides[CURRENT], per_image.sides[BASELINE]},
                            .width = 1});
    struct buffer categories = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        buffer_append(
            &categories,
            &(struct chart_category){sizes[i],
                                     i,
                                     {count_of(json_array_get(by_size.sides[CURRENT], i)),
                                      count_of(json_array_get(by_size.sides[BASELINE], i))}},
            sizeof(struct chart_category));
    html_bars(out, "Side of a box, as a share of its image's", &categories);
    buffer_free(&categories);
}

static void print_image_sizes(struct buffer *out, const json_t *images)
{
    static const char *const sides[] = {"width", "height"}, *const points[] = {"min", "p10",
                                                                               "median", "p90",
                                                                               "max"};
    if (!images)
        return;
    buffer_print(out, "<div class=\"card\"><h3>Image "
                      "sizes</h3><table><thead><tr><th></th><th>least</th><th>10%</th><th>median</"
                      "th><th>90%</th><th>most</th></tr></thead>");
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        buffer_printf(out, "<tbody><tr><td>%s</td>", sides[i]);
        for (size_t j = 0; j < COUNT_OF(points); j++)
            buffer_printf(out, "<td>%s</td>",
                          grouped(count_at(json_object_get(images, sides[i]), points[j])).text);
        buffer_print(out, "</tr></tbody>");
    }
    buffer_print(out, "</table></div>\n");
}

static void chart_family(struct buffer *out, struct pair stats)
{
    const struct pair labels = descend(descend(stats, "label"), "counts");
    chart_scores(out, descend(stats, "score"));
    if (json_object_get(stats.sides[CURRENT], "turn"))
        html_histogram(out, &(struct histogram_chart){
                                .title = "Move labels",
                                .counts = {labels.sides[CURRENT], labels.sides[BASELINE]},
                                .width = 1});
    else
        chart_classes(out, "Classes", "All classes, by number", labels,
                      descend(stats, "class_names"));
    chart_keys(out, "Result for the side to move", descend(stats, "result"));
    chart_keys(out, "Side to move", descend(stats, "turn"));
    chart_keys(out, "Version", descend(stats, "version"));
    chart_keys(out, "Input format", descend(stats, "input_format"));
    chart_classes(out, "Mask pixels", "All mask values", descend(descend(stats, "mask"), "counts"),
                  (struct pair){0});
    chart_classes(out, "Listed labels", "All listed labels, by number",
                  descend(descend(stats, "labels"), "counts"), descend(stats, "class_names"));
    chart_objects(out, stats);
    print_image_sizes(out, json_object_get(stats.sides[CURRENT], "images"));
    chart_keys(out, "Splits", descend(stats, "splits"));
    print_tensors(out, descend(stats, "tensors"));
}

static void print_legend(struct buffer *out, const json_t *ours, const json_t *theirs)
{
    buffer_print(out, " <small><svg class=\"key\"><rect class=\"ours\" width=\"100%\" "
                      "height=\"100%\"/></svg> ");
    html_count(out, count_at(ours, "records"), "good record");
    if (theirs) {
        buffer_print(out, " &nbsp; <svg class=\"key\"><rect class=\"theirs\" y=\"35%\" "
                          "width=\"100%\" height=\"25%\"/></svg> ");
        buffer_printf(out, "%s in the baseline", grouped(count_at(theirs, "records")).text);
    }
    buffer_print(out, "</small>");
}

void html_distributions(struct buffer *out, const json_t *report, const json_t *baseline)
{
    const struct pair all = {
        .sides = {json_object_get(report, "stats"), json_object_get(baseline, "stats")}};
    const char *family;
    json_t *stats;
    size_t shown = 0;
    json_object_foreach (all.sides[CURRENT], family, stats) {
        if (count_at(stats, "records") == 0 || shown++ >= MAX_FAMILIES)
            continue;
        const struct pair pair = descend(all, family);
        buffer_print(out, "<section class=\"distributions\"><h2>Distributions");
        if (json_object_size(all.sides[CURRENT]) > 1)
            html_between(out, " of ", family, "");
        print_legend(out, stats, pair.sides[BASELINE]);
        buffer_print(out, "</h2><div class=\"grid charts\">\n");
        chart_family(out, pair);
        buffer_print(out, "</div></section>\n");
    }
}
