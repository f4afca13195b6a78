/* Makes arrays of a file's datasets. */
#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "formats/arrays/hdf5/hdf5.h"
#include "formats/arrays/schema/role_names.h"

#define MAX_BATCH_SLAB (16 * MIB) /* A batch grows up to this size to take whole chunks. */

enum {
    MAX_VARIABLE_ROWS = 1024,
    MAX_DATASETS = 1024, /* More datasets than this are samples, and not fields of records. */
};

static bool read_rows(const struct array *array, uint64_t first, size_t count, uint8_t *out,
                      struct table *table)
{
    const struct hdf5_store *store = (const struct hdf5_store *)array->store;
    if (store->images)
        return true;
    const uint64_t rows = store->is_one_record ? count * store->dataset->layout.dims[0] : count;
    return read_dataset_rows(store->dataset, first, rows, out,
                             (struct row_owner){table, 0, store->is_one_record});
}

static void load_images(const struct hdf5_store *store, struct table *table, struct cell *cells)
{
    table->members = (const char **)arena_zeros(&table->arena, table->count * sizeof(char *));
    for (size_t i = 0; i < table->count && !table->arena.failed; i++) {
        struct stored_dataset *image = store->images[table->first_record + i];
        const uint64_t rows = image->layout.dims[0], size = rows * image->row_size;
        uint8_t *bytes = arena_allocate(&table->arena, size);
        table->members[i] = image->path;
        cells[i] = (struct cell){.bytes = bytes, .size = size};
        table->arena.failed |=
            !bytes || !read_dataset_rows(image, 0, rows, bytes, (struct row_owner){table, i, true});
    }
}

static void make_cells(const struct array *array, const uint8_t *rows, struct table *table,
                       struct cell *cells)
{
    const struct hdf5_store *store = (const struct hdf5_store *)array->store;
    if (store->images)
        load_images(store, table, cells);
    else if (store->dataset->parts->is_variable)
        resolve_heap_cells(store->dataset, rows, array->row_size / HDF5_HEAP_CELL, table, cells);
    for (size_t i = 0; !store->images && !store->dataset->parts->is_variable && i < table->count;
         i++)
        cells[i] = (struct cell){.bytes = rows + i * array->row_size, .size = array->row_size};
}

static enum dtype dtype_of(const struct hdf5_part *part)
{
    static const enum dtype dtypes[][4] = {
        [HDF5_UNSIGNED] = {DTYPE_U8, DTYPE_U16, DTYPE_U32, DTYPE_U64},
        [HDF5_SIGNED] = {DTYPE_I8, DTYPE_I16, DTYPE_I32, DTYPE_I64},
        [HDF5_FLOAT] = {DTYPE_U8, DTYPE_F16, DTYPE_F32, DTYPE_F64},
        [HDF5_BOOL] = {DTYPE_BOOL, DTYPE_U16, DTYPE_U32, DTYPE_U64}};
    return part->kind < HDF5_TEXT ? dtypes[part->kind][highest_bit(part->number_size)] : DTYPE_U8;
}

static void add_parts(struct array *array, struct stored_dataset *dataset)
{
    const bool has_images = holds_images(dataset);
    for (size_t i = 0; i < dataset->layout.part_count; i++) {
        const struct hdf5_part *stored = &dataset->parts[i];
        const bool has_numbers = stored->kind < HDF5_TEXT;
        struct item_part part = {.kind = has_images || stored->is_variable ? PART_CELLS
                                         : has_numbers                     ? PART_NUMBERS
                                         : stored->kind == HDF5_TEXT       ? PART_BYTES
                                                                           : PART_OPAQUE,
                                 .form = has_images    ? FORM_IMAGE
                                         : has_numbers ? FORM_LIST
                                                       : FORM_TEXT,
                                 .dtype = dtype_of(stored),
                                 .is_big_endian = stored->is_big_endian,
                                 .shape.rank = stored->rank,
                                 .offset = stored->offset,
                                 .size = stored->size};
        copy_name(part.name, stored->name);
        memcpy(part.shape.dims, stored->dims, stored->rank * sizeof *stored->dims);
        buffer_append(&array->parts, &part, sizeof part);
        if (part.kind == PART_CELLS)
            array->store->max_rows = has_images ? MAX_TABLE_IMAGES : MAX_VARIABLE_ROWS;
    }
    if (dataset->layout.part_count == 0)
        buffer_append(&array->parts, &(struct item_part){.kind = PART_UNREAD, .size = 1},
                      sizeof(struct item_part));
}

/* Returns an array without a store if memory runs out. */
static struct array array_named(struct hdf5_file *file, const char *name)
{
    struct hdf5_store *store = arena_zeros(&file->arena, sizeof *store);
    struct array array = {.is_plain = true, .store = store ? &store->base : NULL};
    copy_name(array.name, name);
    if (store)
        store->base = (struct array_store){.read = read_rows, .make_cells = make_cells};
    return array;
}

static bool add_dataset(struct column_reader *reader, struct hdf5_input *input,
                        struct stored_dataset *dataset, struct damage *damage, struct error *err)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    struct array array = array_named(&input->file, dataset->path);
    struct hdf5_store *store = (struct hdf5_store *)array.store;
    if (!store)
        return fail_memory(err);
    store->dataset = dataset;
    store->is_one_record = input->is_one_record;
    array.shape = (struct shape){layout->rank + input->is_one_record, {1}};
    memcpy(array.shape.dims + input->is_one_record, layout->dims, layout->rank * sizeof(uint64_t));
    array.item_size = layout->item_size;
    if (!array_measure(&array, damage))
        return true;
    if (layout->storage == HDF5_CHUNKED && !input->is_one_record &&
        layout->chunk_dims[0] <= MAX_BATCH_SLAB / max_u64(array.row_size, 1))
        store->base.slab_rows = layout->chunk_dims[0];
    add_parts(&array, dataset);
    return columns_add(reader, &array, err);
}

/* Makes one array of the images of a split, which follow one another from `first` on. Nothing says
 * which rows of other datasets belong to them, so those are no part of the records. */
static bool add_images(struct column_reader *reader, struct hdf5_file *file,
                       struct stored_dataset **first, size_t count, struct error *err)
{
    const struct split_name split = split_of_path((*first)->path);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%simage", split.text, split.text[0] ? "/" : "");
    struct array array = array_named(file, name);
    struct hdf5_store *store = (struct hdf5_store *)array.store;
    if (!store)
        return fail_memory(err);
    store->images = first;
    store->base.whole_rows = count;
    store->base.max_rows = MAX_TABLE_IMAGES;
    for (size_t i = 0; i < count; i++)
        store->base.stored_row_size +=
            (double)(first[i]->layout.dims[0] * first[i]->row_size) / (double)count;
    array.shape = (struct shape){1, {count}};
    array.rows = count;
    array.item_size = array.row_size = 1;
    array.is_alone = true;
    buffer_append(&array.parts,
                  &(struct item_part){.kind = PART_CELLS, .form = FORM_IMAGE, .size = 1},
                  sizeof(struct item_part));
    return columns_add(reader, &array, err);
}

static int compare_splits(const void *left, const void *right)
{
    const struct stored_dataset *a = *(struct stored_dataset *const *)left;
    const struct stored_dataset *b = *(struct stored_dataset *const *)right;
    const int order = strcmp(split_of_path(a->path).text, split_of_path(b->path).text);
    return order ? order : strcmp(a->path, b->path);
}

/* Moves the datasets that are one image file each out of the file's list, and into arrays. */
static bool take_images(struct column_reader *reader, struct hdf5_file *file, struct error *err)
{
    struct stored_dataset **all = BUFFER_ITEMS(&file->datasets, struct stored_dataset *);
    struct stored_dataset **images =
        (struct stored_dataset **)arena_allocate(&file->arena, file->datasets.size);
    if (!images)
        return fail_memory(err);
    size_t others = 0, count = 0;
    for (size_t i = 0; i < stored_count(file) && !*file->cancelled; i++)
        *(holds_one_image(all[i]) ? &images[count++] : &all[others++]) = all[i];
    file->datasets.size = others * sizeof(void *);
    qsort((void *)images, count, sizeof(void *), compare_splits);
    bool going = true;
    for (size_t first = 0, end = 0; going && first < count; first = end) {
        const struct split_name split = split_of_path(images[first]->path);
        while (end < count && strcmp(split_of_path(images[end]->path).text, split.text) == 0)
            end++;
        going = add_images(reader, file, images + first, end - first, err);
    }
    return going;
}

/* The samples of different files may differ in size. */
static void free_shapes(struct column_reader *reader)
{
    for (size_t i = 0; i < group_count(reader); i++) {
        const struct schema *schema = &group_at(reader, i)->schema;
        for (size_t j = 0; j < field_count(schema); j++) {
            struct field *field = field_at(schema, j);
            if (field->form == FORM_DENSE && field->shape.rank > 0 && field->role != ROLE_LABEL) {
                field->form = FORM_LIST;
                field->has_shape = false;
            }
        }
    }
}

static bool is_matlab(const struct hdf5_file *file)
{
    char head[sizeof "MATLAB" - 1];
    return read_at(file->fd, head, sizeof head, file->start) == sizeof head &&
           memcmp(head, "MATLAB", sizeof head) == 0;
}

bool form_hdf5_groups(struct column_reader *reader, struct hdf5_input *input, struct damage *damage,
                      struct error *err)
{
    struct hdf5_file *file = &input->file;
    const unsigned stated = reader->dataset->options->dataset_layouts;
    if (!take_images(reader, file, err))
        return false;
    const struct stored_dataset *episode = array_count(reader) ? NULL : find_episodes(file);
    if (episode || stored_count(file) > MAX_DATASETS) {
        damage_set(damage, RULE_UNREAD_DATA, 0,
                   "it has a group or a dataset for each episode or sample, such as \"%.200s\", a "
                   "layout that shardvet does not read; stack them into one dataset for each field",
                   (episode ? episode : stored_at(file, 0))->path);
        damage->fails_dataset = true;
        return true;
    }
    if (is_matlab(file))
        add_whole_finding(&reader->base.notices, RULE_UNCHECKED,
                          "MATLAB reverses the dimensions, so the whole file is checked as one "
                          "record, and its rows and labels are not");
    input->is_one_record =
        array_count(reader) == 0 && (is_matlab(file) || stated & LAYOUT_BIT(LAYOUT_ARRAY_FILES) ||
                                     (!stated && looks_like_one_sample(file)));
    bool going = true;
    for (size_t i = 0; going && !damage->records && i < stored_count(file); i++)
        going = add_dataset(reader, input, stored_at(file, i), damage, err);
    if (!going || damage->records || !form_array_groups(reader, err))
        return going && damage->records;
    if (input->is_one_record) {
        free_shapes(reader);
        add_note(&reader->base.notices,
                 "An HDF5 file was taken for one record; --dataset-layout data-files reads its "
                 "rows as records.");
    }
    judge_storage(reader, file, damage);
    return true;
}
