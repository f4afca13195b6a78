/* Takes the values of a leaf from arrays that the library has validated. */
#include "base/text.h"
#include "formats/arrays/arrow/leaves.h"
#include "formats/arrays/schema/role_names.h"

enum {
    VIEW_SIZE = 16,
    MAX_INLINE_VIEW = 12,
};

/* Some elements of an array, and the lists that have led to them. */
struct slice {
    const struct ArrowArray *array;
    int64_t first, end; /* They do not count the array's own offset. */
    struct shape shape; /* It holds the length of the first list at each depth. */
    bool is_ragged;
    bool has_null_rows, has_inner_nulls;
};

static bool bit_at(const void *bits, int64_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static bool is_null(const struct ArrowArray *array, int64_t index)
{
    return array->n_buffers == 0 || (array->null_count != 0 && array->buffers[0] &&
                                     !bit_at(array->buffers[0], array->offset + index));
}

static void note_nulls(struct slice *slice)
{
    bool has_null = false;
    for (int64_t i = slice->first; slice->array->null_count != 0 && !has_null && i < slice->end;
         i++)
        has_null = is_null(slice->array, i);
    *(slice->shape.rank ? &slice->has_inner_nulls : &slice->has_null_rows) |= has_null;
}

static int64_t offset_at(const struct ArrowArray *array, bool is_large, int64_t index)
{
    const uint8_t *offsets = array->buffers[1];
    index += array->offset;
    return is_large ? (int64_t)load_le64(offsets + 8 * index)
                    : (int32_t)load_le32(offsets + 4 * index);
}

static void enter_list(struct slice *slice, bool is_large)
{
    const bool is_empty = slice->first == slice->end;
    const int64_t start = is_empty ? 0 : offset_at(slice->array, is_large, slice->first);
    const int64_t length =
        is_empty ? 0 : offset_at(slice->array, is_large, slice->first + 1) - start;
    int64_t end = start;
    for (int64_t i = slice->first; i < slice->end; i++) {
        const int64_t next = offset_at(slice->array, is_large, i + 1);
        slice->is_ragged |= next - end != length;
        end = next;
    }
    slice->shape.dims[slice->shape.rank++] = (uint64_t)length;
    slice->first = start;
    slice->end = end;
}

static struct slice descend(const struct leaf *leaf, const struct ArrowArray *column, int64_t first,
                            int64_t end)
{
    struct slice slice = {column, first, end, .is_ragged = false};
    note_nulls(&slice);
    for (const struct step *step = leaf->steps;
         step < leaf->steps + leaf->step_count && !slice.has_null_rows; step++) {
        const int64_t scale = step->kind == STEP_FIXED_LIST ? step->number : 1;
        if (step->kind == STEP_LIST || step->kind == STEP_LARGE_LIST) {
            enter_list(&slice, step->kind == STEP_LARGE_LIST);
        } else {
            slice.first = (slice.first + slice.array->offset) * scale;
            slice.end = (slice.end + slice.array->offset) * scale;
        }
        if (step->kind == STEP_FIXED_LIST)
            slice.shape.dims[slice.shape.rank++] = step->number;
        slice.array = slice.array->children[step->kind == STEP_MEMBER ? step->number : 0];
        note_nulls(&slice);
    }
    return slice;
}

/* Moves from an index to its value in the dictionary. Returns false for a null. */
static bool find_value(const struct storage *storage, const struct ArrowArray **array,
                       int64_t *index)
{
    if (is_null(*array, *index))
        return false;
    if (storage->index_dtype == DTYPE_COUNT)
        return true;
    const double found =
        numeric_value((struct numbers){storage->index_dtype, (*array)->buffers[1], SIZE_MAX},
                      (size_t)((*array)->offset + *index));
    *array = (*array)->dictionary;
    *index = found >= 0 && found < (double)(*array)->length ? (int64_t)found : -1;
    return *index >= 0 && !is_null(*array, *index);
}

/* The span is all NULL for a null. */
static struct span bytes_at(const struct storage *storage, const struct ArrowArray *array,
                            int64_t index)
{
    if (storage->kind == STORED_UNKNOWN || !find_value(storage, &array, &index))
        return (struct span){0};
    const uint8_t *values = array->buffers[1];
    if (storage->kind == STORED_FIXED_BYTES)
        return span_of(values + (array->offset + index) * storage->size, storage->size);
    if (storage->kind == STORED_VIEWS) {
        const uint8_t *view = values + (array->offset + index) * VIEW_SIZE;
        return span_of(load_le32(view) <= MAX_INLINE_VIEW
                           ? view + 4
                           : (const uint8_t *)array->buffers[2 + load_le32(view + 8)] +
                                 load_le32(view + 12),
                       load_le32(view));
    }
    const int64_t start = offset_at(array, storage->kind == STORED_LARGE_BYTES, index);
    const int64_t size = offset_at(array, storage->kind == STORED_LARGE_BYTES, index + 1) - start;
    return span_of(size ? (const char *)array->buffers[2] + start : "", (size_t)size);
}

/* Returns NULL without memory, or if the dictionary has a null. */
static const uint8_t *numbers_of(const struct storage *storage, const struct slice *slice,
                                 struct arena *arena)
{
    const size_t size = dtype_size(storage->dtype), count = (size_t)(slice->end - slice->first);
    if (count > 0 && storage->kind == STORED_NUMBERS && storage->index_dtype == DTYPE_COUNT)
        return (const uint8_t *)slice->array->buffers[1] +
               (size_t)(slice->array->offset + slice->first) * size;
    uint8_t *numbers = arena_allocate(arena, count * size);
    for (size_t i = 0; numbers && i < count; i++) {
        const struct ArrowArray *array = slice->array;
        int64_t index = slice->first + (int64_t)i;
        if (!find_value(storage, &array, &index))
            return NULL;
        index += array->offset;
        if (storage->kind == STORED_BITS)
            numbers[i] = bit_at(array->buffers[1], index);
        else
            memcpy(numbers + i * size, (const uint8_t *)array->buffers[1] + (size_t)index * size,
                   size);
    }
    return numbers;
}

static struct item item_of(const struct leaf *leaf, size_t number)
{
    const bool has_numbers = leaf->storage.kind <= STORED_BITS;
    bool is_fixed = has_numbers;
    for (size_t i = 0; i < leaf->step_count; i++)
        is_fixed &= leaf->steps[i].kind == STEP_MEMBER || leaf->steps[i].kind == STEP_FIXED_LIST;
    return (struct item){
        leaf->name,
        strlen(leaf->name),
        .hint = leaf->class_names && leaf->rank == 0 && !label_hint(leaf->name) ? "y" : NULL,
        .form = has_numbers                     ? FORM_LIST
                : leaf->is_image && !leaf->rank ? FORM_IMAGE
                                                : FORM_TEXT,
        .dtype = leaf->storage.dtype,
        .may_vary = leaf->rank > 0 && (!has_numbers || leaf->class_names),
        .has_fixed_shape = is_fixed || (leaf->has_stated_shape && leaf->shape.dims[0] != ANY_SIZE),
        .holds_classes = leaf->class_names != NULL,
        .column = (uint16_t)number};
}

static bool fits_statement(const struct leaf *leaf, const struct slice *slice)
{
    const bool is_empty = slice->shape.dims[0] == 0 && leaf->shape.dims[0] == ANY_SIZE;
    bool fits = !slice->is_ragged;
    for (size_t i = 0; i < leaf->shape.rank; i++)
        fits &= leaf->shape.dims[i] == ANY_SIZE || leaf->shape.dims[i] == slice->shape.dims[i];
    return !leaf->has_stated_shape || fits || is_empty;
}

/* -1 stands for no class. */
static void check_classes_of(const struct leaf *leaf, struct numbers numbers, struct sample *sample)
{
    const size_t classes = json_array_size(leaf->class_names);
    const size_t at = numeric_find_outside(numbers, (struct bounds){-1, (double)classes - 1});
    if (at < numbers.count && sample->table)
        table_fault(sample->table, sample->index, FAULT_LABEL_RANGE,
                    "\"%s\" holds %.0f, which is outside 0..%zu", leaf->name,
                    numeric_value(numbers, at), classes - 1);
}

static void take_numbers(const struct leaf *leaf, const struct slice *slice, struct sample *sample,
                         struct item *item)
{
    const size_t count = (size_t)(slice->end - slice->first);
    const uint8_t *numbers =
        slice->has_inner_nulls ? NULL : numbers_of(&leaf->storage, slice, sample->arena);
    if (!numbers) {
        refuse_item(sample, item, RULE_BLANK_CELL, "\"%s\" has a null among its numbers",
                    leaf->name);
        return;
    }
    item->cell = (struct cell){numbers, .size = count * dtype_size(item->dtype)};
    item->may_vary |= slice->is_ragged || (leaf->has_stated_shape && !item->has_fixed_shape);
    if (leaf->rank > 0 && !slice->is_ragged)
        item->cell.shape = sample_keep_shape(sample, &slice->shape);
    if (!fits_statement(leaf, slice))
        refuse_item(sample, item, RULE_SHAPE_MISMATCH, "\"%s\" has %s%s, and its feature says %s",
                    leaf->name, slice->is_ragged ? "rows of different lengths" : "the shape ",
                    slice->is_ragged ? "" : shape_text(&slice->shape).text,
                    shape_text(&leaf->shape).text);
    if (leaf->class_names && !leaf->has_role_of_classes)
        check_classes_of(leaf, (struct numbers){item->dtype, numbers, count}, sample);
}

/* Sets the item's value to one file, which may have to be read from its path. */
static void take_file(const struct leaf *leaf, const struct ArrowArray *pair, int64_t index,
                      struct named_files *files, struct sample *sample, struct item *item)
{
    const struct span bytes =
        bytes_at(&leaf->storage, pair->children[leaf->bytes_member], pair->offset + index);
    const struct span path =
        bytes_at(&leaf->path_storage, pair->children[leaf->path_member], pair->offset + index);
    const char *name = span_size(path) ? arena_copy(sample->arena, path.at, span_size(path)) : NULL;
    item->cell = (struct cell){bytes.at, .size = span_size(bytes)};
    item->may_be_image =
        !leaf->has_feature && bytes.at && image_kind_of(bytes.at, span_size(bytes));
    if (!bytes.at && name && (leaf->is_image || (!leaf->has_feature && image_name_class(name)))) {
        load_named_image(files, sample, item, path);
        item->form = leaf->is_image ? FORM_IMAGE : FORM_TEXT;
        item->may_be_image = !leaf->is_image;
    } else if (!bytes.at && leaf->is_image) {
        refuse_item(sample, item, RULE_MISSING_PART, "\"%s\" has neither bytes nor a path",
                    leaf->name);
    }
    item->is_unchecked = leaf->has_feature && !leaf->is_image;
    sample->key = sample->key ? sample->key : name;
}

static void take_bytes(const struct leaf *leaf, const struct ArrowArray *array, int64_t index,
                       struct named_files *files, struct sample *sample, struct item *item)
{
    if (leaf->is_file) {
        take_file(leaf, array, index, files, sample, item);
        return;
    }
    const struct span bytes = bytes_at(&leaf->storage, array, index);
    item->cell = (struct cell){bytes.at, .size = span_size(bytes)};
    item->may_be_image =
        !leaf->storage.is_text && bytes.at && image_kind_of(bytes.at, span_size(bytes));
    if (leaf->storage.is_text && bytes.at &&
        utf8_prefix_size(bytes.at, span_size(bytes)) < span_size(bytes))
        sample_report(sample, RULE_RECORD_CORRUPT, "\"%s\" is a string that is not UTF-8",
                      leaf->name);
}

static void take_list_of_bytes(const struct leaf *leaf, const struct slice *slice,
                               struct named_files *files, struct sample *sample, struct item *item)
{
    struct buffer joined = {0};
    for (int64_t i = slice->first; i < slice->end && joined.size <= MAX_RECORD && !joined.failed;
         i++) {
        struct item own = *item;
        if (is_null(slice->array, i))
            continue;
        take_bytes(leaf, slice->array, i, files, sample, &own);
        if ((leaf->is_image || own.may_be_image) && own.cell.bytes && !own.cell.header &&
            !in_prescan(sample->dataset))
            sample_check_image(sample, &own.cell, leaf->name);
        buffer_append(&joined, &(char){LIST_SEPARATOR}, i > slice->first && leaf->storage.is_text);
        buffer_append(&joined, own.cell.bytes, own.cell.size);
    }
    if (joined.size > MAX_RECORD)
        sample_report(sample, RULE_TOO_LARGE, "\"%s\" has more than the limit of 1 GiB",
                      leaf->name);
    else
        item->cell = (struct cell){(uint8_t *)arena_copy(sample->arena, joined.data, joined.size),
                                   .size = joined.size};
    sample->arena->failed |= joined.failed;
    buffer_free(&joined);
}

void add_leaf_item(const struct leaf *leaf, size_t number, const struct ArrowArray *column,
                   int64_t row, struct named_files *files, struct sample *sample)
{
    struct item item = item_of(leaf, number);
    item.is_unchecked = leaf->storage.kind == STORED_UNKNOWN && !leaf->is_file;
    const struct slice slice = item.is_unchecked ? (struct slice){.has_null_rows = true}
                                                 : descend(leaf, column, row, row + 1);
    item.list_length = slice.shape.rank && !slice.has_null_rows ? slice.shape.dims[0] + 1 : 0;
    if (slice.has_null_rows)
        item.cell.bytes = NULL;
    else if ((uint64_t)(slice.end - slice.first) > MAX_RECORD / dtype_size(item.dtype))
        sample_report(sample, RULE_TOO_LARGE, "\"%s\" has more than the limit of 1 GiB",
                      leaf->name);
    else if (item.form == FORM_LIST)
        take_numbers(leaf, &slice, sample, &item);
    else if (leaf->rank == 0)
        take_bytes(leaf, slice.array, slice.first, files, sample, &item);
    else
        take_list_of_bytes(leaf, &slice, files, sample, &item);
    sample_add(sample, &item);
}

bool take_whole_leaf(const struct leaf *leaf, size_t number, const struct ArrowArray *column,
                     int64_t count, struct arena *arena, struct item *item)
{
    *item = item_of(leaf, number);
    if (item->form != FORM_LIST || (leaf->class_names && !leaf->has_role_of_classes))
        return false;
    const struct slice slice = descend(leaf, column, 0, count);
    if (slice.has_null_rows || slice.has_inner_nulls || slice.is_ragged ||
        !fits_statement(leaf, &slice) ||
        shape_elements(&slice.shape) > MAX_RECORD / dtype_size(item->dtype))
        return false;
    item->cell = (struct cell){numbers_of(&leaf->storage, &slice, arena),
                               .size = shape_elements(&slice.shape) * dtype_size(item->dtype)};
    if (leaf->rank > 0)
        item->cell.shape = (const void *)arena_copy(arena, &slice.shape, sizeof slice.shape);
    return item->cell.bytes && !arena->failed;
}
