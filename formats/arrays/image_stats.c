#include "formats/arrays/image_stats.h"

#include <math.h>

int64_t image_measure(enum unusual_kind kind, const struct named_image *image)
{
    if (kind == UNUSUALLY_SMALL)
        return (int64_t)sqrt((double)image->width * (double)image->height);
    return (int64_t)(10 * max_u64(image->width, image->height) /
                     max_u64(min_u64(image->width, image->height), 1));
}

/* Names settle ties, so that the order of the records does not matter. */
static bool is_more_extreme(enum unusual_kind kind, const struct named_image *a,
                            const struct named_image *b)
{
    const int64_t lead =
        kind == UNUSUALLY_GREY ? 0 : image_measure(kind, a) - image_measure(kind, b);
    if (!a->width || !b->width)
        return a->width > b->width;
    return lead ? (lead < 0) == (kind == UNUSUALLY_SMALL) : strcmp(a->name, b->name) < 0;
}

static void offer(struct image_stats *stats, enum unusual_kind kind,
                  const struct named_image *image)
{
    struct named_image *list = stats->extremes[kind];
    size_t place = MAX_UNUSUAL_IMAGES;
    while (place > 0 && is_more_extreme(kind, image, &list[place - 1]))
        place--;
    if (place == MAX_UNUSUAL_IMAGES)
        return;
    memmove(&list[place + 1], &list[place], (MAX_UNUSUAL_IMAGES - 1 - place) * sizeof *list);
    list[place] = *image;
}

void image_stats_add(struct image_stats *stats, const struct named_image *image, bool is_grey)
{
    stats->count++;
    stats->grey += is_grey;
    histogram_add(&stats->widths, (int64_t)image->width, 1);
    histogram_add(&stats->heights, (int64_t)image->height, 1);
    for (enum unusual_kind kind = 0; kind < UNUSUALLY_GREY; kind++) {
        histogram_add(&stats->measures[kind], image_measure(kind, image), 1);
        offer(stats, kind, image);
    }
    if (is_grey)
        offer(stats, UNUSUALLY_GREY, image);
}

bool image_stats_merge(struct image_stats *into, const struct image_stats *from)
{
    if (from->count == 0)
        return true;
    into->count += from->count;
    into->grey += from->grey;
    histogram_merge(&into->widths, &from->widths);
    histogram_merge(&into->heights, &from->heights);
    bool failed = into->widths.failed || into->heights.failed;
    for (enum unusual_kind kind = 0; kind < UNUSUALLY_GREY; kind++) {
        histogram_merge(&into->measures[kind], &from->measures[kind]);
        failed |= into->measures[kind].failed;
    }
    for (enum unusual_kind kind = 0; kind < UNUSUAL_KINDS; kind++) {
        for (size_t i = 0; i < MAX_UNUSUAL_IMAGES; i++)
            offer(into, kind, &from->extremes[kind][i]);
    }
    return !failed;
}

void image_stats_free(struct image_stats *stats)
{
    histogram_free(&stats->widths);
    histogram_free(&stats->heights);
    for (enum unusual_kind kind = 0; kind < UNUSUALLY_GREY; kind++)
        histogram_free(&stats->measures[kind]);
}

static json_t *quantiles_to_json(const struct histogram *values)
{
    static const struct {
        const char *key;
        double share;
    } points[] = {{"min", 0}, {"p10", 0.1}, {"median", 0.5}, {"p90", 0.9}, {"max", 1}};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        int64_t value;
        json_put(&object, points[i].key,
                 histogram_quantile(values, points[i].share, &value) ? json_integer(value) : NULL);
    }
    return object;
}

json_t *image_stats_to_json(const struct image_stats *stats)
{
    return json_pack("{so so so}", "width", quantiles_to_json(&stats->widths), "height",
                     quantiles_to_json(&stats->heights), "grey", json_from_count(stats->grey));
}

bool mask_stats_merge(struct mask_stats *into, const struct mask_stats *from)
{
    into->count += from->count;
    into->in_rgb += from->in_rgb;
    into->with_255_alone += from->with_255_alone;
    histogram_merge(&into->presence, &from->presence);
    return !into->presence.failed;
}

static size_t size_bin(const struct object_list *list, const double *box)
{
    double share = (box[BOX_RIGHT] - box[BOX_LEFT]) * (box[BOX_BOTTOM] - box[BOX_TOP]);
    share /= list->width > 0 ? list->width * list->height : 1;
    size_t bin = 0;
    for (; bin + 1 < BOX_SIZE_BINS && share <= 0.25; bin++)
        share *= 4;
    return bin;
}

void object_stats_add(struct object_stats *stats, const struct object_list *list, bool is_counted)
{
    uint64_t kept = 0;
    stats->traits |= list->traits;
    stats->listed += list->count;
    stats->overhanging += list->overhanging;
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        stats->most_keypoints = max_u64(stats->most_keypoints, object->keypoint_count);
        if (!is_counted || !object_is_kept(object))
            continue;
        kept++;
        stats->by_size[size_bin(list, object->box)] += list->width > 0 || list->are_shares;
    }
    stats->count += kept;
    histogram_add(&stats->per_image, (int64_t)kept, is_counted);
}

bool object_stats_merge(struct object_stats *into, const struct object_stats *from)
{
    into->traits |= from->traits;
    into->listed += from->listed;
    into->overhanging += from->overhanging;
    into->most_keypoints = max_u64(into->most_keypoints, from->most_keypoints);
    into->count += from->count;
    for (size_t i = 0; i < BOX_SIZE_BINS; i++)
        into->by_size[i] += from->by_size[i];
    histogram_merge(&into->per_image, &from->per_image);
    return !into->per_image.failed;
}
