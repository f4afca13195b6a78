/* Exports Parquet with Hugging Face's features. Rows are collected as Arrow arrays, which the
 * plug-in encodes. An array of any rank becomes lists within lists. */
#include <inttypes.h>

#include "formats/arrays/arrow/loading.h"
#include "formats/arrays/arrow/output.h"
#include "formats/arrays/export/writer.h"

#define BATCH_BYTES (2 * MIB)

enum {
    FOOTER_SIZE = 16384,
    /* src/output/numbering.c replaces this by the real number of shards. */
    UNKNOWN_TOTAL = 999999999,
};

struct column_builder {
    struct buffer validity, values;
    struct buffer offsets[MAX_RANK]; /* Those of each depth of lists, or else of the bytes. */
    int64_t nulls, value_count;
};

struct parquet_file {
    struct sink_output output;
    const struct arrow_plugin *plugin;
    struct arrow_writer *writer;
    const struct export_schema *schema;
    struct arena arena;
    int64_t rows;
    size_t size;
    struct column_builder columns[];
};

static bool holds_bytes(const struct export_column *column)
{
    return column->kind <= EXPORT_FILE_NAME || column->kind == EXPORT_TEXT ||
           column->kind == EXPORT_BYTES;
}

static void add_bit(struct buffer *bits, int64_t index, bool value)
{
    buffer_append(bits, "", index % 8 == 0);
    if (!bits->failed)
        bits->data[index / 8] |= (uint8_t)(value << index % 8);
}

static void add_offsets(struct buffer *offsets, uint64_t count, uint64_t length)
{
    buffer_append(offsets, &(uint32_t){0}, offsets->size ? 0 : sizeof(uint32_t));
    for (uint64_t i = 0; i < count && !offsets->failed; i++)
        buffer_append(offsets,
                      &(uint32_t){load_le32(offsets->data + offsets->size - 4) + (uint32_t)length},
                      sizeof(uint32_t));
}

static void add_cell(struct column_builder *builder, const struct export_column *column,
                     int64_t row, struct export_cell cell)
{
    uint64_t count = 1;
    add_bit(&builder->validity, row, cell.bytes.at != NULL);
    builder->nulls += !cell.bytes.at;
    for (size_t depth = 0; depth < column->rank; count *= cell.shape.dims[depth++])
        add_offsets(&builder->offsets[depth], count, cell.shape.dims[depth]);
    if (holds_bytes(column))
        add_offsets(builder->offsets, 1, span_size(cell.bytes));
    for (uint64_t i = 0; !holds_bytes(column) && column->dtype == DTYPE_BOOL && i < count; i++)
        add_bit(&builder->values, builder->value_count + (int64_t)i,
                cell.bytes.at && cell.bytes.at[i]);
    if (holds_bytes(column) || column->dtype != DTYPE_BOOL)
        buffer_append(
            &builder->values, cell.bytes.at ? cell.bytes.at : (const uint8_t *)&(uint64_t){0},
            holds_bytes(column) ? span_size(cell.bytes) : count * dtype_size(column->dtype));
    builder->value_count += (int64_t)count;
}

/* A schema and an array, whose memory is the arena's or a builder's. */
struct node {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[3];
};

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

/* Adds the node to its parent, if it has one. Returns NULL without memory. */
static struct node *add_node(struct arena *arena, struct node *parent, const char *format,
                             const char *name, size_t most_children, int64_t length)
{
    struct node *node = arena_zeros(arena, sizeof *node);
    void *schemas = arena_zeros(arena, most_children * sizeof(void *));
    void *arrays = arena_zeros(arena, most_children * sizeof(void *));
    if (arena->failed)
        return NULL;
    const int64_t buffers = format[1] == 's' ? 1 : strchr("zu", format[0]) ? 3 : 2;
    node->schema = (struct ArrowSchema){format, name, .flags = ARROW_FLAG_NULLABLE,
                                        .children = schemas, .release = release_schema};
    node->array = (struct ArrowArray){length, .n_buffers = buffers, .buffers = node->buffers,
                                      .children = arrays, .release = release_array};
    if (parent) {
        parent->schema.children[parent->schema.n_children++] = &node->schema;
        parent->array.children[parent->array.n_children++] = &node->array;
    }
    return node;
}

static void set_validity(struct node *node, const struct column_builder *builder)
{
    if (node) {
        node->buffers[0] = builder->validity.data;
        node->array.null_count = builder->nulls;
    }
}

static void add_column(struct parquet_file *file, struct node *parent, size_t index)
{
    static const char *const formats[DTYPE_COUNT] = {
        "C", "c", "S", "s", "I", "i", "L", "l", "b", [DTYPE_F16] = "e", [DTYPE_F32] = "f", "g"};
    const struct export_column *column = export_column_at(file->schema, index);
    const struct column_builder *builder = &file->columns[index];
    for (size_t depth = 0; parent && depth <= column->rank; depth++) {
        const bool is_list = depth < column->rank;
        const char *format = is_list                ? "+l"
                             : !holds_bytes(column) ? formats[column->dtype]
                             : column->kind == EXPORT_IMAGE || column->kind == EXPORT_BYTES ? "z"
                                                                                            : "u";
        const int64_t length = is_list
                                   ? (int64_t)BUFFER_COUNT(&builder->offsets[depth], uint32_t) - 1
                                   : builder->value_count;
        parent = add_node(&file->arena, parent, format,
                          depth            ? "item"
                          : column->member ? column->member
                                           : column->name,
                          is_list, length);
        if (depth == 0)
            set_validity(parent, builder);
        if (parent) {
            parent->buffers[1] = is_list || holds_bytes(column) ? builder->offsets[depth].data
                                                                : builder->values.data;
            parent->buffers[2] = builder->values.data;
        }
        file->arena.failed |= builder->offsets[is_list ? depth : 0].failed;
    }
    file->arena.failed |= builder->validity.failed || builder->values.failed;
}

/* Describes the rows that have been collected. Returns NULL without memory. */
static struct node *describe_rows(struct parquet_file *file)
{
    const size_t count = export_column_count(file->schema), most_members = 3;
    arena_reset(&file->arena);
    struct node *root = add_node(&file->arena, NULL, "+s", "", count, file->rows), *group = NULL;
    for (size_t i = 0; root && i < count; i++) {
        const struct export_column *column = export_column_at(file->schema, i);
        if (column->kind == EXPORT_IMAGE || column->kind == EXPORT_BOXES) {
            group = add_node(&file->arena, root, "+s", column->name, most_members, file->rows);
            set_validity(group, &file->columns[i]);
        }
        add_column(file, column->member ? group : root, i);
    }
    return file->arena.failed ? NULL : root;
}

static json_t *list_feature(json_t *element)
{
    return json_pack("{s o s s}", "feature", element, "_type", "Sequence");
}

static json_t *value_feature(enum dtype dtype)
{
    return json_pack("{s s s s}", "dtype", dtype_name(dtype), "_type", "Value");
}

/* `datasets` works out the features of the other columns by itself. */
static char *describe_features(const struct export_schema *schema)
{
    json_t *features = json_object(), *objects = json_object();
    for (size_t i = 0; i < export_column_count(schema); i++) {
        const struct export_column *column = export_column_at(schema, i);
        const bool has_classes = column->kind == EXPORT_LABEL || column->kind == EXPORT_LABELS ||
                                 column->kind == EXPORT_BOX_CLASSES;
        if (column->kind == EXPORT_FILE_NAME || column->kind >= EXPORT_TEXT)
            continue;
        json_t *feature =
            column->kind == EXPORT_IMAGE ? json_pack("{s s}", "_type", "Image")
            : has_classes && schema->class_names
                ? json_pack("{s O s s}", "names", schema->class_names, "_type", "ClassLabel")
                : value_feature(column->dtype);
        for (size_t depth = 0; depth < column->rank; depth++)
            feature = list_feature(feature);
        if (column->kind >= EXPORT_BOXES)
            json_put(&objects, column->member, feature);
        json_put(&features, column->name,
                 column->kind >= EXPORT_BOXES ? json_incref(objects) : feature);
    }
    json_t *root = json_pack("{s {s o}}", "info", "features", features);
    char *text = root ? json_to_text(root, 0) : NULL;
    json_decref(root);
    json_decref(objects);
    return text;
}

static void close_file(void *state)
{
    struct parquet_file *file = state;
    if (file->writer)
        file->plugin->close_writer(file->writer);
    for (size_t i = 0; i < export_column_count(file->schema); i++) {
        buffer_free(&file->columns[i].validity);
        buffer_free(&file->columns[i].values);
        for (size_t depth = 0; depth < MAX_RANK; depth++)
            buffer_free(&file->columns[i].offsets[depth]);
    }
    arena_free(&file->arena);
    free(file);
}

static bool start(struct parquet_file *file, const char *name, struct error *err)
{
    struct arrow_problem problem;
    if (!load_arrow_plugin(&file->plugin, err) ||
        !(file->plugin || fail(err, "this shardvet has no plug-in for Parquet; the wheel and the "
                                    "README's build have one")))
        return false;
    struct node *root = describe_rows(file);
    char *features = describe_features(file->schema);
    const bool is_started = ((root && features) || fail_memory(err)) &&
                            file->output.sink->begin(file->output.sink, name, true, err) &&
                            ((file->writer = file->plugin->open_parquet(
                                  &root->schema, features,
                                  (struct arrow_output){write_output, &file->output}, &problem)) ||
                             fail_to_encode(&file->output, &problem, err));
    free(features);
    return is_started;
}

static void *begin(struct sink *sink, const char *name, const struct export_schema *schema,
                   struct error *err)
{
    struct parquet_file *file =
        calloc(1, sizeof *file + export_column_count(schema) * sizeof *file->columns);
    if (!file) {
        (void)fail_memory(err);
        return NULL;
    }
    file->output.sink = sink;
    file->schema = schema;
    if (start(file, name, err))
        return file;
    close_file(file);
    return NULL;
}

static bool flush(struct parquet_file *file, struct error *err)
{
    struct arrow_problem problem;
    struct node *root = describe_rows(file);
    if (!(root || fail_memory(err)) ||
        !(file->plugin->write(file->writer, &root->array, &problem) ||
          fail_to_encode(&file->output, &problem, err)))
        return false;
    for (size_t i = 0; i < export_column_count(file->schema); i++) {
        struct column_builder *builder = &file->columns[i];
        builder->nulls = builder->value_count = 0;
        builder->validity.size = builder->values.size = 0;
        for (size_t depth = 0; depth < MAX_RANK; depth++)
            builder->offsets[depth].size = 0;
    }
    file->rows = 0;
    file->size = 0;
    return true;
}

static bool add(void *state, struct span cells, uint64_t number, struct error *err)
{
    (void)number;
    struct parquet_file *file = state;
    file->size += span_size(cells);
    for (size_t i = 0; i < export_column_count(file->schema); i++) {
        const struct export_column *column = export_column_at(file->schema, i);
        struct export_cell cell = take_export_cell(&cells, column);
        /* This is how `datasets` marks a row without a label. */
        if (!cell.bytes.at && column->kind == EXPORT_LABEL && file->schema->class_names)
            cell.bytes = span_of("\xff\xff\xff\xff\xff\xff\xff\xff", sizeof(int64_t));
        add_cell(&file->columns[i], column, file->rows, cell);
    }
    file->rows++;
    return file->size < BATCH_BYTES || flush(file, err);
}

static bool finish(void *state, struct error *err)
{
    struct parquet_file *file = state;
    struct arrow_problem problem;
    return (file->rows == 0 || flush(file, err)) && (file->plugin->finish(file->writer, &problem) ||
                                                     fail_to_encode(&file->output, &problem, err));
}

static void name_file(struct buffer *out, const char *split, uint64_t number)
{
    buffer_printf(out, "%s%s-%05" PRIu64 "-of-%d.parquet", *split ? "data/" : "",
                  *split ? split : "part", number, UNKNOWN_TOTAL);
}

static struct writer *open_writer(struct sink *sink)
{
    static const struct export_files files = {FOOTER_SIZE, 0,      name_file, begin,
                                              add,         finish, close_file};
    return open_export_writer(sink, &files);
}

const struct format parquet_export_format = {
    .name = "parquet",
    EXPORT_FORMAT,
    .write = &(const struct write_ops){.open_writer = open_writer, .unwritable = ARRAY_UNWRITABLE},
};
