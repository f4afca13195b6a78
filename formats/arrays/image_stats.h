/* The statistics of image files, of their masks and of their annotated objects. */
#ifndef FORMATS_ARRAYS_IMAGE_STATS_H
#define FORMATS_ARRAYS_IMAGE_STATS_H

#include "formats/arrays/histogram.h"
#include "formats/arrays/objects.h"
#include "formats/common/splits.h"

enum {
    MAX_UNUSUAL_IMAGES = 5, /* So many of each kind are remembered by name. */
    /* Bin 0 has the boxes whose side, as the root of their area, is over half the image's. Each
     * further bin has sides half as long, and the last has all the rest. */
    BOX_SIZE_BINS = 7,
};

enum unusual_kind {
    UNUSUALLY_SMALL,
    UNUSUALLY_OBLONG,
    UNUSUALLY_GREY,
    UNUSUAL_KINDS,
};

struct named_image {
    uint64_t width, height;
    char name[NAME_SIZE];
};

struct image_stats {
    uint64_t count, grey;
    struct histogram widths, heights;
    struct histogram measures[UNUSUALLY_GREY]; /* These count what image_measure() returns. */
    /* The most extreme images of each kind come first. Unused entries are zeros. */
    struct named_image extremes[UNUSUAL_KINDS][MAX_UNUSUAL_IMAGES];
};

/* Returns the side of a square of the image's area, or ten times its longer side over its shorter.
 */
int64_t image_measure(enum unusual_kind kind, const struct named_image *image);
void image_stats_add(struct image_stats *stats, const struct named_image *image, bool is_grey);
bool image_stats_merge(struct image_stats *into, const struct image_stats *from);
void image_stats_free(struct image_stats *stats);
json_t *image_stats_to_json(const struct image_stats *stats);

struct mask_stats {
    uint64_t count;
    uint64_t in_rgb;           /* Counts the files that have three equal channels. */
    uint64_t with_255_alone;   /* Counts the masks that have 255, and nothing else but 0. */
    struct histogram presence; /* Counts the masks that have each value. */
};

bool mask_stats_merge(struct mask_stats *into, const struct mask_stats *from);

struct object_stats {
    /* These four cover bad records too. */
    unsigned traits;
    uint64_t listed, overhanging, most_keypoints;
    uint64_t count;
    uint64_t by_size[BOX_SIZE_BINS];
    struct histogram per_image;
};

void object_stats_add(struct object_stats *stats, const struct object_list *list, bool is_counted);
bool object_stats_merge(struct object_stats *into, const struct object_stats *from);

#endif
