#include "formats/arrays/schema/schema.h"

#include "base/words.h"

static const struct {
    const char *name;
    enum role role;
    enum dtype dtype;
} object_fields[OBJECT_FIELDS] = {
    [OBJECT_BOXES] = {"boxes", ROLE_BOXES, DTYPE_F32},
    [OBJECT_LABELS] = {"box_labels", ROLE_BOX_LABELS, DTYPE_I64},
    [OBJECT_FLAGS] = {"box_flags", ROLE_PLAIN, DTYPE_U8},
    [OBJECT_POLYGONS] = {"polygons", ROLE_PLAIN, DTYPE_F32},
    [OBJECT_POLYGON_SIZES] = {"polygon_sizes", ROLE_PLAIN, DTYPE_I32},
    [OBJECT_POLYGON_OWNERS] = {"polygon_objects", ROLE_PLAIN, DTYPE_I32},
    [OBJECT_KEYPOINTS] = {"keypoints", ROLE_PLAIN, DTYPE_F32},
};

void schema_add_object_fields(struct schema *schema)
{
    for (enum object_field kind = 0; kind < OBJECT_FIELDS; kind++) {
        struct field *field =
            schema_add(schema, object_fields[kind].name, FORM_LIST, object_fields[kind].dtype);
        if (field) {
            field->role = object_fields[kind].role;
            field->is_optional = true;
        }
    }
}

static struct number_place place_of(const struct schema *schema, const char *name)
{
    const size_t index = schema_find(schema, name);
    const bool has_numbers = index != NO_FIELD && field_at(schema, index)->form <= FORM_LIST;
    return (struct number_place){has_numbers ? index : NO_FIELD, 0, 1};
}

static void find_object_fields(struct schema *schema, size_t boxes)
{
    struct box_fields *found = &schema->boxes;
    *found = (struct box_fields){.kind = BOXES_IN_OBJECT_FIELDS,
                                 .label = place_of(schema, object_fields[OBJECT_LABELS].name),
                                 .width.field = NO_FIELD,
                                 .height.field = NO_FIELD};
    for (size_t i = 0; i < COUNT_OF(found->sides); i++)
        found->sides[i] = (struct number_place){boxes, i, COUNT_OF(found->sides)};
    for (enum object_field kind = 0; kind < OBJECT_FIELDS; kind++) {
        const size_t index = schema_find(schema, object_fields[kind].name);
        struct field *field = index == NO_FIELD ? NULL : field_at(schema, index);
        const bool fits =
            field && field->form == FORM_LIST && field->dtype == object_fields[kind].dtype;
        found->of_objects[kind] = fits ? index : NO_FIELD;
        if (fits)
            field->describes_objects = true;
    }
}

void schema_find_boxes(struct schema *schema)
{
    const size_t boxes = schema_find_role(schema, ROLE_BOXES);
    if (boxes != NO_FIELD) {
        find_object_fields(schema, boxes);
        return;
    }
    const struct box_fields features = {.kind = BOXES_IN_FEATURES,
                                        .sides = {place_of(schema, "image/object/bbox/xmin"),
                                                  place_of(schema, "image/object/bbox/ymin"),
                                                  place_of(schema, "image/object/bbox/xmax"),
                                                  place_of(schema, "image/object/bbox/ymax")},
                                        .label = place_of(schema, "image/object/class/label"),
                                        .width = place_of(schema, "image/width"),
                                        .height = place_of(schema, "image/height")};
    bool has_all = true;
    for (size_t i = 0; i < COUNT_OF(features.sides); i++)
        has_all &= features.sides[i].field != NO_FIELD;
    if (has_all)
        schema->boxes = features;
}

static size_t find_column(const struct buffer *names, const char *const *words)
{
    for (size_t i = 0; i < strings_count(names); i++) {
        if (is_one_of_any_case(strings_get(names, i), words))
            return i;
    }
    return NO_FIELD;
}

bool find_box_columns(const struct buffer *names, size_t columns[BOX_COLUMNS], enum box_form *form)
{
    const size_t left = find_column(names, WORDS("xmin", "x_min", "x1", "left", "bbox_x", "x"));
    const size_t top = find_column(names, WORDS("ymin", "y_min", "y1", "top", "bbox_y", "y"));
    const size_t right = find_column(names, WORDS("xmax", "x_max", "x2", "right"));
    const size_t bottom = find_column(names, WORDS("ymax", "y_max", "y2", "bottom"));
    const size_t middle_x = find_column(names, WORDS("x_center", "x_centre", "xcenter", "cx"));
    const size_t middle_y = find_column(names, WORDS("y_center", "y_centre", "ycenter", "cy"));
    size_t box_width = find_column(names, WORDS("w", "bbox_w", "bbox_width", "box_width"));
    size_t box_height = find_column(names, WORDS("h", "bbox_h", "bbox_height", "box_height"));
    size_t width = find_column(names, WORDS("width")), height = find_column(names, WORDS("height"));
    *form = right != NO_FIELD  ? BOX_AS_CORNERS
            : left != NO_FIELD ? BOX_AS_CORNER_AND_SIZE
                               : BOX_AS_CENTRE_AND_SIZE;
    /* "width" is the image's only if the box has another. */
    if (*form != BOX_AS_CORNERS && box_width == NO_FIELD) {
        box_width = width;
        box_height = height;
        width = height = NO_FIELD;
    }
    const size_t image_width = find_column(names, WORDS("image_width", "img_width"));
    const size_t image_height = find_column(names, WORDS("image_height", "img_height"));
    const size_t found[BOX_COLUMNS] = {left != NO_FIELD ? left : middle_x,
                                       left != NO_FIELD ? top : middle_y,
                                       *form == BOX_AS_CORNERS ? right : box_width,
                                       *form == BOX_AS_CORNERS ? bottom : box_height,
                                       image_width != NO_FIELD ? image_width : width,
                                       image_height != NO_FIELD ? image_height : height};
    memcpy(columns, found, sizeof found);
    return found[0] != NO_FIELD && found[1] != NO_FIELD && found[2] != NO_FIELD &&
           found[3] != NO_FIELD;
}

void schema_find_box_columns(struct schema *schema, size_t field, const struct buffer *names)
{
    struct box_fields found = {.kind = BOXES_IN_COLUMNS, .label.field = NO_FIELD};
    struct number_place *const places[BOX_COLUMNS] = {&found.sides[0], &found.sides[1],
                                                      &found.sides[2], &found.sides[3],
                                                      &found.width,    &found.height};
    size_t columns[BOX_COLUMNS];
    if (!find_box_columns(names, columns, &found.form))
        return;
    for (size_t i = 0; i < BOX_COLUMNS; i++)
        *places[i] = (struct number_place){columns[i] == NO_FIELD ? NO_FIELD : field, columns[i],
                                           strings_count(names)};
    schema->boxes = found;
}
