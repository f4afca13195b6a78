/* Checks each sample against the inferred schema, and puts its values into the table. */
#include "formats/arrays/samples/inferred_schema.h"

struct filler *filler_begin(const struct inferred_schema *inferred, struct table *table)
{
    struct filler *filler = arena_zeros(&table->arena, sizeof *filler);
    for (size_t i = 0; filler && i < field_count(&table->schema); i++) {
        filler->is_filled[i] = table_column(table, i)->values != NULL;
        if (filler->is_filled[i])
            continue;
        if (field_at(&table->schema, i)->form == FORM_DENSE)
            table_make_values(table, i);
        else
            table_make_cells(table, i);
    }
    if (!filler || table->arena.failed)
        return NULL;
    filler->inferred = inferred;
    filler->table = table;
    return filler;
}

static bool holds_numbers(enum form form)
{
    return form == FORM_DENSE || form == FORM_LIST;
}

static const char *kind_name(enum form form, enum dtype dtype)
{
    return holds_numbers(form) ? dtype_name(dtype) : form == FORM_IMAGE ? "an image" : "bytes";
}

static struct item widen(struct table *table, struct item item)
{
    double *numbers = arena_allocate(&table->arena, item.cell.size);
    if (numbers) {
        numeric_to_doubles(
            (struct numbers){DTYPE_I64, item.cell.bytes, item.cell.size / sizeof *numbers},
            numbers);
        item.cell.bytes = (const uint8_t *)numbers;
    }
    item.dtype = DTYPE_F64;
    return item;
}

static void place(const struct filler *filler, size_t index, size_t number, const struct item *item)
{
    static const struct shape scalar = {0};
    struct table *table = filler->table;
    const struct field *field = field_at(&table->schema, number);
    struct item widened;
    if (item->is_widened && field->dtype == DTYPE_F64) {
        widened = widen(table, *item);
        item = &widened;
    }
    const struct column *column = table_column(table, number);
    const struct shape shape = item_shape(item);
    const bool is_misshapen = field->form == FORM_DENSE
                                  ? item->cell.size != field_size(field)
                                  : filler->inferred->is_single[number] && shape.rank > 0;
    if (holds_numbers(item->form) != holds_numbers(field->form) || item->dtype != field->dtype) {
        const struct expectation *expected =
            field_expectation_named(field->name, table->dataset->options);
        const bool is_stated = expected && (expected->has_dtype || expected->is_text);
        table_fault(table, index, FAULT_WRONG_TYPE, "\"%s\" is %s, and %s %s", field->name,
                    kind_name(item->form, item->dtype),
                    is_stated ? "--expect says" : "in other records",
                    kind_name(field->form, field->dtype));
    } else if (is_misshapen) {
        table_fault(table, index, FAULT_SHAPE, "\"%s\" has the shape %s, and in other records %s",
                    field->name, shape_text(&shape).text, shape_text(&field->shape).text);
    } else if (field->form == FORM_DENSE) {
        memcpy((uint8_t *)column->values + index * item->cell.size, item->cell.bytes,
               item->cell.size);
    } else if (field->role == ROLE_LABEL && cell_trimmed(item->cell).size == 0) {
        table_fault(table, index, FAULT_MISSING_PART, "\"%s\" is blank", field->name);
    } else {
        column->cells[index] = field->role == ROLE_LABEL ? cell_trimmed(item->cell) : item->cell;
        if (field->form == FORM_LIST && shape.rank == 0)
            column->cells[index].shape = &scalar;
        if (field->role == ROLE_DATA && table->members && item->cell.name)
            table->members[index] = item->cell.name;
    }
}

/* A null label becomes the ignored one. Returns false if its type has no room for that. */
static bool place_ignored_label(const struct filler *filler, size_t index, size_t number)
{
    const struct field *field = field_at(&filler->table->schema, number);
    uint8_t *values = (uint8_t *)table_column(filler->table, number)->values;
    return !values ||
           (field->role == ROLE_LABEL && shape_elements(&field->shape) == 1 &&
            numeric_cast(&(struct compute){.simd = SIMD_PORTABLE},
                         (struct numbers){DTYPE_I64, (const uint8_t *)field->ignored.values, 1}, 1,
                         field->dtype, values + index * field_size(field)) == 1);
}

static void place_null(const struct filler *filler, size_t index, size_t number)
{
    struct table *table = filler->table;
    const struct field *field = field_at(&table->schema, number);
    const bool is_placed = place_ignored_label(filler, index, number);
    /* A column is dense only on the guess that it has no nulls, so this fault gets it read again.
     */
    if (!is_placed && field->role != ROLE_LABEL)
        table_fault(table, index, FAULT_MISSING_PART,
                    "\"%s\" is null, and the other records have it", field->name);
    else if (filler->items[number]->is_refused)
        return;
    else if (field->role == ROLE_DATA ||
             (field_is_ground_truth(field) && !(is_placed && split_may_lack_labels(table->split)) &&
              (field->role != ROLE_TARGET || field->has_shape)))
        table_fault(table, index, FAULT_BLANK_CELL, "\"%s\" is null or empty", field->name);
}

static void place_declared(const struct filler *filler, size_t index, size_t number)
{
    const struct item *item = filler->items[number];
    const struct field *field = field_at(&filler->table->schema, number);
    const bool needs_value = field->role != ROLE_PLAIN || field->form == FORM_IMAGE;
    /* A list of targets, such as tags, may be empty. */
    const bool may_be_empty = field->role == ROLE_TARGET && !field->has_shape;
    if (item && item->cell.bytes)
        place(filler, index, number, item);
    else if (item && filler->inferred->has_nulls)
        place_null(filler, index, number);
    else if (!field->is_optional && (!item || (needs_value && !may_be_empty && !item->is_refused)))
        table_fault(filler->table, index, FAULT_MISSING_PART,
                    "\"%s\" %s, and the other records have it", field->name,
                    item ? "has no value" : "is missing");
}

/* Adapts a field that the schema lacks. Shards hold it as a ragged tensor, so an image stays a file
 * and an array is flattened. */
static struct item as_late_field(struct sample *sample, struct item item)
{
    if (item.may_be_image && item.strings <= 1)
        item.form = FORM_IMAGE;
    if (sample->dataset->purpose != PURPOSE_SHARDS)
        return item;
    if (item.form == FORM_IMAGE) {
        sample_check_image(sample, &item.cell, item_name(&item).text);
        item.form = FORM_TEXT;
    }
    item.cell.shape = NULL;
    return item;
}

static void place_late(struct filler *filler, size_t index, struct item item)
{
    struct table *table = filler->table;
    const size_t declared = filler->inferred->names.count;
    size_t number = name_index_find(&filler->late_names, &item);
    if (number == NO_FIELD) {
        const enum dtype dtype = item.is_widened ? DTYPE_F64 : item.dtype;
        if (table_add_field(table, item_name(&item).text, item.form, dtype) == NO_FIELD) {
            table_fault(table, index, FAULT_TOO_LARGE,
                        "it and the records near it have more than %d different fields",
                        MAX_FIELDS);
            return;
        }
        number = name_index_add(&filler->late_names, &item);
        field_at(&table->schema, declared + number)->may_widen = item.may_vary;
    }
    if (!table_column(table, declared + number)->cells[index].bytes)
        place(filler, index, declared + number, &item);
}

/* Records mostly have their items in the same order, which saves hashing the names. */
static size_t find_declared(struct filler *filler, size_t position, const struct item *item)
{
    const struct name_index *names = &filler->inferred->names;
    size_t *number = &filler->last_numbers[position % COUNT_OF(filler->last_numbers)];
    if (*number >= names->count || !item_has_name(item, names->names[*number]))
        *number = name_index_find(names, item);
    return *number;
}

void filler_add(struct filler *filler, struct sample *sample)
{
    const struct name_index *names = &filler->inferred->names;
    struct table *table = filler->table;
    if (table->members)
        table->members[sample->index] = sample->key;
    if (sample->is_discarded || filler->inferred->choice.is_refused)
        return;
    const struct span image_name = filler->inferred->image_name;
    bool has_unknown_fields = false;
    memset((void *)filler->items, 0, names->count * sizeof(const struct item *));
    for (size_t i = 0; i < item_count(sample); i++) {
        struct item *item = item_at(sample, i);
        if (item->is_bare_image && sample->bare_images == 1 && image_name.at) {
            item->name = (const char *)image_name.at;
            item->name_size = span_size(image_name);
        }
        if (item->is_unchecked && !table->undecoded_field)
            table->undecoded_field = arena_copy(&table->arena, item->name, item->name_size);
        const size_t number = find_declared(filler, i, item);
        has_unknown_fields |= number == NO_FIELD;
        if (number != NO_FIELD)
            filler->items[number] = item;
    }
    for (size_t number = 0; number < names->count; number++) {
        if (!filler->is_filled[number])
            place_declared(filler, sample->index, number);
    }

    /* Add the fields that the schema lacks, except from a bad record, whose names may be junk. */
    for (size_t i = has_unknown_fields ? item_count(sample) : 0;
         i-- > 0 && !(table->faults[sample->index] & ARRAY_UNWRITABLE) && !table->arena.failed;) {
        const struct item *item = item_at(sample, i);
        if (item->cell.bytes && name_index_find(names, item) == NO_FIELD)
            place_late(filler, sample->index, as_late_field(sample, *item));
    }
}
