/* Nothing in a Hugging Face dataset says what the four numbers of a box are. Each record's clues
 * say in which forms its boxes would lie within its image, and the form with the most records wins.
 */
#include <math.h>
#include <stdio.h>

#include "base/words.h"
#include "formats/arrays/hub/conventions.h"
#include "formats/arrays/hub/named_files.h"

#define MAX_SHARE 1.5 /* No real box in pixels has only numbers below this. */

enum {
    FORMS = BOX_AS_CENTRE_AND_SIZE + 1, /* A clue has a bit for each, and then the next two. */
    CLUE_SHARES = 1 << FORMS,
    CLUE_PIXELS = 2 << FORMS,
    PIXEL_TOLERANCE = 2,
};

static struct span name_of_item(const struct item *item)
{
    return span_of(item->name, item->name_size);
}

/* Returns what follows the last dot, or the whole name. */
static struct span last_part(struct span name)
{
    const uint8_t *dot = memrchr(name.at, '.', span_size(name));
    return (struct span){dot ? dot + 1 : name.at, name.end};
}

static bool have_one_parent(struct span a, struct span b)
{
    return spans_are_equal((struct span){a.at, last_part(a).at},
                           (struct span){b.at, last_part(b).at});
}

bool is_name_of_boxes(struct span name)
{
    return find_word(last_part(name), WORDS("bbox", "bboxes", "boxes"), SIZE_MAX, ANY_CASE) !=
           NO_WORD;
}

bool is_name_of_box_classes(struct span name, struct span boxes)
{
    return have_one_parent(name, boxes) &&
           find_word(last_part(name),
                     WORDS("category", "categories", "category_id", "category_ids", "label",
                           "labels", "class", "classes", "class_id", "class_labels"),
                     SIZE_MAX, ANY_CASE) != NO_WORD;
}

static struct numbers numbers_of(const struct item *item)
{
    return (struct numbers){item->dtype, item->cell.bytes,
                            item->cell.size / dtype_size(item->dtype)};
}

/* `size` stays 0 if the image cannot be read. */
static void measure_image(struct sample *sample, const struct item *item, double size[2])
{
    struct image_decoder decoder = {0};
    struct image image = {0};
    if (item->cell.header)
        image = *item->cell.header;
    else if (item->cell.bytes)
        sample->arena->failed |=
            !image_decode(&decoder, item->cell.bytes, item->cell.size, NULL, NEED_HEADER, &image);
    const bool swaps = orientation_swaps_sides(image.orientation);
    size[swaps] = image.is_sized ? (double)image.picture.width : 0;
    size[!swaps] = image.is_sized ? (double)image.picture.height : 0;
    image_decoder_free(&decoder);
}

static void to_corners(const double *numbers, enum box_form form, double box[BOX_SIDES])
{
    for (size_t axis = 0; axis < 2; axis++) {
        const double second = numbers[BOX_RIGHT + axis];
        box[axis] = numbers[axis] - (form == BOX_AS_CENTRE_AND_SIZE ? second / 2 : 0);
        box[BOX_RIGHT + axis] = second + (form == BOX_AS_CORNERS ? 0 : box[axis]);
    }
}

static uint8_t find_clues(const double *numbers, size_t count, const double size[2])
{
    bool are_shares = true;
    for (size_t i = 0; i < count; i++)
        are_shares &= !(numbers[i] > MAX_SHARE);
    unsigned clues = (are_shares ? CLUE_SHARES : CLUE_PIXELS) | ((1 << FORMS) - 1);
    const double tolerance = are_shares ? 0.01 : PIXEL_TOLERANCE;
    for (size_t i = 0; i < count; i += BOX_SIDES) {
        for (unsigned form = 0; form < FORMS; form++) {
            double box[BOX_SIDES];
            to_corners(numbers + i, form, box);
            for (size_t axis = 0; axis < 2; axis++) {
                const double end = are_shares ? 1 : size[axis] > 0 ? size[axis] : INFINITY;
                if (box[axis] < -tolerance || box[BOX_RIGHT + axis] < box[axis] ||
                    box[BOX_RIGHT + axis] > end + tolerance)
                    clues &= ~(1U << form);
            }
        }
    }
    return count ? (uint8_t)clues : 0;
}

static void rename_item(struct item *item, enum role role, enum dtype dtype, const void *values,
                        size_t count)
{
    *item = (struct item){
        role_name(role),     strlen(role_name(role)),
        .chosen_role = role, .form = FORM_LIST,
        .dtype = dtype,      .cell = {.bytes = values, .size = count * dtype_size(dtype)},
        .may_vary = true,    .column = item->column};
}

/* Returns the number of boxes. */
static size_t convert_boxes(struct sample *sample, struct item *item, const double size[2],
                            const struct conventions *conventions)
{
    struct numbers stored = numbers_of(item);
    const struct shape *shape = item->cell.shape;
    if (stored.count > 0 &&
        (shape ? shape->dims[shape->rank - 1] != BOX_SIDES
               : stored.count != BOX_SIDES || item->list_length != BOX_SIDES + 1)) {
        sample_report(sample, RULE_ANNOTATION_INVALID, "a box in \"%s\" does not have four numbers",
                      item_name(item).text);
        stored.count = 0;
    }
    double *numbers = sample_allocate(sample, stored.count * sizeof *numbers);
    float *corners = sample_allocate(sample, stored.count * sizeof *corners);
    if (!numbers || !corners)
        return 0;
    if (stored.count > 0)
        numeric_to_doubles(stored, numbers);
    for (size_t i = 0; i < stored.count; i += BOX_SIDES) {
        double box[BOX_SIDES];
        to_corners(numbers + i, conventions->box_form, box);
        for (size_t side = 0; side < BOX_SIDES; side++)
            corners[i + side] =
                (float)(box[side] *
                        (conventions->box_unit == BOXES_IN_SHARES ? fmax(size[side % 2], 1) : 1));
    }
    rename_item(item, ROLE_BOXES, DTYPE_F32, corners, stored.count);
    item->clues = find_clues(numbers, stored.count, size);
    return stored.count / BOX_SIDES;
}

static void convert_classes(struct sample *sample, struct item *item)
{
    const struct numbers stored = numbers_of(item);
    int64_t *classes = sample_allocate(sample, stored.count * sizeof *classes);
    if (classes && stored.count > 0 &&
        numeric_cast(&(struct compute){.simd = SIMD_PORTABLE}, stored, 1, DTYPE_I64,
                     (uint8_t *)classes) < stored.count) {
        sample_report(sample, RULE_ANNOTATION_INVALID, "a class in \"%s\" is not a whole number",
                      item_name(item).text);
        memset(classes, 0, stored.count * sizeof *classes);
    }
    rename_item(item, ROLE_BOX_LABELS, DTYPE_I64, classes, classes ? stored.count : 0);
}

static void compare_declared_size(struct sample *sample, const double size[2])
{
    const struct item *sides[] = {sample_find(sample, "width"), sample_find(sample, "height")};
    double declared[2];
    for (size_t axis = 0; axis < 2; axis++) {
        if (!sides[axis] || sides[axis]->form != FORM_LIST || numbers_of(sides[axis]).count != 1)
            return;
        declared[axis] = numeric_value(numbers_of(sides[axis]), 0);
    }
    if (size[0] > 0 && (declared[0] != size[0] || declared[1] != size[1]))
        sample_report(sample, RULE_SHAPE_MISMATCH,
                      "it declares an image that is %g wide and %g high, and the image is %g wide "
                      "and %g high",
                      declared[0], declared[1], size[0], size[1]);
}

void read_box_lists(struct sample *sample, const struct conventions *conventions)
{
    struct item *image = NULL, *boxes = NULL, *classes = NULL;
    for (size_t i = item_count(sample); i-- > 0;) {
        struct item *item = item_at(sample, i);
        image = item->form == FORM_IMAGE || item->may_be_image ? item : image;
        boxes = item->form == FORM_LIST && is_name_of_boxes(name_of_item(item)) ? item : boxes;
    }
    if (!image || !boxes || sample->dataset->options->boxes == BOXES_DENIED)
        return;
    const struct span name = name_of_item(boxes);
    const bool is_nested = last_part(name).at > name.at;
    for (size_t i = item_count(sample); i-- > 0;)
        classes = is_name_of_box_classes(name_of_item(item_at(sample, i)), name)
                      ? item_at(sample, i)
                      : classes;
    /* Boxes of words on a page have no classes, and a scale of their own. */
    if (!is_nested && !classes && !sample->dataset->options->boxes)
        return;
    double size[2];
    measure_image(sample, image, size);
    compare_declared_size(sample, size);
    const size_t count = convert_boxes(sample, boxes, size, conventions);
    for (size_t i = 0; is_nested && i < item_count(sample); i++) {
        struct item *item = item_at(sample, i);
        if (!item->list_length || !have_one_parent(name_of_item(item), name))
            continue;
        item->may_vary = true;
        item->cell.shape = NULL;
        if (item->list_length - 1 != count)
            sample_report(sample, RULE_ANNOTATION_INVALID,
                          "the record has %zu boxes, and \"%s\" has values for %zu", count,
                          item_name(item).text, item->list_length - 1);
    }
    if (classes && classes->form == FORM_LIST && (is_nested || classes->list_length))
        convert_classes(sample, classes);
}

static void choose_box_form(const uint64_t votes[FORMS], const struct array_options *options,
                            struct conventions *conventions)
{
    static const char *const names[FORMS] = {"xyxy", "xywh", "cxcywh"};
    const bool are_shares = conventions->box_unit == BOXES_IN_SHARES;
    enum box_form best = are_shares ? BOX_AS_CENTRE_AND_SIZE : BOX_AS_CORNER_AND_SIZE;
    for (enum box_form form = BOX_AS_CORNERS; form < (enum box_form)FORMS; form++)
        best = votes[form] > votes[best] ? form : best;
    conventions->box_form = options->boxes > BOXES_DENIED ? options->boxes - BOXES_XYXY : best;
    /* Centres in pixels are so rare that they must fit better to be considered. */
    for (unsigned form = 0; !options->boxes && form + !are_shares < FORMS; form++) {
        if (form != best && votes[form] == votes[best] && votes[best] > 0)
            snprintf(conventions->unchecked, sizeof conventions->unchecked,
                     "the boxes fit their images both as %s and as %s, and were read as the first; "
                     "--box-format says which they are",
                     names[best], names[form]);
    }
}

void choose_hub_conventions(const struct item_counts *counts, const struct array_options *options,
                            struct conventions *conventions)
{
    uint64_t votes[FORMS] = {0}, shares = 0, pixels = 0;
    for (size_t i = 0; i < counts->count; i++) {
        const struct item_count *item = &counts->items[i];
        for (size_t form = 0; form < FORMS; form++)
            votes[form] += item->traits.clues >> form & 1 ? item->count : 0;
        shares += item->traits.clues & CLUE_SHARES ? item->count : 0;
        pixels += item->traits.clues & CLUE_PIXELS ? item->count : 0;
        if (item->traits.clues & CLUE_UNOPENED_FILE && 2 * item->count > counts->samples)
            snprintf(
                conventions->unchecked, sizeof conventions->unchecked,
                "\"%.*s\" names image files, which were not opened; give the folder that holds "
                "them too, or pass --root",
                (int)min_u64(span_size(item->name), NAME_SIZE), item->name.at);
    }
    conventions->box_unit = shares > pixels ? BOXES_IN_SHARES : BOXES_IN_PIXELS;
    choose_box_form(votes, options, conventions);
}
