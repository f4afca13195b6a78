/* Exports WebDataset shards. A sample's key is its number. Images, texts and arrays are members of
 * their own, the class is `cls`, and all else is in `json`. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"
#include "formats/arrays/export/writer.h"
#include "formats/arrays/npy/array.h"
#include "formats/common/tar_writer.h"

enum {
    TAR_RECORD = 10240, /* A tar is padded to a multiple of this. */
    MEMBER_OVERHEAD = 1024,
};

struct tar_file {
    struct tar_writer *tar;
    const struct export_schema *schema;
    struct buffer name, text;
    uint64_t key;
};

static void name_file(struct buffer *out, const char *split, uint64_t number)
{
    buffer_printf(out, "%s-%06" PRIu64 ".tar", *split ? split : "shard", number);
}

static void *begin(struct sink *sink, const char *name, const struct export_schema *schema,
                   struct error *err)
{
    struct tar_file *file = calloc(1, sizeof *file);
    if (file)
        *file = (struct tar_file){tar_writer_open(sink, name), .schema = schema};
    if (file && file->tar)
        return file;
    free(file);
    (void)fail_memory(err);
    return NULL;
}

/* The member's name is the key, the field if there is one, and the extension. */
static bool begin_member(struct tar_file *file, const char *field, const char *extension,
                         struct error *err)
{
    file->name.size = 0;
    buffer_printf(&file->name, "%09" PRIu64 ".", file->key);
    for (; *field; field++)
        buffer_printf(&file->name, "%c%s",
                      isalnum((uint8_t)*field) || *field & 0x80 ? tolower((uint8_t)*field) : '_',
                      field[1] ? "" : ".");
    buffer_print(&file->name, extension);
    return (!file->name.failed || fail_memory(err)) &&
           tar_writer_begin(file->tar, buffer_text(&file->name), err);
}

/* `text` comes first, and is then emptied. */
static bool add_member(struct tar_file *file, const char *field, const char *extension,
                       struct span bytes, struct error *err)
{
    const bool is_added = (!file->text.failed || fail_memory(err)) &&
                          begin_member(file, field, extension, err) &&
                          tar_writer_add(file->tar, file->text.data, file->text.size, err) &&
                          tar_writer_add(file->tar, bytes.at, span_size(bytes), err);
    file->text.size = 0;
    return is_added;
}

static const char *extension_of(struct span image)
{
    static const char *const kinds[] = {"JPEG", "PNG", "WebP", "TIFF", "GIF", "BMP"};
    static const char *const extensions[] = {"jpg", "png", "webp", "tiff", "gif", "bmp"};
    const char *kind = image_kind_of(image.at, span_size(image));
    const size_t index =
        find_word(span_of_text(kind ? kind : ""), kinds, COUNT_OF(kinds), EXACT_CASE);
    return index == NO_WORD ? "ppm" : extensions[index];
}

static void print_npy_header(struct buffer *out, enum dtype dtype, const struct shape *shape)
{
    char type[8];
    const int kind = dtype == DTYPE_BOOL ? 'b' : dtype_is_float(dtype) ? 'f' : dtype_name(dtype)[0];
    snprintf(type, sizeof type, "'%c%c%zu'", dtype_size(dtype) > 1 ? '<' : '|', kind,
             dtype_size(dtype));
    npy_print_header(&(struct array){.shape = *shape, .type = type}, out);
}

static json_t *json_of_numbers(enum dtype dtype, const uint8_t *bytes, const uint64_t *dims,
                               size_t rank)
{
    const double number = rank ? 0 : numeric_value((struct numbers){dtype, bytes, 1}, 0);
    if (rank == 0 && dtype >= DTYPE_U64 && dtype <= DTYPE_I64 && number < 0x1p63)
        return json_integer((json_int_t)load_le64(bytes));
    if (rank == 0)
        return dtype == DTYPE_BOOL ? json_boolean(number != 0)
               : dtype < DTYPE_U64 ? json_integer((json_int_t)number)
                                   : json_from_real(number);
    json_t *list = json_array();
    const size_t step = (rank > 1 ? dims[1] : 1) * dtype_size(dtype);
    for (uint64_t i = 0; i < dims[0]; i++)
        json_push(&list, json_of_numbers(dtype, bytes + i * step, dims + 1, rank - 1));
    return list;
}

static void put_json(json_t **root, const struct export_column *column, struct export_cell cell)
{
    json_t *value =
        column->kind == EXPORT_FILE_NAME
            ? json_stringn((const char *)cell.bytes.at, span_size(cell.bytes))
            : json_of_numbers(column->dtype, cell.bytes.at, cell.shape.dims, column->rank);
    if (column->kind == EXPORT_FILE_NAME || !column->member) {
        json_put(root, column->member ? "file_name" : column->name, value);
        return;
    }
    json_t *objects = column->kind == EXPORT_BOXES
                          ? json_object()
                          : json_incref(json_object_get(*root, column->name));
    json_put(&objects, column->member, value);
    json_put(root, column->name, objects);
}

static bool add_cell(struct tar_file *file, const struct export_column *column,
                     struct export_cell cell, json_t **json, struct error *err)
{
    const bool is_caption = strcmp(column->name, "txt") == 0;
    if (column->kind == EXPORT_IMAGE)
        return add_member(file, column->role == ROLE_DATA ? "" : column->name,
                          extension_of(cell.bytes), cell.bytes, err);
    if (column->kind == EXPORT_TEXT || column->kind == EXPORT_BYTES)
        return add_member(file, is_caption ? "" : column->name,
                          column->kind == EXPORT_TEXT ? "txt" : "bin", cell.bytes, err);
    if (column->kind == EXPORT_LABEL) {
        buffer_printf(&file->text, "%" PRIu64, load_le64(cell.bytes.at));
        return add_member(file, "", "cls", span_of_text(""), err);
    }
    if (column->kind == EXPORT_NUMBERS && column->rank > 0) {
        print_npy_header(&file->text, column->dtype, &cell.shape);
        return add_member(file, column->name, "npy", cell.bytes, err);
    }
    if (column->kind != EXPORT_FILE_NAME || column->role == ROLE_DATA)
        put_json(json, column, cell);
    return true;
}

static bool add(void *state, struct span cells, uint64_t number, struct error *err)
{
    struct tar_file *file = state;
    json_t *json = json_object();
    bool going = true;
    file->key = number;
    for (size_t i = 0; going && i < export_column_count(file->schema); i++) {
        const struct export_column *column = export_column_at(file->schema, i);
        const struct export_cell cell = take_export_cell(&cells, column);
        going = !cell.bytes.at || add_cell(file, column, cell, &json, err);
    }
    char *text = json_to_text(json, JSON_REAL_PRECISION(17));
    going = going && (text || fail_memory(err)) &&
            (json_object_size(json) == 0 || add_member(file, "", "json", span_of_text(text), err));
    free(text);
    json_decref(json);
    return going;
}

static bool finish(void *state, struct error *err)
{
    return tar_writer_finish(((struct tar_file *)state)->tar, err);
}

static void close_file(void *state)
{
    struct tar_file *file = state;
    tar_writer_close(file->tar);
    buffer_free(&file->name);
    buffer_free(&file->text);
    free(file);
}

static struct writer *open_writer(struct sink *sink)
{
    static const struct export_files files = {
        TAR_RECORD + MEMBER_OVERHEAD, MEMBER_OVERHEAD, name_file, begin, add, finish, close_file};
    return open_export_writer(sink, &files);
}

static bool write_class_names(struct sink *sink, const struct folder_summary *summary,
                              struct error *err)
{
    const struct export_schema *schema = summary->dataset->export_schema;
    bool going = !schema || !schema->class_names || !sink->is_folder ||
                 sink->begin(sink, "classes.txt", false, err);
    for (size_t i = 0;
         going && schema && sink->is_folder && i < json_array_size(schema->class_names); i++) {
        const char *name = text_of(json_array_get(schema->class_names, i));
        going = sink->write(sink, name, strlen(name), err) && sink->write(sink, "\n", 1, err);
    }
    return going;
}

const struct format webdataset_export_format = {
    .name = "webdataset",
    EXPORT_FORMAT,
    .write = &(const struct write_ops){.open_writer = open_writer,
                                       .describe_folder = write_class_names,
                                       .unwritable = ARRAY_UNWRITABLE},
};
