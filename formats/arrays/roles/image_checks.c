/* The rules about what images and their objects are like, in one record and in all together. */
#include <inttypes.h>

#include "base/text.h"
#include "formats/arrays/roles/checks.h"

enum {
    FLAT_RANGE = 8, /* The values of a flat image, of 255, differ by no more than this. */
    DARK_LIMIT = 16,
    MIN_BLANK_SIDE = 32, /* A smaller image is too few blocks of a JPEG to be judged. */
    MIN_COMPARED_IMAGES = 10,
    /* An image is unusual if its side is so many times shorter than the median, or its aspect ratio
     * so many times larger. */
    UNUSUAL_FACTOR = 5,
    MIN_RECORDS_PER_UNUSUAL = 10,
};

void check_blank(struct table *table, size_t index, const struct image *image)
{
    const struct picture *seen = image->thumbnail.bytes ? &image->thumbnail : &image->picture;
    const size_t size = picture_size(seen), channels = seen->channels;
    if (!seen->bytes || seen->dtype != DTYPE_U8 || channels > 3 ||
        min_u64(image->picture.height, image->picture.width) < MIN_BLANK_SIDE)
        return;
    uint8_t low[] = {UINT8_MAX, UINT8_MAX, UINT8_MAX}, high[] = {0, 0, 0};
    uint8_t darkest = UINT8_MAX, brightest = 0;
    for (size_t i = 0, channel = 0; i < size;
         i++, channel = channel + 1 < channels ? channel + 1 : 0) {
        const uint8_t value = seen->bytes[i];
        low[channel] = value < low[channel] ? value : low[channel];
        high[channel] = value > high[channel] ? value : high[channel];
        darkest = value < darkest ? value : darkest;
        brightest = value > brightest ? value : brightest;
        if (high[channel] - low[channel] > FLAT_RANGE && brightest > DARK_LIMIT &&
            darkest < UINT8_MAX - DARK_LIMIT)
            return;
    }
    table_fault(table, index, FAULT_IMAGE_BLANK, "the image is nearly %s",
                brightest <= DARK_LIMIT             ? "black"
                : darkest >= UINT8_MAX - DARK_LIMIT ? "white"
                                                    : "of one colour");
}

static bool is_unusual(enum unusual_kind kind, int64_t measure, int64_t median)
{
    return kind == UNUSUALLY_SMALL ? UNUSUAL_FACTOR * measure < median
                                   : measure > UNUSUAL_FACTOR * median;
}

static uint64_t count_unusual(const struct image_stats *stats, enum unusual_kind kind,
                              struct buffer *notices)
{
    if (kind == UNUSUALLY_GREY)
        return stats->grey;
    struct buffer list = {0};
    int64_t median;
    uint64_t count = 0;
    histogram_list(&stats->measures[kind], &list);
    notices->failed |= !histogram_quantile(&stats->measures[kind], 0.5, &median) || list.failed;
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct bin); i++) {
        const struct bin *bin = &BUFFER_ITEMS(&list, struct bin)[i];
        count += is_unusual(kind, bin->value, median) ? bin->count : 0;
    }
    buffer_free(&list);
    return count;
}

void check_images(const struct image_stats *stats, struct buffer *notices)
{
    static const char *const words[UNUSUAL_KINDS] = {
        "is far smaller than most", "is far more oblong than most", "is grey, and most are not"};
    for (enum unusual_kind kind = 0; stats->count >= MIN_COMPARED_IMAGES && kind < UNUSUAL_KINDS;
         kind++) {
        const uint64_t count = count_unusual(stats, kind, notices);
        if (count * MIN_RECORDS_PER_UNUSUAL > stats->count)
            continue;
        for (size_t i = 0; i < min_u64(count, MAX_UNUSUAL_IMAGES); i++) {
            const struct named_image *image = &stats->extremes[kind][i];
            add_whole_finding(notices, RULE_IMAGE_UNUSUAL,
                              "%s, which is %" PRIu64 " wide and %" PRIu64
                              " high, %s (%s of %s images)",
                              image->name, image->width, image->height, words[kind],
                              grouped(count).text, grouped(stats->count).text);
        }
    }
}

static void check_split_has_objects(const struct whole_check *whole_check, const char *split)
{
    struct group_stats total = {0};
    whole_check->notices->failed |= !stats_total(whole_check->stats, split, &total);
    if (total.objects.traits && total.objects.listed == 0 && total.records > 0)
        add_notice(whole_check->notices, SCOPE_WHOLE_ONCE, RULE_MISSING_PART, NULL,
                   "no image of %s has an object, so all would be taken for background",
                   *split ? split : "the dataset");
    group_free(&total);
}

void check_objects_together(const struct whole_check *whole_check, const struct object_stats *total)
{
    const struct array_stats *stats = whole_check->stats;
    struct buffer *notices = whole_check->notices;
    for (size_t i = 0; total->traits && i < group_count(stats); i++) {
        const char *split = group_at(stats, i)->split.text;
        if (split_rank(split) <= RANK_TRAINING)
            check_split_has_objects(whole_check, split);
    }
    if (2 * total->overhanging > total->listed)
        add_note(notices,
                 "%s of the %s boxes reach beyond their images. Corners may have been written as "
                 "sizes, or the images may have been resized after they were labelled.",
                 grouped(total->overhanging).text, grouped(total->listed).text);
    if (total->traits & HAS_PLAIN_ROWS && total->traits & HAS_POLYGONS)
        add_whole_finding(notices, RULE_ANNOTATION_FLAW,
                          "some label files have boxes and others polygons, so training for "
                          "detection discards the polygons, and training for segmentation fails");
    if (total->traits & COUNTS_FROM_ZERO)
        add_note(notices,
                 "Some VOC boxes start at 0, so the files count pixels from 0. Old loaders "
                 "subtract 1 from such a coordinate, and get 65535.");
}
