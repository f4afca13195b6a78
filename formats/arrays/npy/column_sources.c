/* Extracts one field from an array's rows. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "formats/arrays/npy/reader.h"

/* Returns false if the shape would have more than MAX_RANK dimensions. */
static bool shape_of(const struct array *array, const struct item_part *part, struct shape *shape)
{
    const size_t outer = array->shape.rank ? array->shape.rank - 1 : 0;
    if (outer + part->shape.rank > MAX_RANK)
        return false;
    *shape = (struct shape){.rank = outer + part->shape.rank};
    memcpy(shape->dims, array->shape.dims + 1, outer * sizeof *shape->dims);
    memcpy(shape->dims + outer, part->shape.dims, part->shape.rank * sizeof *shape->dims);
    return true;
}

void add_column_sources(struct array_group *group, const struct array *array, size_t index,
                        const char *alias)
{
    buffer_append(&group->arrays, &index, sizeof index);
    for (size_t i = 0; i < part_count(array); i++) {
        const struct item_part *part = part_at(array, i);
        struct shape shape;
        const bool is_dense = (part->kind == PART_NUMBERS || part->kind == PART_EXTENDED) &&
                              shape_of(array, part, &shape);
        /* A field's name includes its member's, so that the fields of two members differ. */
        const bool is_qualified = part->name[0] && array->file;
        char name[2 * NAME_SIZE];
        snprintf(name, sizeof name, "%s%s%s", part->name[0] && !is_qualified ? "" : array->name,
                 is_qualified ? "." : "", part->name);
        const enum form form = is_dense                   ? FORM_DENSE
                               : part->kind == PART_CELLS ? part->form
                                                          : FORM_TEXT;
        struct field *field =
            schema_add(&group->schema, name, form, form <= FORM_LIST ? part->dtype : DTYPE_U8);
        buffer_append(&group->column_sources, &(struct column_source){index, i, false},
                      sizeof(struct column_source));
        if (!field)
            return;
        field->shape = is_dense ? shape : field->shape;
        field->is_never_written = part->kind == PART_UNREAD;
        copy_name(field->alias, part->name[0] ? part->name : alias);
    }
}

/* Reads an x86 long double: 64 bits of mantissa, 15 of exponent and a sign. A finite value that is
 * too large for a double becomes DBL_MAX. */
static double read_extended(const uint8_t *bytes)
{
    const int all_ones = 0x7fff;
    const int bias = 16383 + 63;
    const uint64_t mantissa = load_le64(bytes);
    const int top = load_le16(bytes + sizeof mantissa);
    const double size = (top & all_ones) != all_ones
                            ? fmin(ldexp((double)mantissa, (top & all_ones) - bias), DBL_MAX)
                        : mantissa << 1 ? NAN
                                        : INFINITY;
    return top > all_ones ? -size : size;
}

static const uint8_t *narrow_extended(const uint8_t *bytes, size_t size, size_t count,
                                      struct arena *arena)
{
    double *numbers = arena_allocate(arena, count * sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = read_extended(bytes + i * (size / count));
    return (const uint8_t *)numbers;
}

/* Converts UTF-32 to UTF-8 in place, which is never longer. Returns the new size. */
static size_t narrow_unicode(uint8_t *bytes, size_t size)
{
    size_t length = 0;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        const uint32_t code = (uint32_t)min_u64(load_le32(bytes + at), 0x10ffff);
        const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        bytes[length++] = (uint8_t)(tail ? 0xff80 >> tail | code >> 6 * tail : code);
        for (int i = tail - 1; i >= 0; i--)
            bytes[length++] = 0x80 | (code >> 6 * i & 0x3f);
    }
    return length;
}

static struct cell *cut_cells(const struct item_part *part, const struct field *field,
                              uint8_t *bytes, size_t size, size_t count, struct arena *arena)
{
    struct cell *cells = arena_zeros(arena, count * sizeof *cells);
    for (size_t i = 0; cells && i < count; i++) {
        uint8_t *text = bytes + i * size;
        size_t length = part->kind == PART_UNICODE ? narrow_unicode(text, size) : size;
        while ((part->kind == PART_UNICODE || part->kind == PART_BYTES) && length > 0 &&
               !text[length - 1])
            length--;
        cells[i] = (struct cell){.bytes = text,
                                 .size = length,
                                 .shape = field->form == FORM_LIST ? &field->shape : NULL};
    }
    return cells;
}

bool decode_column_source(const struct array *array, const struct column_source *source,
                          const struct field *field, const uint8_t *rows, size_t count,
                          struct arena *arena, struct column *column)
{
    const struct item_part *part = part_at(array, source->part);
    const size_t width = part->kind == PART_UNICODE   ? sizeof(uint32_t)
                         : part->kind == PART_NUMBERS ? dtype_size(part->dtype)
                                                      : 1;
    const size_t stride = source->takes_first ? array->row_size : array->item_size;
    const size_t items = stride ? array->row_size / stride : 0;
    const size_t size = count * items * part->size;
    if (field->form == FORM_DENSE && part->kind == PART_NUMBERS && part->size == stride &&
        !(part->is_big_endian && width > 1)) {
        column->values = rows;
        return true;
    }
    uint8_t *bytes = arena_allocate(arena, size);
    if (!bytes)
        return false;
    if (part->size == stride)
        memcpy(bytes, rows, size);
    else
        copy_strided(bytes, part->size, rows + part->offset, stride, count * items, part->size);
    if (part->is_big_endian)
        swap_bytes(bytes, size, width);
    if (field->form != FORM_DENSE)
        column->cells = cut_cells(part, field, bytes, items * part->size, count, arena);
    else
        column->values =
            part->kind == PART_EXTENDED
                ? narrow_extended(bytes, size, count * shape_elements(&field->shape), arena)
                : bytes;
    return !arena->failed;
}
