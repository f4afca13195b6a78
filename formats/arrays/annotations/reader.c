/* Reads the records of an annotated set. */
#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/annotated_set.h"
#include "formats/arrays/layouts/image_folder.h"

enum {
    MAX_TABLE_ANNOTATIONS = 256, /* The limit for a batch of records without images. */
    VOC_VOID = 255,              /* VOC's masks have this value along the edges of objects. */
};

struct set_reader {
    struct reader base;
    const struct dataset *dataset;
    const struct annotated_set *set;
    struct schema schema;
    size_t next;
};

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct set_reader *reader = (struct set_reader *)base;
    const struct annotated_set *set = reader->set;
    struct table *table = table_begin(batch, base->format, reader->dataset, &reader->schema,
                                      set->base.split ? set->base.split : "");
    if (!table)
        return fail_memory(err);
    table->priv = (void *)set;
    const size_t max_count =
        min_u64(min_u64(set->has_images ? MAX_TABLE_IMAGES : MAX_TABLE_ANNOTATIONS,
                        table_capacity(reader->dataset, 1)),
                set->count - reader->next);
    for (; batch->count < max_count && batch->stored_bytes < TABLE_BYTES; batch->count++)
        batch->stored_bytes += size_of_files(&set->images[reader->next + batch->count]);
    const uint64_t file_bytes = batch->stored_bytes;
    /* Each record counts for an equal share of the set's one annotation file. */
    const uint64_t share = set->source.size / max_u64(set->count, 1);
    batch->offset = NO_OFFSET;
    batch->first_record = table->first_record = reader->next;
    reader->next += batch->count;
    batch->last = reader->next == set->count;
    batch->stored_bytes +=
        share * batch->count + (batch->last ? set->source.size - share * set->count : 0);
    return in_prescan(reader->dataset) || wait_for_files(table, file_bytes) || fail_memory(err);
}

struct object *make_objects(const struct annotated_record *record, size_t count)
{
    struct object_list *list = record->list;
    if (count > MAX_OBJECTS) {
        record_fault(record, NULL, FAULT_TOO_LARGE,
                     "the image has more than the limit of %s objects", grouped(MAX_OBJECTS).text);
        return NULL;
    }
    list->items = arena_allocate(&record->table->arena, count * sizeof *list->items);
    for (size_t i = 0; list->items && i < count; i++)
        list->items[i] = (struct object){.label = NO_CLASS};
    list->count = list->items ? count : 0;
    return list->items;
}

void check_visibility(const struct annotated_record *record, struct object *object)
{
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const double visibility = object->keypoints[KEYPOINT_NUMBERS * i + 2];
        if (visibility != 0 && visibility != 1 && visibility != 2)
            warn_of_object(record, object,
                           "its keypoint %zu has the visibility %g, and not 0, 1 or 2", i,
                           visibility);
    }
}

/* Returns false if the file is absent or damaged. */
static bool is_loadable(const struct annotated_record *record, const struct entry *entry)
{
    if (entry && entry->damage)
        table_rule_fault(record->table, record->index, entry->damage->rule, "%s: %s", entry->name,
                         entry->damage->message);
    return entry && !entry->damage;
}

static bool load_objects(const struct set_reader *reader, const struct annotated_record *record,
                         struct error *err)
{
    const struct entry *file = record->image->file;
    struct object_list *list = record->list;
    struct cell cell = {0};
    list->file = file ? file->name : record->set->source.size ? record->set->base.folder : NULL;
    if (file && file->place.size > MAX_LABEL_FILE)
        record_fault(record, NULL, FAULT_TOO_LARGE, "the file has more than the limit of 64 MiB");
    else if (is_loadable(record, file) &&
             !table_load_file(record->table, record->index, &file->place, file->name, &cell, err))
        return false;
    if (cell.bytes)
        list->text = span_of(cell.bytes, cell.size);
    return (!cell.bytes && !reader->base.stream) ||
           annotation_format_of(reader->base.format)
               ->read_objects(record, reader->base.stream ? &reader->base.stream->source : NULL,
                              err);
}

static bool load_picture(const struct annotated_record *record, const struct entry *entry,
                         enum role role, struct error *err)
{
    struct table *table = record->table;
    const size_t field = schema_find_role(&table->schema, role);
    if (field == NO_FIELD || !is_loadable(record, entry) ||
        (in_prescan(table->dataset) &&
         !prescan_needs_field(table->dataset, field_at(&table->schema, field))))
        return true;
    return table_load_image(table, record->index, &entry->place, entry->name,
                            &table_column(table, field)->cells[record->index], err);
}

static bool fetch_record(const struct set_reader *reader, struct table *table, size_t index,
                         struct error *err)
{
    const struct annotated_record record = annotated_record_of(table, index);
    const struct annotated_image *image = record.image;
    const size_t id = schema_find_role(&table->schema, ROLE_ID);
    const size_t boxes = schema_find_role(&table->schema, ROLE_BOXES);
    const char *name = table->members[index] =
        member_name(record.set->catalog, image->name, &table->arena);
    if (id != NO_FIELD && name)
        table_column(table, id)->cells[index] =
            (struct cell){.bytes = (const uint8_t *)name, .size = strlen(name)};
    if (image->message)
        table_fault(table, index, image->fault, "%s", image->message);
    if (record.list)
        *record.list = (struct object_list){
            .is_present = true,
            .can_be_dropped = true,
            .least_image_side =
                annotation_format_of(converts_formats(table->dataset) ? table->dataset->target
                                                                      : table->format)
                    ->least_image_side,
            .are_named = table->dataset->classes_are_named_by_option,
            .traits = record.set->has_masks ? HAS_MASKS_BESIDE : 0};
    const bool needs_objects =
        record.list && (!in_prescan(table->dataset) ||
                        prescan_needs_field(table->dataset, field_at(&table->schema, boxes)));
    return (!needs_objects || load_objects(reader, &record, err)) &&
           load_picture(&record, image->image, ROLE_DATA, err) &&
           load_picture(&record, image->mask, ROLE_MASK, err);
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct set_reader *reader = (struct set_reader *)base;
    struct table *table = table_of(batch);
    table_set_count(table, batch->count);
    table->members =
        (const char **)arena_zeros(&table->arena, batch->count * sizeof *table->members);
    if (reader->set->has_objects)
        table->objects = arena_zeros(&table->arena, batch->count * sizeof *table->objects);
    for (size_t i = 0; i < field_count(&table->schema); i++)
        table_make_cells(table, i);
    bool going = true;
    for (size_t i = 0; going && i < batch->count && !table->arena.failed; i++)
        going = fetch_record(reader, table, i, err);
    return going && (!table->arena.failed || fail_memory(err));
}

static void close_reader(struct reader *base)
{
    schema_free(&((struct set_reader *)base)->schema);
    free(base);
}

static json_t *texts_to_json(const char *const *texts, size_t count, struct schema *schema)
{
    json_t *array = texts ? json_array() : NULL;
    for (size_t i = 0; array && i < count; i++)
        json_push(&array, json_from_bytes(texts[i]));
    schema->fields.failed |= texts && !array;
    return array;
}

static struct field *add_field(struct schema *schema, const char *name, enum form form,
                               enum role role)
{
    struct field *field = schema_add(schema, name, form, DTYPE_U8);
    if (field)
        field->role = role;
    return field;
}

static void add_fields(struct schema *schema, const struct annotated_set *set,
                       const struct dataset *dataset)
{
    const struct array_options *options = dataset->options;
    struct field *image =
        set->has_images ? add_field(schema, "image", FORM_IMAGE, ROLE_DATA) : NULL;
    if (image)
        image->is_optional = dataset->purpose != PURPOSE_SHARDS;
    struct field *mask = set->has_masks ? add_field(schema, "mask", FORM_IMAGE, ROLE_MASK) : NULL;
    if (mask) {
        mask->is_optional = mask->is_never_written = set->has_objects;
        mask->ignored = (struct ignored_labels){1, {VOC_VOID}};
    }
    if (options->id && strcmp(options->id, "path") == 0)
        add_field(schema, "path", FORM_TEXT, ROLE_ID);
    if (set->has_objects)
        schema_add_object_fields(schema);
    const size_t labels = schema_find_role(schema, ROLE_BOX_LABELS);
    if (labels != NO_FIELD)
        field_at(schema, labels)->classes = set->classes.count;
    if (labels != NO_FIELD && !options->class_names) {
        schema->class_names = texts_to_json(set->classes.names, set->classes.count, schema);
        schema->class_ids = texts_to_json(set->classes.ids, set->classes.count, schema);
    }
}

bool open_annotated_set(const struct opening *opening, struct reader **opened,
                        struct damage *damage, struct error *err)
{
    (void)damage;
    const struct annotated_set *set = (const struct annotated_set *)opening->bundle;
    if (!set)
        return fail(err, "it is no %s annotation", opening->format->name);
    struct set_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct set_reader){
        .base = {.format = opening->format, .claim = claim, .fetch = fetch, .close = close_reader},
        .dataset = opening->dataset,
        .set = set};
    add_fields(&reader->schema, set, opening->dataset);
    notices_copy(&reader->base.notices, set->notices);
    reader->base.stream =
        set->source.size ? stream_open(&set->source, opening->dataset->cancelled) : NULL;
    const bool is_open =
        (reader->base.stream || !set->source.size || fail_errno(err, "cannot open")) &&
        (!reader->schema.fields.failed || fail_memory(err));
    if (!is_open) {
        reader_close(&reader->base);
        return false;
    }
    schema_finish(&reader->schema, opening->dataset->options);
    reader->base.prescan_is_brief = !prescan_needs_records(opening->dataset, &reader->schema);
    *opened = &reader->base;
    return true;
}
