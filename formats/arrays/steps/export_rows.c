/* Packs a table's records as the rows of an export. */
#include "base/text.h"
#include "formats/arrays/convert/export.h"
#include "formats/arrays/steps/steps.h"
#include "formats/codecs/encoding.h"

#define NULL_SIZE UINT64_MAX

/* A photo stays a JPEG. Everything else becomes a PNG, which loses nothing more. */
static struct cell encode_value(struct converter *converter, const struct field *field,
                                size_t index, const struct value *value,
                                const struct cell *original)
{
    struct table *table = converter->table;
    const char *kind = original ? image_kind_of(original->bytes, original->size) : NULL;
    const bool is_photo = kind && strcmp(kind, "JPEG") == 0 && field->role != ROLE_MASK;
    const struct geometry size = value_geometry(field, value);
    const struct framing framing = framing_for(table, size.height, size.width);
    struct buffer file = {0};
    struct picture picture;
    if (!size.is_picture || framing.height * framing.width > MAX_IMAGE_PIXELS) {
        table_fault(table, index, FAULT_OVERFLOW,
                    "\"%s\" has the shape %s, which cannot become such an image", field->name,
                    shape_text(&value->shape).text);
        return (struct cell){0};
    }
    file.failed = !turn_and_resize(converter, field, value, &picture);
    if (!file.failed && is_photo && jpeg_can_hold(&picture))
        encode_jpeg(&picture, &file);
    else if (!file.failed && png_can_hold(&picture))
        encode_png(&picture, &file);
    else if (!file.failed)
        table_fault(table, index, FAULT_OVERFLOW,
                    "\"%s\" has %zu channels of %s, which PNG cannot hold", field->name,
                    picture.channels, dtype_name(picture.dtype));
    table->arena.failed |= file.failed;
    const struct cell cell = {(uint8_t *)arena_copy(&table->arena, file.data, file.size),
                              .size = file.size};
    buffer_free(&file);
    return cell;
}

void export_cell(struct converter *converter, size_t field_index, size_t index,
                 const struct value *value)
{
    struct table *table = converter->table;
    const struct field *field = field_at(&table->schema, field_index);
    const struct cell *cells = table_column(table, field_index)->cells;
    struct output_column *output = &converter->columns[field_index];
    const bool is_image = is_exported_as_image(field);
    const bool is_changed =
        field_is_mapped(field, table->dataset) ||
        (is_image && (field->form != FORM_IMAGE || table->dataset->options->resize.height));
    if (!is_changed || table->faults[index] & ARRAY_UNWRITABLE || !value->numbers.bytes)
        return;
    if (!output->cells)
        output->cells = arena_zeros(&table->arena, table->count * sizeof *output->cells);
    const size_t size = value->numbers.count * dtype_size(value->numbers.dtype);
    if (output->cells && is_image)
        output->cells[index] = encode_value(converter, field, index, value,
                                            field->form == FORM_IMAGE ? &cells[index] : NULL);
    else if (output->cells)
        output->cells[index] = (struct cell){
            (uint8_t *)arena_copy(&table->arena, value->numbers.bytes, size), .size = size};
}

/* `bytes` is NULL for a null. */
static void pack_cell(const struct export_column *column, const void *bytes, size_t size,
                      const struct shape *shape, struct buffer *out)
{
    struct shape own = {column->rank, {1, 1, 1, 1, 1, 1, 1, 1}};
    if (shape && shape->rank == column->rank)
        own = *shape;
    else if (column->rank > 0)
        own.dims[column->rank - 1] = size / dtype_size(column->dtype);
    buffer_append(out, &(uint64_t){bytes ? size : NULL_SIZE}, sizeof(uint64_t));
    if (bytes) {
        buffer_append(out, own.dims, own.rank * sizeof *own.dims);
        buffer_append(out, bytes, size);
    }
}

struct export_cell take_export_cell(struct span *row, const struct export_column *column)
{
    struct export_cell cell = {.shape.rank = column->rank};
    const uint64_t size = load_le64(row->at);
    row->at += sizeof size;
    if (size == NULL_SIZE)
        return cell;
    memcpy(cell.shape.dims, row->at, column->rank * sizeof(uint64_t));
    cell.bytes = span_of(row->at + column->rank * sizeof(uint64_t), size);
    row->at = cell.bytes.end;
    return cell;
}

static void pack_objects(const struct export_column *column, const struct object_list *list,
                         struct buffer *values, struct buffer *out)
{
    struct shape shape = {column->rank, {0, BOX_SIDES}};
    values->size = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct object *object = &list->items[i];
        const double *box = object->box;
        if (!object_is_kept(object))
            continue;
        shape.dims[0]++;
        if (column->kind == EXPORT_BOXES)
            buffer_append(values,
                          (float[]){(float)box[BOX_LEFT], (float)box[BOX_TOP],
                                    (float)(box[BOX_RIGHT] - box[BOX_LEFT]),
                                    (float)(box[BOX_BOTTOM] - box[BOX_TOP])},
                          BOX_SIDES * sizeof(float));
        else if (column->kind == EXPORT_BOX_CLASSES)
            buffer_append(values, &(int64_t){object->label < 0 ? -1 : object->label},
                          sizeof(int64_t));
        else
            buffer_append(values, &(bool){object->flags & OBJECT_IS_CROWD}, 1);
    }
    pack_cell(column, buffer_text(values), values->size, &shape, out);
    out->failed |= values->failed;
}

/* The name is never absolute, as that would give away the folders of this machine. */
static void pack_file_name(const struct export_column *column, const struct table *table,
                           size_t field, size_t index, struct buffer *text, struct buffer *out)
{
    const struct cell *cells = table_column(table, field)->cells;
    const char *member = table->members && column->role == ROLE_DATA ? table->members[index] : NULL;
    const char *name = member ? member : cells && cells[index].bytes ? cells[index].name : NULL;
    text->size = 0;
    if (name)
        print_as_utf8(text, *name == '/' || strstr(name, "../") ? strrchr(name, '/') + 1 : name);
    pack_cell(column, name ? buffer_text(text) : NULL, text->size, NULL, out);
    out->failed |= text->failed;
}

static void pack_field(const struct export_column *column, const struct table *table, size_t field,
                       size_t index, struct buffer *out)
{
    const struct field *source = field_at(&table->schema, field);
    const struct cell *changed = table->steps->converter.columns[field].cells;
    const int64_t *labels = table->steps->checker.labels;
    struct value value = {0};
    stored_value(source, table_column(table, field), index, &value);
    if (column->kind == EXPORT_LABEL) {
        const bool has_class = labels && value.numbers.bytes && labels[index] >= 0;
        pack_cell(column, has_class ? &labels[index] : NULL, sizeof *labels, NULL, out);
    } else if (changed && changed[index].bytes) {
        pack_cell(column, changed[index].bytes, changed[index].size, &value.shape, out);
    } else {
        /* If another input has another type, the dataset fails, and nothing is published. */
        const bool fits =
            column->kind == EXPORT_IMAGE ? source->form == FORM_IMAGE
            : column->kind == EXPORT_NUMBERS
                ? value.numbers.dtype == column->dtype && (column->rank || value.numbers.count == 1)
                : column->kind != EXPORT_LABELS;
        pack_cell(column, fits ? value.numbers.bytes : NULL,
                  value.numbers.count * dtype_size(value.numbers.dtype), &value.shape, out);
    }
}

static size_t find_source(const struct schema *schema, const struct export_column *column,
                          size_t likely)
{
    for (size_t step = 0; column->title[0] && step < field_count(schema); step++) {
        const size_t index = (likely + step) % field_count(schema);
        if (strcmp(field_at(schema, index)->title, column->title) == 0)
            return index;
    }
    return NO_FIELD;
}

void pack_for_export(const struct table *table, const struct selection *selection,
                     struct buffer *out)
{
    const struct export_schema *schema = table->dataset->export_schema;
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    struct buffer scratch = {0};
    for (size_t index = selection->first; index < selection->end; index++) {
        if (!selection_keeps(selection, index))
            continue;
        struct export_row row = {0, table->dataset, table_split(table, split_field, index)};
        const size_t start = out->size;
        buffer_extend(out, sizeof row);
        for (size_t i = 0, field = 0; i < export_column_count(schema); i++) {
            const struct export_column *column = export_column_at(schema, i);
            const bool is_of_objects =
                column->kind >= EXPORT_BOXES && column->kind <= EXPORT_BOX_CROWDS;
            field = find_source(&table->schema, column, field == NO_FIELD ? 0 : field);
            if (is_of_objects && table->objects)
                pack_objects(column, &table->objects[index], &scratch, out);
            else if (field == NO_FIELD)
                pack_cell(column, NULL, 0, NULL, out);
            else if (column->kind == EXPORT_FILE_NAME)
                pack_file_name(column, table, field, index, &scratch, out);
            else
                pack_field(column, table, field, index, out);
        }
        row.size = out->size - start - sizeof row;
        if (!out->failed)
            memcpy(out->data + start, &row, sizeof row);
    }
    buffer_free(&scratch);
}
