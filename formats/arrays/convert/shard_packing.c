/* Describes the recipe's tensors, and lays kept records out for the shard writer. */
#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/shards.h"
#include "formats/arrays/table_check.h"

#define BLOCK_BYTES (2 * MIB)

static json_t *field_to_json(const struct product *product, const struct dataset *dataset)
{
    const struct field *field = &product->field;
    json_t *object =
        json_pack("{ss ss ss}", "tensor", field->title, "source",
                  field->alias[0] ? field->alias : field->name, "role", role_name(field->role));
    if (field->form == FORM_TEXT && field->role != ROLE_LABEL)
        json_put(&object, "text", json_true());
    if (field->allows_nan)
        json_put(&object, "allows_nan", json_true());
    if (field->role != ROLE_LABEL && field->role != ROLE_MASK)
        return object;
    json_t *ignored = json_array();
    for (size_t i = 0; i < field->ignored.count; i++)
        json_push(&ignored, json_integer(field->ignored.values[i]));
    json_put(&object, "ignore", ignored);
    if (dataset_classes(dataset, field))
        json_put(&object, "classes", json_from_count(dataset_classes(dataset, field)));
    return object;
}

static void add_tensor(struct shard_schema *schema, const struct product *product)
{
    struct tensor tensor = {product->field.title, dtype_code(product->dtype),
                            .size = dtype_size(product->dtype)};
    if (product->is_ragged) {
        tensor.kind = TENSOR_RAGGED;
        tensor.offsets = shard_schema_find(schema, product->offsets_name);
    } else {
        tensor.rank = product->shape.rank;
        tensor.size = product_size(product);
        memcpy(tensor.shape, product->shape.dims, sizeof tensor.shape);
    }
    shard_schema_add(schema, &tensor);
}

bool describe_shards(struct shard_schema *schema, const struct dataset *dataset,
                     const struct buffer *class_names, json_t *columns, bool with_answers)
{
    const struct recipe *recipe = dataset->recipe;
    json_t *fields = json_array();
    uint64_t usual_size = 0;
    schema->family = &array_family;
    /* First the offsets, and then the widest elements, which keeps all aligned. */
    for (size_t width = 2 * sizeof(uint64_t); width > 0; width /= 2) {
        for (size_t i = 0; i < product_count(recipe); i++) {
            const struct product *product = product_at(recipe, i);
            if (field_is_answer(&product->field) && !with_answers)
                continue;
            if (width == dtype_size(product->dtype))
                add_tensor(schema, product);
            if (width <= sizeof(uint64_t))
                continue;
            if (product->is_ragged)
                shard_schema_add(schema, &(struct tensor){product->offsets_name, "I64",
                                                          .size = sizeof(uint64_t),
                                                          .kind = TENSOR_OFFSETS});
            json_push(&fields, field_to_json(product, dataset));
            usual_size += product_size(product);
        }
    }
    schema->block_records =
        min_u64(max_u64(BLOCK_BYTES / max_u64(usual_size, 1), 1), MOST_BLOCK_RECORDS);
    schema->description = json_pack("{so}", "fields", fields);
    if (recipe->domain)
        json_put(&schema->description, "domain", json_string(recipe->domain->name));
    if (strings_count(class_names) > 0)
        json_put(&schema->description, "class_names", json_from_strings(class_names));
    if (columns)
        json_put(&schema->description, "columns", json_incref(columns));
    return schema->description && !schema->tensors.failed;
}

static const struct chore *chore_of(const struct table *table, const char *tensor)
{
    const struct product *product = recipe_find(table->dataset->recipe, tensor, 0);
    for (size_t i = 0; i < field_count(&table->schema); i++) {
        if (table->inspection->chores[i].product == product)
            return &table->inspection->chores[i];
    }
    return NULL;
}

static void pack_tensor(const struct table *table, const struct tensor *tensor,
                        const struct selection *selection, size_t first, size_t end,
                        struct buffer *out)
{
    const struct chore *chore = chore_of(table, tensor->name);
    for (size_t i = first; i < end; i++) {
        if (!selection_keeps(selection, i))
            continue;
        const struct cell cell =
            chore && chore->made_cells ? chore->made_cells[i] : (struct cell){0};
        if (tensor->kind == TENSOR_OFFSETS) {
            const uint64_t length = chore ? cell.size / dtype_size(chore->product->dtype) : 0;
            buffer_append(out, &length, sizeof length);
        } else if (chore && chore->made_values) {
            const size_t start = i;
            while (i + 1 < end && selection_keeps(selection, i + 1))
                i++;
            buffer_append(out, chore->made_values + start * tensor->size,
                          (i + 1 - start) * tensor->size);
        } else {
            buffer_append(out, cell.bytes, cell.size);
        }
    }
}

void pack_for_shards(const struct table *table, const struct selection *selection,
                     struct buffer *out)
{
    const size_t split_field = schema_find_role(&table->schema, ROLE_SPLIT);
    const struct shard_schema *schema = table->inspection->shard_schema;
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
            pack_tensor(table, tensor_at(schema, i), selection, first, end, out);
        shard_section_end(out, start);
    }
}
