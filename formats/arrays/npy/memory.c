#include "formats/arrays/npy/memory.h"

static int64_t stride_of(const sv_array *given, size_t item_size, size_t axis)
{
    int64_t stride = (int64_t)item_size;
    for (size_t i = axis + 1; !given->strides && i < given->rank; i++)
        stride *= given->shape[i];
    return given->strides ? given->strides[axis] : stride;
}

bool memory_is_dense(const sv_array *given, size_t item_size)
{
    /* Each step finds the axis whose stride is the size of the axes that were found before it. */
    size_t long_axes = 0, found = 0;
    for (size_t i = 0; i < given->rank; i++)
        long_axes += given->shape[i] > 1;
    int64_t size = (int64_t)item_size;
    for (size_t i = 0; given->strides && i < given->rank * long_axes; i++) {
        const size_t axis = i % given->rank;
        if (given->shape[axis] > 1 && given->strides[axis] == size) {
            size *= given->shape[axis];
            found++;
        }
    }
    return !given->strides || found == long_axes;
}

/* Counts the leading axes that are left once the last ones, which are in C order, are joined. */
static size_t scattered_axes(const struct array *array, size_t *run_size)
{
    const sv_array *given = array->memory;
    size_t axes = given->rank;
    for (*run_size = array->item_size;
         axes > 0 && (given->shape[axes - 1] == 1 ||
                      stride_of(given, array->item_size, axes - 1) == (int64_t)*run_size);
         axes--)
        *run_size *= (size_t)given->shape[axes - 1];
    return axes;
}

const uint8_t *array_rows_in_memory(const struct array *array, uint64_t first)
{
    size_t size;
    return array->memory && array->memory->data && scattered_axes(array, &size) == 0
               ? (const uint8_t *)array->memory->data + first * array->row_size
               : NULL;
}

static uint8_t *gather(const struct array *array, size_t axis, const uint8_t *from, size_t count,
                       uint8_t *out)
{
    size_t size;
    const size_t axes = scattered_axes(array, &size);
    const int64_t stride = array->memory->strides[axis];
    if (axis + 1 == axes && stride >= 0) {
        copy_strided(out, size, from, (size_t)stride, count, size);
        return out + count * size;
    }
    for (int64_t i = 0; i < (int64_t)count; i++)
        out = axis + 1 == axes ? mempcpy(out, from + i * stride, size)
                               : gather(array, axis + 1, from + i * stride,
                                        (size_t)array->memory->shape[axis + 1], out);
    return out;
}

void array_read_memory(const struct array *array, uint64_t first, size_t count, uint8_t *out)
{
    const uint8_t *rows = array_rows_in_memory(array, first);
    if (count * array->row_size == 0)
        return;
    if (rows)
        memcpy(out, rows, count * array->row_size);
    else
        gather(array, 0,
               (const uint8_t *)array->memory->data + (int64_t)first * array->memory->strides[0],
               count, out);
}

/* Reads a type as NumPy spells it, such as "<U5", from the header of a .npy file that has it. */
static bool read_numpy_type(const char *type, struct array *array, struct damage *damage)
{
    char *text =
        text_printf(NPY_MAGIC "\1...{'descr': '%.40s', 'fortran_order': False, 'shape': ()}", type);
    const size_t prefix = strlen(NPY_MAGIC) + 4;
    const size_t size = text ? strlen(text) : 0;
    if (text)
        memcpy(text + prefix - 3, (uint8_t[]){0, (uint8_t)(size - prefix), 0}, 3);
    array->parts.failed = !text;
    const bool is_read = !text || npy_parse((const uint8_t *)text, size, array, damage);
    array->data_start = 0;
    free(text);
    return is_read;
}

bool array_from_memory(const sv_array *given, struct array *array, struct error *err)
{
    struct damage damage = {0};
    *array = (struct array){.memory = given, .is_plain = true, .fd = -1};
    copy_name(array->name, given->name ? given->name : "data");
    if (!given->dtype || (given->rank > 0 && !given->shape))
        return fail(err, "\"%s\" lacks a dtype or a shape", array->name);
    if (dtype_named(given->dtype) != DTYPE_COUNT)
        array_set_dtype(array, dtype_named(given->dtype), false);
    else if (!read_numpy_type(given->dtype, array, &damage))
        return fail(err, "\"%s\" has the dtype %.40s, which cannot be checked", array->name,
                    given->dtype);
    if (given->rank > MAX_RANK)
        return fail(err, "\"%s\" has more than %d dimensions", array->name, MAX_RANK);
    for (array->shape.rank = 0; array->shape.rank < given->rank; array->shape.rank++)
        array->shape.dims[array->shape.rank] = (uint64_t)given->shape[array->shape.rank];
    if (!array_measure(array, &damage))
        return fail(err, "\"%s\" has the shape %s, and a record may have at most 1 GiB",
                    array->name, shape_text(&array->shape).text);
    array->file_size = array->rows * array->row_size;
    if (!given->data && array->file_size > 0)
        return fail(err, "\"%s\" has no data", array->name);
    return !array->parts.failed || fail_memory(err);
}

static bool list(struct column_reader *reader, const struct opening *opening, struct damage *damage,
                 struct error *err)
{
    (void)damage;
    const struct memory_input *input = opening->memory;
    reader->has_names = input->count > 1 || input->arrays[0].name;
    if (input->change)
        add_whole_finding(&reader->base.notices, RULE_SCHEMA_MISMATCH, "%s", input->change);
    for (size_t i = 0; i < input->count; i++) {
        struct array array;
        bool is_usable = array_from_memory(&input->arrays[i], &array, err);
        for (size_t j = 0; is_usable && j < i; j++)
            is_usable = strcmp(array_at(reader, j)->name, array.name) != 0 ||
                        fail(err, "two arrays are named \"%s\"", array.name);
        if (!is_usable)
            array_free(&array);
        if (!is_usable || !columns_add(reader, &array, err))
            return false;
    }
    return true;
}

static bool open_memory(const struct opening *opening, struct reader **reader,
                        struct damage *damage, struct error *err)
{
    return columns_open(opening, list, reader, damage, err);
}

const struct format memory_format = {
    .name = "arrays",
    .summary = "arrays in memory",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .open = open_memory,
    .records = &stored_array_record_ops,
    .priv = &(const struct array_format){.format_group = "memory", .is_preallocated = true},
};
