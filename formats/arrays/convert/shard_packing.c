/* Describes the output's tensors, and lays out the kept records for the shard writer. */
#include "formats/arrays/convert/converter.h"
#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"

#define BLOCK_BYTES (2 * MIB)

static json_t *field_to_json(const struct output_field *output_field, const struct dataset *dataset)
{
    const struct field *field = &output_field->field;
    json_t *object =
        json_pack("{ss ss ss}", "tensor", field->title, "source",
                  field->alias[0] ? field->alias : field->name, "role", role_name(field->role));
    if (field->form == FORM_TEXT && !field_holds_classes(field))
        json_put(&object, "text", json_true());
    if (field->allows_nan)
        json_put(&object, "allows_nan", json_true());
    if (!field_holds_classes(field))
        return object;
    json_t *ignored = json_array();
    for (size_t i = 0; i < field->ignored.count; i++)
        json_push(&ignored, json_integer(field->ignored.values[i]));
    json_put(&object, "ignore", ignored);
    if (dataset_classes(dataset, field))
        json_put(&object, "classes", json_from_count(dataset_classes(dataset, field)));
    return object;
}

static void add_tensor(struct shard_schema *schema, const struct output_field *output_field)
{
    struct tensor tensor = {.name = output_field->field.title,
                            .dtype = dtype_code(output_field->dtype),
                            .size = dtype_size(output_field->dtype)};
    if (output_field->is_ragged) {
        tensor.kind = TENSOR_RAGGED;
        tensor.offsets = shard_schema_find(schema, output_field->offsets_name);
    } else {
        tensor.rank = output_field->shape.rank;
        tensor.size = output_field_size(output_field);
        memcpy(tensor.shape, output_field->shape.dims, sizeof tensor.shape);
    }
    shard_schema_add(schema, &tensor);
}

bool describe_shards(struct shard_schema *schema, const struct dataset *dataset,
                     const struct buffer *class_names, json_t *class_ids, json_t *columns,
                     bool with_answers)
{
    const struct output_schema *output_schema = dataset->output_schema;
    json_t *fields = json_array();
    uint64_t usual_size = 0;
    schema->family = &array_family;
    /* The first round, whose width no dtype has, describes the fields and adds the offsets. The
     * other tensors follow from the widest element to the narrowest, so all stay aligned. */
    for (size_t width = 2 * sizeof(uint64_t); width > 0; width /= 2) {
        for (size_t i = 0; i < output_field_count(output_schema); i++) {
            const struct output_field *output_field = output_field_at(output_schema, i);
            if (field_is_ground_truth(&output_field->field) && !with_answers)
                continue;
            if (width == dtype_size(output_field->dtype))
                add_tensor(schema, output_field);
            if (width <= sizeof(uint64_t))
                continue;
            if (output_field->is_ragged)
                shard_schema_add(schema, &(struct tensor){.name = output_field->offsets_name,
                                                          .dtype = "I64",
                                                          .size = sizeof(uint64_t),
                                                          .kind = TENSOR_OFFSETS});
            json_push(&fields, field_to_json(output_field, dataset));
            usual_size += output_field_size(output_field);
        }
    }
    schema->block_records =
        min_u64(max_u64(BLOCK_BYTES / max_u64(usual_size, 1), 1), MAX_BLOCK_RECORDS);
    schema->description = json_pack("{so}", "fields", fields);
    if (output_schema->known_schema)
        json_put(&schema->description, "domain", json_string(output_schema->known_schema->name));
    if (strings_count(class_names) > 0)
        json_put(&schema->description, "class_names", json_from_strings(class_names));
    if (class_ids && !dataset->classes_are_named_by_option)
        json_put(&schema->description, "class_ids", json_incref(class_ids));
    if (columns)
        json_put(&schema->description, "columns", json_incref(columns));
    return schema->description && !schema->tensors.failed;
}

/* Returns the column that fills a tensor. It is empty if the table lacks that field. */
static struct output_column find_column(const struct converter *converter, const char *tensor)
{
    const struct table *table = converter->table;
    const struct output_field *field = output_schema_find(table->dataset->output_schema, tensor, 0);
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        if (converter->columns[i].field == field)
            return converter->columns[i];
    }
    return (struct output_column){.field = field};
}

static void pack_tensor(const struct converter *converter, const struct tensor *tensor,
                        const struct selection *selection, size_t first, size_t end,
                        struct buffer *out)
{
    const struct output_column output = find_column(converter, tensor->name);
    for (size_t i = first; i < end; i++) {
        if (!selection_keeps(selection, i))
            continue;
        const struct cell cell = output.cells ? output.cells[i] : (struct cell){0};
        if (tensor->kind == TENSOR_OFFSETS) {
            const uint64_t length = cell.size / dtype_size(output.field->dtype);
            buffer_append(out, &length, sizeof length);
        } else if (output.values) {
            const size_t start = i;
            while (i + 1 < end && selection_keeps(selection, i + 1))
                i++;
            buffer_append(out, output.values + start * tensor->size,
                          (i + 1 - start) * tensor->size);
        } else {
            buffer_append(out, cell.bytes, cell.size);
        }
    }
}

void pack_for_shards(const struct converter *converter, const struct selection *selection,
                     struct buffer *out)
{
    const struct table *table = converter->table;
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    const struct shard_schema *schema = converter->shard_schema;
    for (size_t first = 0, end = 0; first < selection->records.count; first = end) {
        const struct split_name split = table_split(table, split_field, first);
        size_t kept = 0;
        for (; end < table->count &&
               (split_field == NO_FIELD ||
                strcmp(table_split(table, split_field, end).text, split.text) == 0);
             end++)
            kept += selection_keeps(selection, end);
        if (kept == 0)
            continue;
        const size_t start = shard_section_begin(out, schema, split.text, kept);
        for (size_t i = 0; schema && i < tensor_count(schema); i++)
            pack_tensor(converter, tensor_at(schema, i), selection, first, end, out);
        shard_section_end(out, start);
    }
}
