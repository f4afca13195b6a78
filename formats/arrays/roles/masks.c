/* The rules about masks: those that one mask can break, and those that compare it with the rest. */
#include <inttypes.h>
#include <math.h>

#include "formats/arrays/roles/checks.h"

enum {
    MIN_RAMP_VALUES = 6,
    MIN_COMPARED_MASKS = 10,
    MIN_MASKS_PER_RARE = 10, /* What at most one mask in so many has is rare. */
    MAX_STRAY_PIXELS = 16,   /* For each mask that has the value. */
};

static void count_bytes(struct histogram *values, const uint8_t *bytes, size_t size)
{
    enum {
        LANES = 4 /* With one counter for each value, a run of equal bytes would stall the CPU. */
    };
    uint32_t counts[LANES][UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < size; i++)
        counts[i % LANES][bytes[i]]++;
    for (int value = 0; value <= UINT8_MAX; value++) {
        for (size_t lane = 0; lane < LANES; lane++)
            histogram_add(values, value, counts[lane][value]);
    }
}

static void count_mask(struct checker *checker, size_t index, const struct value *mask)
{
    const struct numbers numbers = mask->numbers;
    if (numbers.dtype == DTYPE_U8) {
        count_bytes(&checker->mask_values, numbers.bytes, numbers.count);
        return;
    }
    const size_t size = dtype_size(numbers.dtype);
    for (size_t first = 0, end = 0; first < numbers.count; first = end) {
        while (end < numbers.count &&
               memcmp(numbers.bytes + end * size, numbers.bytes + first * size, size) == 0)
            end++;
        const double number = numeric_value(numbers, first);
        if (is_whole_label(number))
            histogram_add(&checker->mask_values, (int64_t)number, end - first);
        else if (isfinite(number))
            table_fault(checker->table, index, FAULT_NO_CLASS,
                        "mask value %.9g at %s is not a whole number", number,
                        shape_index_text(&mask->shape, first).text);
    }
}

/* What the pixels of one value in a mask are like. */
struct value_shape {
    uint64_t pixels, between; /* The second counts those with a lower and a higher neighbour. */
    bool is_solid;            /* Some pixel's eight neighbours all have the value. */
};

static void measure_shapes(const uint8_t *pixels, size_t height, size_t width,
                           struct value_shape shapes[UINT8_MAX + 1])
{
    for (size_t y = 1; y + 1 < height; y++) {
        for (const uint8_t *at = pixels + y * width + 1; at < pixels + (y + 1) * width - 1; at++) {
            struct value_shape *shape = &shapes[*at];
            shape->pixels++;
            if (shape->is_solid)
                continue;
            uint8_t low = *at, high = *at;
            for (size_t i = 0; i < 9; i++) {
                const uint8_t other = (at - width - 1)[i / 3 * width + i % 3];
                low = other < low ? other : low;
                high = other > high ? other : high;
            }
            shape->is_solid = low == high;
            shape->between += low < *at && *at < high;
        }
    }
}

/* Interpolation leaves many values that form no area, and lie between others along the edges. Small
 * objects also form no area, but they have the background all around them. */
static void check_ramp(struct checker *checker, size_t index, const struct value *mask)
{
    const struct geometry geometry = shape_geometry(&mask->shape);
    if (checker->mask_values.used < MIN_RAMP_VALUES + 2 || mask->numbers.dtype != DTYPE_U8 ||
        !geometry.is_picture || geometry.channels > 1 || checker->table->dataset->is_one_batch)
        return;
    struct value_shape shapes[UINT8_MAX + 1] = {0}, thin = {0};
    measure_shapes(mask->numbers.bytes, geometry.height, geometry.width, shapes);
    uint64_t solid_values = 0, thin_values = 0, solid_pixels = 0;
    for (const struct value_shape *shape = shapes; shape <= shapes + UINT8_MAX; shape++) {
        solid_values += shape->is_solid;
        thin_values += shape->pixels > 0 && !shape->is_solid;
        *(shape->is_solid ? &solid_pixels : &thin.pixels) += shape->pixels;
        thin.between += shape->is_solid ? 0 : shape->between;
    }
    if (thin_values >= MIN_RAMP_VALUES && thin_values > solid_values &&
        solid_pixels > thin.pixels && 4 * thin.between > 3 * thin.pixels)
        table_fault(checker->table, index, FAULT_MASK_VALUES,
                    "%" PRIu64 " of the mask's %zu values occur only along edges, as they do after "
                    "resizing with interpolation",
                    thin_values, checker->mask_values.used);
}

bool mask_has_255_alone(const struct histogram *values)
{
    return histogram_count(values, UINT8_MAX) &&
           values->used == 1U + (histogram_count(values, 0) > 0);
}

static void compare_with_norms(struct checker *checker, size_t index,
                               const struct mask_norms *norms)
{
    for (size_t i = 0; i < norms->stray_count; i++) {
        if (histogram_count(&checker->mask_values, norms->strays[i]))
            table_fault(checker->table, index, FAULT_MASK_VALUES,
                        "mask value %" PRId64
                        " is rare, and lies apart from the others; if it is a "
                        "class, say so with --classes",
                        norms->strays[i]);
    }
    if (norms->rejects_255_alone && mask_has_255_alone(&checker->mask_values))
        table_fault(checker->table, index, FAULT_MASK_VALUES,
                    "the mask has 255 where the others have 1; --mask-map 255=1 makes them agree");
    if (checker->mask_channels && norms->channels && checker->mask_channels != norms->channels)
        table_fault(checker->table, index, FAULT_MASK_VALUES,
                    "the mask's file has %s, and nearly all others have %s",
                    norms->channels == 1 ? "three channels" : "one channel",
                    norms->channels == 1 ? "one" : "three");
}

static void apply_mask_map(struct checker *checker, size_t index, struct value *mask)
{
    const struct mask_map *map = &checker->table->dataset->options->mask_map;
    const bool is_rgb = mask->shape.rank == 3 && mask->shape.dims[2] == 3;
    const size_t count = mask->numbers.count / (is_rgb ? 3 : 1);
    const uint8_t *from = mask->numbers.bytes;
    if (mask->numbers.dtype != DTYPE_U8) {
        table_fault(checker->table, index, FAULT_MASK_FORMAT,
                    "the mask is %s, and --mask-map takes uint8", dtype_name(mask->numbers.dtype));
        return;
    }
    uint8_t *out = buffer_reuse(&checker->mapped_mask, count);
    checker->table->arena.failed |= !out;
    uint32_t last = UINT32_MAX;
    int number = 0;
    for (size_t i = 0; out && i < count; i++, from += is_rgb ? 3 : 1) {
        const uint32_t colour =
            is_rgb ? (uint32_t)from[0] << 16 | from[1] << 8 | from[2] : *from * GREY_COLOUR;
        number = colour == last ? number : mask_map_find(map, colour);
        last = colour;
        out[i] = (uint8_t)number;
        if (number < 0)
            table_fault(checker->table, index, FAULT_NO_CLASS,
                        "the mask has the colour #%06x, which --mask-map does not list", colour);
    }
    if (out) {
        mask->numbers = (struct numbers){DTYPE_U8, out, count};
        mask->shape.rank -= is_rgb;
        mask->shape.dims[2] = is_rgb ? 1 : mask->shape.dims[2];
    }
}

void check_mask(struct checker *checker, const struct checked_field *checked, size_t index,
                struct value *mask)
{
    struct table *table = checker->table;
    const struct dataset *dataset = table->dataset;
    if (mask_map_is_given(&dataset->options->mask_map))
        apply_mask_map(checker, index, mask);
    count_mask(checker, index, mask);
    struct buffer *list = &checker->mask_bins;
    list->size = 0;
    histogram_list(&checker->mask_values, list);
    table->arena.failed |= list->failed;

    bool is_all_ignored = list->size > 0;
    for (size_t i = 0; i < BUFFER_COUNT(list, struct bin); i++) {
        const int64_t value = BUFFER_ITEMS(list, struct bin)[i].value;
        is_all_ignored &= label_is_ignored(checked->field, value);
        check_class_number(table, index, checked->field, "mask value", value);
    }
    if (is_all_ignored)
        table_fault(table, index, FAULT_MASK_IGNORED, "every pixel of the mask is ignored");
    check_ramp(checker, index, mask);
    if (dataset->mask_norms)
        compare_with_norms(checker, index, dataset->mask_norms);
}

static bool is_rare(const struct mask_stats *masks, uint64_t count)
{
    return count > 0 && count * MIN_MASKS_PER_RARE <= masks->count;
}

/* Where the common values are small and close together, any rare value far beyond them is stray.
 * Where they are grey levels such as 0, 128 and 255, a rare value must also cover few pixels. 255
 * is the usual mark of pixels to ignore. */
static void find_strays(const struct group_stats *total, const struct field *field,
                        const struct buffer *list, struct mask_norms *norms)
{
    const struct bin *bins = BUFFER_ITEMS(list, struct bin);
    const size_t count = BUFFER_COUNT(list, struct bin);
    int64_t dense_end = 0;
    size_t beyond = 0;
    for (; beyond < count && bins[beyond].value <= 2 * dense_end + 10; beyond++)
        dense_end = bins[beyond].value > dense_end ? bins[beyond].value : dense_end;
    size_t common = 0;
    for (size_t i = beyond; i < count; i++)
        common += !is_rare(&total->masks, bins[i].count) && bins[i].value != UINT8_MAX &&
                  !label_is_ignored(field, bins[i].value);
    /* So many values are the numbers of instances. */
    for (size_t i = beyond; count - beyond <= MAX_STRAY_VALUES && i < count; i++) {
        const int64_t value = bins[i].value;
        const bool is_tiny =
            histogram_count(&total->mask_values, value) <= MAX_STRAY_PIXELS * bins[i].count;
        if (is_rare(&total->masks, bins[i].count) && value != UINT8_MAX &&
            !label_is_ignored(field, value) && (is_tiny || (common == 0 && dense_end > 0)))
            norms->strays[norms->stray_count++] = value;
    }
}

bool find_mask_norms(const struct group_stats *total, const struct dataset *dataset,
                     struct mask_norms *norms)
{
    const struct field_stats *mask = group_find_role(total, ROLE_MASK);
    const struct mask_stats *masks = &total->masks;
    *norms = (struct mask_norms){0};
    if (!mask || masks->count < MIN_COMPARED_MASKS || dataset->is_one_batch)
        return false;
    struct buffer list = {0};
    histogram_list(&masks->presence, &list);
    if (!dataset_classes(dataset, &mask->field)) {
        find_strays(total, &mask->field, &list, norms);
        norms->rejects_255_alone =
            masks->presence.used == 3 && histogram_count(&masks->presence, 1) &&
            histogram_count(&masks->presence, UINT8_MAX) == masks->with_255_alone &&
            is_rare(masks, masks->with_255_alone) && !label_is_ignored(&mask->field, UINT8_MAX);
    }
    buffer_free(&list);
    if (!dataset->options->mask_map.has_colours)
        norms->channels = is_rare(masks, masks->in_rgb)                  ? 1
                          : is_rare(masks, masks->count - masks->in_rgb) ? 3
                                                                         : 0;
    return norms->stray_count > 0 || norms->rejects_255_alone || norms->channels;
}

static bool look_one_based(const struct histogram *values, const struct field *mask)
{
    return values->used > 1 && !histogram_count(values, 0) && !label_is_ignored(mask, 0) &&
           histogram_count(values, 1) && histogram_count(values, 2);
}

void check_masks_together(const struct whole_check *whole_check, const struct group_stats *total,
                          const struct field *mask)
{
    const struct dataset *dataset = whole_check->dataset;
    const struct histogram *values = &total->mask_values;
    struct buffer *notices = whole_check->notices;
    struct histogram all = {0};
    histogram_merge(&all, values);
    histogram_merge(&all, &total->rejected_labels);
    const bool is_binary = all.used == 2 && mask_has_255_alone(&all);
    if (is_binary && label_is_ignored(mask, UINT8_MAX))
        add_whole_finding(notices, RULE_MASK_BINARY,
                          "the masks hold only 0 and 255, and --ignore-label leaves 255 out");
    else if (is_binary)
        add_note(notices, "The masks hold only 0 and 255. A loss over classes needs 0 and 1, which "
                          "--mask-map 255=1 gives.");
    if (look_one_based(&all, mask))
        add_whole_finding(notices, RULE_LABELS_ONE_BASED,
                          "the masks look 1-based, as no pixel is 0; --mask-map 1=0,2=1 and so on "
                          "renumbers them");
    notices->failed |= all.failed;
    histogram_free(&all);
    struct mask_norms norms;
    if (!dataset->mask_norms && find_mask_norms(total, dataset, &norms))
        add_whole_finding(
            notices, RULE_MASK_VALUES,
            "a few masks have values or channels that the others lack; this run could "
            "not read the data twice, and a plain `check` of the files names them");
    if (values->used > 0 && !dataset_classes(dataset, mask))
        add_note(notices, "The upper bound of the mask values was not given. --classes N checks "
                          "them against your network.");
}
