/* Reads the images of a folder that search.c has described, or a single image file. */
#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/arrays/npy/sample_item.h"
#include "formats/codecs/image.h"
#include "formats/io/unsupported_type.h"

#define READ_STEP MIB

enum {
    MEMORY_PER_FILE_BYTE = 3, /* A photograph in PNG has about half the size of its pixels. */
};

struct image_folder_reader {
    struct reader base;
    const struct dataset *dataset;
    struct schema schema;
    struct split_name split;
    const struct image_folder *image_folder;
    size_t next;

    /* These are set for a single image file. */
    struct stream *stream;
    const char *name;
};

static enum probe_score probe(const struct probe_data *probe_data)
{
    if (!probe_data->expects_data)
        return PROBE_NONE;
    if (image_name_class(probe_data->name))
        return PROBE_SURE;
    return image_kind_of(probe_data->head, probe_data->size) &&
                   !other_unsupported_type(probe_data->head, probe_data->size)
               ? PROBE_WEAK
               : PROBE_NONE;
}

bool wait_for_files(struct table *table, uint64_t size)
{
    const bool going = memory_hold_add(table->hold, MEMORY_PER_FILE_BYTE * size);
    table->hold->in_use = size;
    return going;
}

static bool claim_single_file(const struct image_folder_reader *reader, struct table *table,
                              struct batch *batch, struct error *err)
{
    struct stream *stream = reader->stream;
    struct buffer *stored = &table->stored;
    if (!wait_for_files(table, stream->source.size))
        return fail_memory(err);
    for (size_t count = READ_STEP; count == READ_STEP && stored->size <= MAX_RECORD;
         stored->size += count) {
        uint8_t *room = buffer_reserve(stored, READ_STEP);
        if (!room)
            return fail_memory(err);
        count = stream_read(stream, room, READ_STEP);
    }
    if (!stream_is_usable(stream, err))
        return false;
    struct cell *cell = table_set_count(table, 1) ? table_make_cells(table, IMAGE_FIELD) : NULL;
    if (!cell)
        return fail_memory(err);
    struct damage damage;
    if (stream_take_damage(stream, &damage))
        table_rule_fault(table, 0, damage.rule, "%s", damage.message);
    else if (stored->size > MAX_RECORD)
        table_fault(table, 0, FAULT_TOO_LARGE, "the file has more than the limit of 1 GiB");
    *cell = (struct cell){.bytes = stored->data, .size = stored->size, .name = reader->name};
    batch->count = 1;
    batch->stored_bytes = source_stored_position(&stream->source);
    batch->last = true;
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct image_folder_reader *reader = (struct image_folder_reader *)base;
    const struct image_folder *image_folder = reader->image_folder;
    struct table *table =
        table_begin(batch, base->format, reader->dataset, &reader->schema, reader->split.text);
    if (!table)
        return fail_memory(err);
    batch->offset = NO_OFFSET;
    if (!image_folder)
        return claim_single_file(reader, table, batch, err);
    table->priv = (void *)image_folder;
    const struct image_file *image_files = image_folder->image_files + reader->next;
    const size_t max_count = min_u64(min_u64(MAX_TABLE_IMAGES, table_capacity(reader->dataset, 1)),
                                     image_folder->image_count - reader->next);
    uint64_t mask_bytes = 0;
    for (; batch->count < max_count && batch->stored_bytes < TABLE_BYTES; batch->count++) {
        const struct image_file *file = &image_files[batch->count];
        batch->stored_bytes += file->image->place.size;
        mask_bytes += file->mask ? file->mask->place.size : 0;
    }
    batch->first_record = table->first_record = reader->next;
    reader->next += batch->count;
    batch->last = reader->next == image_folder->image_count;
    return in_prescan(reader->dataset) || wait_for_files(table, batch->stored_bytes + mask_bytes) ||
           fail_memory(err);
}

/* Replaces the bytes of an .npy file in a cell with its numbers. */
static void decode_array(struct table *table, size_t index, const struct field *field,
                         struct cell *cell)
{
    struct sample sample = {table->dataset, &table->arena, .table = table, .index = index};
    const char *name = cell->name;
    struct item item = {.name = name, .cell = *cell};
    decode_npy(&sample, &item);
    *cell = item.cell;
    if (!cell->bytes || (!item.is_unchecked && item.dtype == field->dtype))
        return;
    table_fault(table, index, FAULT_WRONG_TYPE, "%.200s holds %s, and most files hold %s", name,
                item.is_unchecked ? "no plain numbers" : dtype_name(item.dtype),
                dtype_name(field->dtype));
    *cell = (struct cell){0};
}

static bool load_entry(struct table *table, size_t index, const struct entry *entry, size_t field,
                       struct error *err)
{
    struct cell *cell = &table_column(table, field)->cells[index];
    if (entry->damage) {
        table_rule_fault(table, index, entry->damage->rule, "%s%s%s",
                         field == IMAGE_FIELD ? "" : entry->name, field == IMAGE_FIELD ? "" : ": ",
                         entry->damage->message);
        return true;
    }
    const bool is_needed = !in_prescan(table->dataset) ||
                           prescan_needs_field(table->dataset, field_at(&table->schema, field));
    if (!is_needed)
        return true;
    if (field_at(&table->schema, field)->form == FORM_IMAGE)
        return table_load_image(table, index, &entry->place, entry->name, cell, err);
    const bool is_loaded = table_load_file(table, index, &entry->place, entry->name, cell, err);
    if (is_loaded && cell->bytes)
        decode_array(table, index, field_at(&table->schema, field), cell);
    return is_loaded;
}

const char *member_name(const struct catalog *catalog, const char *name, struct arena *arena)
{
    char *joined = catalog->member ? path_join(catalog->member, name) : NULL;
    name = joined ? arena_copy(arena, joined, strlen(joined)) : name;
    free(joined);
    return name;
}

static bool fetch_image_file(struct table *table, size_t index, struct error *err)
{
    const struct image_folder *image_folder = table->priv;
    const struct image_file *image_file = &image_folder->image_files[table->first_record + index];
    table->members[index] =
        member_name(image_folder->catalog, image_file->image->name, &table->arena);
    const size_t id = schema_find_role(&table->schema, ROLE_ID);
    if (id != NO_FIELD && table->members[index])
        table_column(table, id)->cells[index] = (struct cell){
            .bytes = (const uint8_t *)table->members[index], .size = strlen(table->members[index])};
    if (image_file->class_name)
        table_column(table, ANSWER_FIELD)->cells[index] =
            (struct cell){.bytes = (const uint8_t *)image_file->class_name,
                          .size = strlen(image_file->class_name)};
    if (image_file->is_litter) {
        table_fault(table, index, FAULT_LITTER,
                    text_starts_with(path_last_part(image_file->image->name), "._")
                        ? "this is macOS's note on another file, not an image"
                        : "this lies in a hidden folder, which loaders read too");
        return true;
    }
    if (image_folder->has_masks && !image_file->mask)
        table_fault(table, index, FAULT_MISSING_PART, "the image has no mask");
    return load_entry(table, index, image_file->image, IMAGE_FIELD, err) &&
           (!image_file->mask || load_entry(table, index, image_file->mask, ANSWER_FIELD, err));
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    struct table *table = table_of(batch);
    if (!((struct image_folder_reader *)base)->image_folder)
        return true;
    table_set_count(table, batch->count);
    table->members =
        (const char **)arena_zeros(&table->arena, batch->count * sizeof *table->members);
    for (size_t i = 0; i < field_count(&table->schema); i++)
        table_make_cells(table, i);
    bool going = !table->arena.failed || fail_memory(err);
    for (size_t i = 0; going && i < batch->count; i++)
        going = fetch_image_file(table, i, err);
    return going;
}

static void report_finding(struct buffer *notices, const char *name, enum rule rule)
{
    if (rule == RULE_HIDDEN_CLASS)
        add_notice(notices, SCOPE_WHOLE, rule, name, "torchvision takes \"%s\" for a class",
                   path_last_part(name));
    else if (rule == RULE_EMPTY_CLASS)
        add_notice(notices, SCOPE_WHOLE, rule, name, "the class \"%s\" has no images here",
                   path_last_part(name));
    else if (rule == RULE_EMPTY_FOLDER)
        add_notice(notices, SCOPE_WHOLE, rule, name,
                   "the class \"%s\" has no images here, so torchvision refuses the tree",
                   path_last_part(name));
    else if (rule == RULE_LINK_CYCLE)
        add_notice(notices, SCOPE_WHOLE, rule, name,
                   "this link leads back to a folder that holds it");
    else if (rule == RULE_REPEATED_NAME)
        add_notice(
            notices, SCOPE_WHOLE, rule, name,
            "this folder is another one under a second name, so loaders read its images twice");
    else if (rule == RULE_MISSING_PART)
        add_notice(notices, SCOPE_STRAY, rule, name, "this mask has no image");
    else
        add_notice(notices, SCOPE_STRAY, rule, name,
                   "torchvision skips files with this extension, so it is no record");
}

/* Reports the classes that other splits have and this one lacks. Both lists are sorted. */
static void compare_classes(struct image_folder_reader *reader)
{
    const struct image_folder *image_folder = reader->image_folder;
    const struct buffer *all = image_folder->all_classes;
    struct buffer missing = {0};
    size_t count = 0;
    for (size_t i = 0, own = 0; i < strings_count(all); i++) {
        if (own < image_folder->class_count &&
            strcmp(image_folder->classes[own], strings_get(all, i)) == 0)
            own++;
        else
            list_class(&missing, &count, strings_get(all, i));
    }
    if (count > 0)
        add_whole_finding(&reader->base.notices, RULE_CLASS_MISMATCH,
                          "%s lacks %s class%s that others have: %s",
                          image_folder->base.split ? image_folder->base.split : "this folder",
                          grouped(count).text, count == 1 ? "" : "es", buffer_text(&missing));
    buffer_free(&missing);
}

static void report_image_folder(struct image_folder_reader *reader)
{
    const struct image_folder *image_folder = reader->image_folder;
    struct arena names = {0};
    for (size_t i = 0; i < image_folder->finding_count; i++) {
        /* An empty folder matters only to `check`: shards have no folders, and
         * check_copied_image_folder() checks what `clean` has written. */
        const enum rule rule = image_folder->findings[i].rule;
        const bool is_harmless =
            rule == RULE_EMPTY_FOLDER && reader->dataset->purpose != PURPOSE_CHECK;
        report_finding(&reader->base.notices,
                       member_name(image_folder->catalog, image_folder->findings[i].name, &names),
                       is_harmless ? RULE_EMPTY_CLASS : rule);
    }
    arena_free(&names);
    if (image_folder->has_pairs && reader->dataset->purpose == PURPOSE_COPY)
        add_notice(
            &reader->base.notices, SCOPE_IF_ALTERED, RULE_COUNT, NULL,
            "its two folders hold pairs of images, and dropping one image would misalign them; "
            "`check` names the bad images, and --exclude NAME leaves out both of a pair");
    if (image_folder->class_count > 0 && image_folder->all_classes)
        compare_classes(reader);
}

static void close_reader(struct reader *base)
{
    struct image_folder_reader *reader = (struct image_folder_reader *)base;
    schema_free(&reader->schema);
    stream_close(reader->stream);
    free(reader);
}

/* `kind` is NULL unless the field's values are files. Returns NULL without memory. */
static struct field *add_field(struct schema *schema, const char *name, enum role role,
                               const struct array_kind *kind)
{
    const enum form form = !kind ? FORM_TEXT : kind->is_array ? FORM_LIST : FORM_IMAGE;
    struct field *field =
        schema_add(schema, name, form, form == FORM_LIST ? kind->dtype : DTYPE_U8);
    if (field)
        field->role = role;
    if (field && form == FORM_LIST && kind->has_shape) {
        field->has_shape = true;
        field->shape = kind->shape;
    }
    return field;
}

/* Arrays of fractions, such as depths or densities, hold no classes. Masks of 0.0 and 1.0 do. */
static enum role role_of_masks(const struct image_folder *image_folder,
                               const struct array_options *options)
{
    const struct array_kind *kind = &image_folder->mask_kind;
    const bool holds_classes =
        !dtype_is_float(kind->dtype) || options->classes || options->class_names;
    return !kind->is_array || (holds_classes && kind->shape.rank > 1) ? ROLE_MASK : ROLE_TARGET;
}

static void add_fields(struct schema *schema, const struct image_folder *image_folder,
                       const struct array_options *options)
{
    add_field(schema, image_folder->sample_kind.is_array ? "array" : "image", ROLE_DATA,
              &image_folder->sample_kind);
    if (image_folder->has_masks)
        add_field(schema, "mask", role_of_masks(image_folder, options), &image_folder->mask_kind);
    struct field *label =
        image_folder->has_labels ? add_field(schema, "label", ROLE_LABEL, NULL) : NULL;
    if (label)
        label->is_optional = image_folder->is_imagenet;
    if (image_folder->image_count > 0 && options->id && strcmp(options->id, "path") == 0)
        add_field(schema, "path", ROLE_ID, NULL);
}

static bool open_images(const struct opening *opening, struct reader **opened,
                        struct damage *damage, struct error *err)
{
    (void)damage;
    const struct image_folder *image_folder = (const struct image_folder *)opening->bundle;
    struct image_folder_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_memory(err);
    *reader = (struct image_folder_reader){
        .base = {.format = opening->format, .claim = claim, .fetch = fetch, .close = close_reader},
        .dataset = opening->dataset,
        .split = split_named(image_folder ? image_folder->base.split : NULL),
        .image_folder = image_folder,
        .name = opening->name};
    add_fields(&reader->schema, image_folder ? image_folder : &(struct image_folder){0},
               opening->dataset->options);
    if (reader->schema.fields.failed) {
        close_reader(&reader->base);
        return fail_memory(err);
    }
    schema_finish(&reader->schema, opening->dataset->options);
    reader->base.prescan_is_brief = !prescan_needs_records(opening->dataset, &reader->schema);
    reader->stream = opening->stream;
    if (image_folder)
        report_image_folder(reader);
    *opened = &reader->base;
    return true;
}

static enum probe_score probe_name(const char *name)
{
    return image_name_class(name) ? PROBE_WEAK : PROBE_NONE;
}

const struct format images_format = {
    .name = "images",
    .summary = "a folder of JPEG, PNG, WebP, TIFF, GIF, BMP, PNM or .npy files, one a record",
    .extensions = (const char *const[]){NULL},
    .family = &array_family,
    .traits = {.lacks_own_bytes = true},
    .probe = probe,
    .layout = {.probe_name = probe_name,
               .gather = gather_image_folders,
               .check_copy = check_copied_image_folder},
    .open = open_images,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_image_folder_writer},
    .priv = &(const struct array_format){.format_group = "images",
                                         .may_be_sorted = true,
                                         .pack = pack_files},
};
