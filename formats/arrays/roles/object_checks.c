/* The rules about the objects of one image, whichever format holds them. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "formats/arrays/roles/checks.h"

/* Exporters round by this much. */
#define PIXEL_TOLERANCE 2.0
#define SHARE_TOLERANCE 0.01

struct object_checker {
    struct checker *checker;
    struct table *table;
    size_t index;
    struct object_list *list;
    double size[2], tolerance[2]; /* In the list's unit. The size is 0 if it is not known. */
};

struct box_text {
    char text[120];
};

static struct box_text describe_box(const struct object *object)
{
    struct box_text out;
    snprintf(out.text, sizeof out.text, "the box from (%.6g, %.6g) to (%.6g, %.6g)",
             object->box[BOX_LEFT], object->box[BOX_TOP], object->box[BOX_RIGHT],
             object->box[BOX_BOTTOM]);
    return out;
}

/* Compares the declared size with the image's, and decides in which of the image's two orientations
 * the coordinates count. */
static void find_frame(const struct object_checker *check)
{
    struct object_list *list = check->list;
    const struct geometry *image = &check->checker->image;
    const int orientation = check->checker->image_orientation;
    const bool is_declared = list->width > 0 && list->height > 0;
    if (!image->height) {
        list->width *= is_declared;
        list->height *= is_declared;
        return;
    }
    if (min_u64(image->width, image->height) < list->least_image_side)
        object_fault(
            check->table, check->index, NULL, FAULT_SHAPE,
            "the image is %zu wide and %zu high, and the trainer drops one with a side under %zu",
            image->width, image->height, list->least_image_side);
    const double width = (double)image->width, height = (double)image->height;
    const bool swaps = orientation_swaps_sides(orientation);
    const bool is_same = list->width == width && list->height == height;
    const bool is_swapped = list->width == height && list->height == width;
    if (is_declared && !is_same && swaps && is_swapped)
        object_fault(check->table, check->index, NULL, FAULT_ANNOTATION_FLAW,
                     "it declares the size that the image has once EXIF has turned it, so the "
                     "boxes are wrong for a loader that ignores EXIF");
    else if (is_declared && !is_same)
        object_fault(check->table, check->index, NULL, FAULT_SHAPE,
                     "it declares an image that is %g wide and %g high, and the image is %g wide "
                     "and %g high",
                     list->width, list->height, width, height);
    const bool is_as_stored = swaps && is_same != is_swapped ? is_same : list->is_as_stored;
    list->orientation = is_as_stored ? orientation : 0;
    list->width = swaps && !is_as_stored ? height : width;
    list->height = swaps && !is_as_stored ? width : height;
}

static void check_class(const struct object_checker *check, struct object *object)
{
    const struct dataset *dataset = check->table->dataset;
    const size_t field_index = check->table->schema.boxes.label.field;
    if (field_index == NO_FIELD)
        return;
    const struct field *field = field_at(&check->table->schema, field_index);
    if (check->list->are_named && object->name && dataset->class_numbers) {
        const int64_t number = dataset_class_number(dataset, object->name);
        object->label = number < 0 ? NO_CLASS : number;
        if (number < 0)
            object_fault(check->table, check->index, object, FAULT_NO_CLASS,
                         "its class is not among the class names");
    }
    const uint64_t classes = dataset_classes(dataset, field);
    if (object->label == NO_CLASS || label_is_ignored(field, object->label))
        return;
    if (object->label < 0)
        object_fault(check->table, check->index, object, FAULT_LABEL_RANGE,
                     "class %" PRId64 " is negative", object->label);
    else if (classes && (uint64_t)object->label >= classes)
        object_fault(check->table, check->index, object, FAULT_LABEL_RANGE,
                     "class %" PRId64 " is outside 0..%" PRIu64, object->label, classes - 1);
}

static void check_numbers(const struct object_checker *check, struct object *object)
{
    /* Shares may exceed 1 by mistake, but not by this much. */
    const double largest_share = 2;
    const double *box = object->box;
    if (!isfinite(box[BOX_LEFT] + box[BOX_TOP] + box[BOX_RIGHT] + box[BOX_BOTTOM]))
        object_fault(check->table, check->index, object, FAULT_ANNOTATION_INVALID,
                     "%s has a coordinate that is not a finite number", describe_box(object).text);
    else if (check->list->are_shares && fmax(box[BOX_RIGHT], box[BOX_BOTTOM]) > largest_share)
        object_fault(check->table, check->index, object, FAULT_ANNOTATION_INVALID,
                     "%s seems to be in pixels, and must be in shares of the image's size",
                     describe_box(object).text);
}

/* Returns the fault of the box's size or place, or ARRAY_FAULT_COUNT. */
static enum array_fault fault_of_box(const struct object_checker *check, const double *box)
{
    bool is_outside = false, overhangs = false;
    for (size_t axis = 0; axis < 2; axis++) {
        const double start = box[axis], end = box[BOX_RIGHT + axis];
        const double size = check->size[axis] > 0 ? check->size[axis] : INFINITY;
        if (end - start <= check->list->least_size)
            return FAULT_BOX_SIZE;
        is_outside |= end <= 0 || start >= size;
        overhangs |= start < -check->tolerance[axis] || end > size + check->tolerance[axis];
    }
    return is_outside ? FAULT_BOX_OUTSIDE : overhangs ? FAULT_BOX_OVERHANG : ARRAY_FAULT_COUNT;
}

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = *(const struct object *const *)left;
    const struct object *b = *(const struct object *const *)right;
    for (size_t side = 0; side < BOX_SIDES; side++) {
        if (a->box[side] != b->box[side])
            return a->box[side] < b->box[side] ? -1 : 1;
    }
    return (a > b) - (a < b);
}

static bool are_equal(const double *a, const double *b, size_t count)
{
    size_t i = 0;
    while (i < count && a[i] == b[i])
        i++;
    return i == count;
}

/* Different outlines and poses can share a box. */
static bool have_one_shape(const struct object *a, const struct object *b)
{
    return are_equal(a->box, b->box, BOX_SIDES) && a->point_count == b->point_count &&
           a->keypoint_count == b->keypoint_count &&
           are_equal(a->points, b->points, 2 * a->point_count) &&
           are_equal(a->keypoints, b->keypoints, KEYPOINT_NUMBERS * a->keypoint_count) &&
           (a->run_lengths.at && b->run_lengths.at ? spans_are_equal(a->run_lengths, b->run_lengths)
                                                   : a->run_lengths.at == b->run_lengths.at);
}

static bool have_one_class(const struct object *a, const struct object *b)
{
    return a->label == b->label && (!a->name || !b->name || strcmp(a->name, b->name) == 0);
}

/* Returns for each object an earlier one of the same shape, or NULL. */
static const struct object **find_repeats(const struct object_checker *check)
{
    const struct object_list *list = check->list;
    const struct object **sorted =
        (const struct object **)arena_zeros(&check->table->arena, 2 * list->count * sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; sorted && i < list->count; i++) {
        if (!list->items[i].is_invalid)
            sorted[count++] = &list->items[i];
    }
    if (count > 1)
        qsort((void *)sorted, count, sizeof(void *), compare_objects);
    for (size_t i = 1; i < count; i++) {
        if (have_one_shape(sorted[i - 1], sorted[i]))
            sorted[list->count + (size_t)(sorted[i] - list->items)] = sorted[i - 1];
    }
    return sorted ? sorted + list->count : NULL;
}

/* `reported` is the fault that the record gets, which may be FAULT_OBJECT_DROPPED. */
static void report_box(const struct object_checker *check, struct object *object,
                       enum array_fault fault, enum array_fault reported,
                       const struct object *earlier)
{
    char cause[100];
    if (fault == FAULT_BOX_REPEATED)
        snprintf(cause, sizeof cause, "repeats that of object %td%s", earlier - check->list->items,
                 have_one_class(earlier, object) ? "" : ", which has another class");
    else if (fault == FAULT_BOX_SIZE)
        snprintf(cause, sizeof cause, "has no size, or ends before it starts");
    else
        snprintf(cause, sizeof cause, "%s the image, which ends at (%g, %g)",
                 fault == FAULT_BOX_OUTSIDE ? "lies outside" : "reaches over the edge of",
                 check->size[0], check->size[1]);
    struct object as_written = *object;
    as_written.box[BOX_LEFT] += check->list->least_size;
    as_written.box[BOX_TOP] += check->list->least_size;
    object_fault(check->table, check->index, object, reported, "%s %s",
                 describe_box(&as_written).text, cause);
}

/* Leaving an object out is safe if it cannot mark anything that the image shows, or if another one
 * marks the same. Otherwise a network would learn that the thing is background. */
static bool is_safe_to_drop(const struct object_list *list, const struct object *object,
                            enum array_fault fault, const struct object *earlier)
{
    const double slack = list->are_shares ? 0 : 1;
    const bool is_reversed = object->box[BOX_RIGHT] < object->box[BOX_LEFT] - slack ||
                             object->box[BOX_BOTTOM] < object->box[BOX_TOP] - slack;
    return fault == FAULT_BOX_OUTSIDE || (fault == FAULT_BOX_SIZE && !is_reversed) ||
           (fault == FAULT_BOX_REPEATED && have_one_class(object, earlier));
}

static void check_boxes(const struct object_checker *check)
{
    struct object_list *list = check->list;
    const struct object **earlier = find_repeats(check);
    bool has_sound_box = false;
    for (size_t i = 0; !has_sound_box && i < list->count; i++)
        has_sound_box = fault_of_box(check, list->items[i].box) >= FAULT_BOX_OVERHANG;
    const bool may_drop =
        list->can_be_dropped && has_sound_box && check->table->dataset->purpose != PURPOSE_CHECK;
    for (size_t i = 0; earlier && i < list->count; i++) {
        struct object *object = &list->items[i];
        enum array_fault fault = fault_of_box(check, object->box);
        fault = fault >= FAULT_BOX_OVERHANG && earlier[i] ? FAULT_BOX_REPEATED : fault;
        if (object->is_invalid || fault == ARRAY_FAULT_COUNT)
            continue;
        list->overhanging += fault == FAULT_BOX_OVERHANG || fault == FAULT_BOX_OUTSIDE;
        object->is_dropped = may_drop && check->checker->dropping_faults & FAULT_BIT(fault) &&
                             is_safe_to_drop(list, object, fault, earlier[i]);
        report_box(check, object, fault, object->is_dropped ? FAULT_OBJECT_DROPPED : fault,
                   earlier[i]);
    }
}

static unsigned traits_of(const struct object *object)
{
    return (object->polygon_count ? HAS_POLYGONS : 0) |
           (object->run_lengths.at ? HAS_RUN_LENGTHS : 0) |
           (object->keypoint_count ? HAS_KEYPOINTS : 0) |
           (object->flags & OBJECT_IS_CROWD ? HAS_CROWDS : 0) |
           (object->flags & OBJECT_IS_DIFFICULT ? HAS_DIFFICULT : 0);
}

void check_objects(struct checker *checker, size_t index)
{
    struct table *table = checker->table;
    struct object_list *list = &table->objects[index];
    struct object_checker check = {checker, table, index, list, {0}, {0}};
    if (list->is_checked || (!list->is_present && table->faults[index] & ARRAY_UNDECODABLE))
        return;
    if (!list->is_present)
        objects_from_fields(table, index);
    list->is_checked = true;
    find_frame(&check);
    for (size_t axis = 0; axis < 2; axis++) {
        check.size[axis] = list->are_shares ? 1 : axis ? list->height : list->width;
        check.tolerance[axis] = list->are_shares ? SHARE_TOLERANCE : PIXEL_TOLERANCE;
    }
    for (size_t n = 0; n < list->count; n++) {
        struct object *object = &list->items[n];
        if (!object->is_invalid)
            check_numbers(&check, object);
        if (!object->is_invalid)
            check_class(&check, object);
        list->traits |= object->is_invalid ? 0 : traits_of(object);
    }
    check_boxes(&check);
    if (list->are_shares && list->width > 0)
        objects_move(list, (struct linear_map){.scale = {list->width, list->height}});
    objects_turn_upright(list);
    list->to_shares =
        (struct linear_map){.scale = {1 / fmax(list->width, 1), 1 / fmax(list->height, 1)}};
}
