#include "formats/arrays/schema/schema.h"

#include <stdio.h>

#include "base/text.h"

enum {
    PYTORCH_IGNORED_LABEL = -100,
    MIN_PICTURE_SIDE = 4,
};

const char *const role_names[ROLES] = {"plain", "data",       "label",  "target", "mask",
                                       "boxes", "box_labels", "labels", "id",     "split"};

/* Allocates nothing, so that a field is never left without its name. */
void copy_name(char name[NAME_SIZE], const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    size_t length = 0;
    while (*at && length < NAME_SIZE - 1) {
        const size_t room = NAME_SIZE - 1 - length;
        const size_t valid = utf8_prefix_size(at, strnlen((const char *)at, room));
        if (valid == 0 && room < strlen("\\xNN"))
            break; /* Neither the next character nor an escaped byte fits. */
        memmove(name + length, at, valid);
        length += valid ? valid : (size_t)snprintf(name + length, room + 1, "\\x%02x", *at);
        at += valid ? valid : 1;
    }
    name[length] = '\0';
}

struct field *schema_add(struct schema *schema, const char *name, enum form form, enum dtype dtype)
{
    struct field *field = buffer_extend(&schema->fields, sizeof *field);
    if (field) {
        *field = (struct field){.form = form, .dtype = dtype, .has_shape = form == FORM_DENSE};
        copy_name(field->name, name);
    }
    return field;
}

size_t schema_find(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        if (strcmp(field_at(schema, i)->name, name) == 0)
            return i;
    }
    return NO_FIELD;
}

size_t schema_find_role(const struct schema *schema, enum role role)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        if (field_at(schema, i)->role == role)
            return i;
    }
    return NO_FIELD;
}

bool field_has_name(const struct field *field, const char *name)
{
    return strcmp(field->name, name) == 0 || strcmp(field->alias, name) == 0 ||
           strcmp(field->title, name) == 0;
}

const struct expectation *field_expectation_named(const char *name,
                                                  const struct array_options *options)
{
    for (size_t i = 0; i < expectation_count(&options->expectations); i++) {
        if (strcmp(expectation_at(&options->expectations, i)->name, name) == 0)
            return expectation_at(&options->expectations, i);
    }
    return NULL;
}

const struct expectation *field_expectation(const struct field *field,
                                            const struct array_options *options)
{
    static const struct expectation nothing;
    const char *const names[] = {field->name, field->alias, field->title};
    const struct expectation *expected = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !expected; i++)
        expected = field_expectation_named(names[i], options);
    return expected ? expected : &nothing;
}

bool field_is_picture(const struct field *field)
{
    const struct geometry geometry = shape_geometry(&field->shape);
    return field->form == FORM_IMAGE ||
           (field->role == ROLE_DATA && !field->play_role && field->has_shape &&
            geometry.is_picture && min_u64(geometry.height, geometry.width) >= MIN_PICTURE_SIDE);
}

/* Fields are titled by their roles, unless a plain field already has one of those titles. */
static bool roles_can_be_titles(const struct schema *schema)
{
    for (size_t i = 0; i < field_count(schema); i++) {
        const struct field *field = field_at(schema, i);
        for (enum role role = ROLE_DATA; field->role == ROLE_PLAIN && role < ROLES; role++) {
            if (field_has_name(field, role_name(role)) &&
                schema_find_role(schema, role) != NO_FIELD)
                return false;
        }
    }
    return true;
}

void schema_finish(struct schema *schema, const struct array_options *options)
{
    const bool by_role = roles_can_be_titles(schema);
    schema_find_boxes(schema);
    for (size_t i = 0; i < field_count(schema); i++) {
        struct field *field = field_at(schema, i);
        if (!field->title[0])
            copy_name(field->title, by_role && field->role != ROLE_PLAIN ? role_name(field->role)
                                    : field->alias[0]                    ? field->alias
                                                                         : field->name);
        field->allows_nan |= field_expectation(field, options)->allows_nan;
        if (options->ignored.count > 0)
            field->ignored = options->ignored;
        if (field->ignored.count == 0)
            field->ignored = (struct ignored_labels){1, {PYTORCH_IGNORED_LABEL}};
        /* Flat rows of the right length are taken to have the shape that --shape gives. */
        if (field->role == ROLE_DATA && field->has_shape && field->shape.rank == 1 &&
            options->has_shape && shape_elements(&options->shape) == field->shape.dims[0])
            field->shape = options->shape;
    }
    schema_find_play_roles(schema, options);
}

bool schema_copy(struct schema *into, const struct schema *from)
{
    json_decref(into->columns);
    json_decref(into->class_names);
    json_decref(into->class_ids);
    into->class_ids = json_incref(from->class_ids);
    into->boxes = from->boxes;
    into->columns = json_incref(from->columns);
    into->class_names = json_incref(from->class_names);
    into->known_schema = from->known_schema;
    into->fields.size = 0;
    buffer_append(&into->fields, from->fields.data, from->fields.size);
    return !into->fields.failed && !from->fields.failed;
}

void schema_free(struct schema *schema)
{
    buffer_free(&schema->fields);
    json_decref(schema->columns);
    json_decref(schema->class_names);
    json_decref(schema->class_ids);
    *schema = (struct schema){0};
}

static bool is_padding(uint8_t letter)
{
    return letter && strchr(" \t[]'\"", letter);
}

bool take_listed_label(struct span *text, char separator, struct span *label)
{
    while (text->at < text->end && (is_padding(*text->at) || *text->at == (uint8_t)separator))
        text->at++;
    *label = (struct span){text->at, text->at};
    for (; text->at < text->end && *text->at != (uint8_t)separator; text->at++)
        label->end = is_padding(*text->at) ? label->end : text->at + 1;
    return span_size(*label) > 0;
}
