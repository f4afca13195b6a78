/* Makes a record's objects from its fields, for the formats whose readers know nothing of boxes. */
#include <math.h>

#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/roles/checks.h"

struct field_reader {
    struct table *table;
    size_t index;
    struct object_list *list;
};

static struct numbers numbers_in(const struct field_reader *reader, size_t field)
{
    struct value value = {0};
    if (field != NO_FIELD)
        stored_value(field_at(&reader->table->schema, field), table_column(reader->table, field),
                     reader->index, &value);
    return value.numbers;
}

static size_t count_at_place(const struct field_reader *reader, struct number_place place)
{
    const size_t count = numbers_in(reader, place.field).count;
    return count > place.first ? (count - place.first + place.step - 1) / place.step : 0;
}

static double number_at(const struct field_reader *reader, struct number_place place, size_t index)
{
    return numeric_value(numbers_in(reader, place.field), place.first + index * place.step);
}

static bool has_count(const struct field_reader *reader, struct number_place place, size_t count)
{
    if (count_at_place(reader, place) == count)
        return true;
    object_fault(reader->table, reader->index, NULL, FAULT_ANNOTATION_INVALID,
                 "the record has %zu boxes, and \"%s\" has values for %zu", count,
                 field_at(&reader->table->schema, place.field)->name,
                 count_at_place(reader, place));
    return false;
}

static void read_box(const struct field_reader *reader, const struct box_fields *fields, size_t i)
{
    struct object *object = &reader->list->items[i];
    double *box = object->box;
    for (size_t side = 0; side < BOX_SIDES; side++)
        box[side] = number_at(reader, fields->sides[side], i);
    for (size_t axis = 0; axis < 2 && fields->form != BOX_AS_CORNERS; axis++) {
        box[axis] -= fields->form == BOX_AS_CENTRE_AND_SIZE ? box[BOX_RIGHT + axis] / 2 : 0;
        box[BOX_RIGHT + axis] += box[axis];
    }
    const double label =
        count_at_place(reader, fields->label) > i ? number_at(reader, fields->label, i) : NAN;
    object->label = fabs(label) < 0x1p53 ? (int64_t)label : NO_CLASS;
}

static double *copy_numbers(const struct field_reader *reader, struct numbers numbers)
{
    double *copy = arena_allocate(&reader->table->arena, numbers.count * sizeof *copy);
    if (copy && numbers.count > 0)
        numeric_to_doubles(numbers, copy);
    return copy;
}

/* Returns false unless each object's polygons follow one another, and have all the points. */
static bool read_polygons(const struct field_reader *reader, const size_t *fields)
{
    const struct numbers points = numbers_in(reader, fields[OBJECT_POLYGONS]);
    const struct numbers sizes = numbers_in(reader, fields[OBJECT_POLYGON_SIZES]);
    const struct numbers owners = numbers_in(reader, fields[OBJECT_POLYGON_OWNERS]);
    double *copy = copy_numbers(reader, points), last_owner = 0;
    const uint32_t *size =
        (const void *)arena_copy(&reader->table->arena, sizes.bytes, sizes.count * sizeof *size);
    size_t used = 0;
    for (size_t i = 0; copy && size && i < sizes.count; i++) {
        const double owner = i < owners.count ? numeric_value(owners, i) : -1;
        if (owner < last_owner || owner >= (double)reader->list->count ||
            size[i] > (points.count - used) / 2)
            return false;
        struct object *object = &reader->list->items[(size_t)owner];
        if (object->polygon_count++ == 0) {
            object->points = copy + used;
            object->polygon_sizes = &size[i];
        }
        object->point_count += size[i];
        used += 2 * (size_t)size[i];
        last_owner = owner;
    }
    return used == points.count && owners.count == sizes.count;
}

static void read_object_fields(const struct field_reader *reader, const size_t *fields)
{
    struct object_list *list = reader->list;
    const struct numbers flags = numbers_in(reader, fields[OBJECT_FLAGS]);
    const struct numbers keypoints = numbers_in(reader, fields[OBJECT_KEYPOINTS]);
    const size_t each = keypoints.count / max_u64(list->count, 1) / KEYPOINT_NUMBERS;
    double *copy = copy_numbers(reader, keypoints);
    for (size_t i = 0; copy && i < list->count; i++) {
        list->items[i].flags = i < flags.count ? flags.bytes[i] : 0;
        list->items[i].keypoints = copy + i * each * KEYPOINT_NUMBERS;
        list->items[i].keypoint_count = each;
    }
    if (!read_polygons(reader, fields) || (flags.count > 0 && flags.count != list->count) ||
        each * KEYPOINT_NUMBERS * list->count != keypoints.count)
        object_fault(reader->table, reader->index, NULL, FAULT_ANNOTATION_INVALID,
                     "its polygons, keypoints or flags do not fit its %zu boxes", list->count);
}

/* A table does not say what its numbers count. No real box lies within the first pixel. */
static bool look_like_shares(const struct object *object)
{
    const double most = 1.5;
    bool has_fraction = false, are_small = true;
    for (size_t side = 0; side < BOX_SIDES; side++) {
        has_fraction |= object->box[side] != floor(object->box[side]);
        are_small &= object->box[side] <= most;
    }
    return are_small &&
           (has_fraction || (object->box[BOX_RIGHT] == 1 && object->box[BOX_BOTTOM] == 1));
}

static bool has_fixed_geometry(const struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        const char *name = field_at(schema, i)->name;
        if (text_starts_with(name, "image/object/keypoint") ||
            text_starts_with(name, "image/object/mask") || text_ends_with(name, ".segmentation") ||
            text_ends_with(name, ".keypoints"))
            return true;
    }
    return false;
}

/* Returns the number of boxes, or 0 if the fields disagree on it. */
static size_t count_boxes(const struct field_reader *reader, const struct box_fields *fields)
{
    const size_t count = count_at_place(reader, fields->sides[0]);
    bool agree = true, is_blank = fields->kind == BOXES_IN_COLUMNS && count == 1;
    for (size_t side = 0; agree && side < BOX_SIDES; side++) {
        agree = has_count(reader, fields->sides[side], count);
        /* A row with no box stands for an image without objects. */
        is_blank = is_blank && isnan(number_at(reader, fields->sides[side], 0));
    }
    if (agree && fields->label.field != NO_FIELD)
        agree = has_count(reader, fields->label, count);
    if (count > MAX_OBJECTS)
        table_fault(reader->table, reader->index, FAULT_TOO_LARGE,
                    "the record has more than the limit of %s boxes", grouped(MAX_OBJECTS).text);
    return agree && !is_blank && count <= MAX_OBJECTS ? count : 0;
}

void objects_from_fields(struct table *table, size_t index)
{
    const struct box_fields *fields = &table->schema.boxes;
    struct object_list *list = &table->objects[index];
    const struct field_reader reader = {table, index, list};
    const bool is_foreign = fields->kind != BOXES_IN_OBJECT_FIELDS;
    const bool is_whole =
        is_foreign || ((const struct array_format *)table->format->priv)->has_whole_objects;
    *list = (struct object_list){
        .is_present = true,
        .is_as_stored = fields->kind == BOXES_IN_FEATURES,
        .can_be_dropped = !is_whole,
        .traits = (is_foreign ? HAS_FOREIGN_FIELDS
                   : is_whole ? HAS_WHOLE_LISTS
                              : 0) |
                  (is_whole && has_fixed_geometry(&table->schema) ? HAS_FIXED_GEOMETRY : 0)};
    const size_t count = count_boxes(&reader, fields);
    list->items = arena_zeros(&table->arena, count * sizeof *list->items);
    list->count = list->items ? count : 0;
    for (size_t i = 0; i < list->count; i++)
        read_box(&reader, fields, i);
    if (!is_foreign && list->count > 0)
        read_object_fields(&reader, fields->of_objects);
    list->are_shares = fields->kind == BOXES_IN_FEATURES ||
                       (is_foreign && list->count > 0 && look_like_shares(list->items));
    if (count_at_place(&reader, fields->width) > 0 && count_at_place(&reader, fields->height) > 0) {
        list->width = number_at(&reader, fields->width, 0);
        list->height = number_at(&reader, fields->height, 0);
    }
}
