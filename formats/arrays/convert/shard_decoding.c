/* Reads the blocks of array shards as tables. */
#include <stdlib.h>

#include "base/words.h"
#include "formats/arrays/convert/converter.h"
#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"

struct decoder {
    const struct dataset *dataset;
    const struct shard_schema *shards;
    struct schema schema;
    size_t tensors[MAX_FIELDS]; /* The index of each field's tensor. */
    struct split_name split;
};

static enum role role_named(const char *name)
{
    const size_t role = find_word(span_of_text(name), role_names, ROLE_SPLIT, EXACT_CASE);
    return role == NO_WORD ? ROLE_PLAIN : (enum role)role;
}

static void read_classes(struct field *field, const json_t *described)
{
    const json_t *ignored = json_object_get(described, "ignore");
    field->classes = count_at(described, "classes");
    field->ignored.count = min_u64(json_array_size(ignored), MAX_IGNORED_LABELS);
    for (size_t i = 0; i < field->ignored.count; i++)
        field->ignored.values[i] = json_integer_value(json_array_get(ignored, i));
}

static bool read_field(struct decoder *decoder, json_t *described, struct error *problem)
{
    const char *name;
    const char *source;
    const char *role;
    const bool has_keys = json_unpack(described, "{ss ss ss}", "tensor", &name, "source", &source,
                                      "role", &role) == 0;
    const size_t index = has_keys ? shard_schema_find(decoder->shards, name) : NO_TENSOR;
    if (index == NO_TENSOR || tensor_at(decoder->shards, index)->kind == TENSOR_OFFSETS ||
        schema_find(&decoder->schema, name) != NO_FIELD ||
        (role_named(role) != ROLE_PLAIN &&
         schema_find_role(&decoder->schema, role_named(role)) != NO_FIELD))
        return fail(problem, "describes a field that its tensors do not have");
    const struct tensor *tensor = tensor_at(decoder->shards, index);
    const bool is_text = json_is_true(json_object_get(described, "text")) && tensor->size == 1;
    decoder->tensors[field_count(&decoder->schema)] = index;
    struct field *field = schema_add(&decoder->schema, name,
                                     tensor->kind == TENSOR_DENSE ? FORM_DENSE
                                     : is_text                    ? FORM_TEXT
                                                                  : FORM_LIST,
                                     dtype_named(tensor->dtype));
    if (!field)
        return fail_memory(problem);
    copy_name(field->title, name);
    copy_name(field->alias, source);
    field->role = role_named(role);
    field->shape.rank = tensor->rank;
    memcpy(field->shape.dims, tensor->shape, sizeof field->shape.dims);
    field->allows_nan = json_is_true(json_object_get(described, "allows_nan"));
    read_classes(field, described);
    return field->role != ROLE_LABEL || (field->form == FORM_DENSE && tensor->rank == 0) ||
           fail(problem, "has labels that are not single numbers");
}

static bool read_known_schema(struct schema *schema, const json_t *name, struct error *problem)
{
    struct error cause;
    if (!name)
        return true;
    schema->known_schema = known_schema_named(text_of(name));
    if (!schema->known_schema)
        return fail(problem, "names a domain that this release does not know");
    return schema->known_schema->fits(schema, &cause) ||
           fail(problem, "does not describe %s data: %s", schema->known_schema->name,
                cause.message);
}

static void close_decoder(void *state)
{
    schema_free(&((struct decoder *)state)->schema);
    free(state);
}

static void *open_decoder(const struct shard_schema *shards, const json_t *manifest,
                          const struct dataset *dataset, struct error *problem)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        error_set(problem, "out of memory");
        return NULL;
    }
    decoder->dataset = dataset;
    decoder->shards = shards;
    const json_t *fields = json_object_get(manifest, "fields");
    size_t described = 0;
    for (size_t i = 0; i < tensor_count(shards); i++)
        described += tensor_at(shards, i)->kind != TENSOR_OFFSETS;
    bool going = (json_array_size(fields) == described && described <= MAX_FIELDS) ||
                 fail(problem, "does not describe each of its tensors as a field");
    for (size_t i = 0; going && i < described; i++)
        going = read_field(decoder, json_array_get(fields, i), problem);
    if (!going ||
        !read_known_schema(&decoder->schema, json_object_get(manifest, "domain"), problem)) {
        close_decoder(decoder);
        return NULL;
    }
    const json_t *split = json_object_get(manifest, "split");
    decoder->split =
        split_of_text((const uint8_t *)json_string_value(split), json_string_length(split));
    decoder->schema.class_names = json_incref(json_object_get(manifest, "class_names"));
    decoder->schema.class_ids = json_incref(json_object_get(manifest, "class_ids"));
    decoder->schema.columns = json_incref(json_object_get(manifest, "columns"));
    schema_finish(&decoder->schema, dataset->options);
    return decoder;
}

static bool decode(const void *state, const uint8_t *const *columns, struct batch *batch)
{
    const struct decoder *decoder = state;
    struct table *table = table_begin(batch, &array_shard_format, decoder->dataset,
                                      &decoder->schema, decoder->split.text);
    if (!table || !table_set_count(table, batch->count))
        return false;
    for (size_t i = 0; i < field_count(&decoder->schema); i++) {
        const struct tensor *tensor = tensor_at(decoder->shards, decoder->tensors[i]);
        const uint8_t *bytes = columns[decoder->tensors[i]];
        struct cell *cells = tensor->kind == TENSOR_DENSE ? NULL : table_make_cells(table, i);
        table_column(table, i)->values = tensor->kind == TENSOR_DENSE ? bytes : NULL;
        for (size_t j = 0; cells && j < batch->count; j++) {
            const uint8_t *ends = columns[tensor->offsets] + j * sizeof(uint64_t);
            cells[j] = (struct cell){
                .bytes = bytes,
                .size = (load_le64(ends + sizeof(uint64_t)) - load_le64(ends)) * tensor->size};
            bytes += cells[j].size;
        }
    }
    return !table->arena.failed;
}

const struct shard_codec array_shard_codec = {
    .open = open_decoder, .decode = decode, .close = close_decoder};
