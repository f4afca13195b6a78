#include "formats/arrays/hub/named_files.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/csv/columns.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/common/lines.h"
#include "formats/io/file_types.h"
#include "formats/io/name_words.h"

struct named_file {
    size_t index;
    struct kept_file file;
};

void named_files_begin(struct named_files *files, const struct opening *opening)
{
    struct base_folder bases[MAX_BASE_FOLDERS];
    if (opening->listed)
        base_folder_of_listed(opening->listed, &files->locator.base_folder);
    else
        files->locator.base_folder = bases[list_base_folders(opening, bases) - 1];
    files->collected = opening->file_names;
    files->is_list_of_files = opening->listed || opening->file_names ||
                              opening->dataset->options->root ||
                              span_is(path_stem(opening->name), "metadata");
}

static void load(struct named_files *files, struct sample *sample, const char *path,
                 struct cell *cell)
{
    const struct listed_files *listed = files->locator.base_folder.listed;
    const struct entry *entry = listed ? find_listed_file(listed, path) : NULL;
    struct table *table = sample->table;
    struct error unused; /* The job's count of shortages reports the cause. */
    table->arena.failed |=
        !locator_load(&files->locator, table, sample->index, path, cell, &unused);
    if (entry)
        buffer_append(
            &table->named_files,
            &(struct named_file){sample->index, {listed->catalog, entry, "", false, NULL}},
            sizeof(struct named_file));
    table->arena.failed |= table->named_files.failed;
}

void load_named_image(struct named_files *files, struct sample *sample, struct item *item,
                      struct span path)
{
    /* A file that cannot be read has its own fault. It is neither a null nor a bad image. */
    static const struct image no_image;
    const struct cell not_loaded = {.bytes = (const uint8_t *)"", .header = &no_image};
    const char *text = arena_copy(sample->arena, path.at, span_size(path));
    item->form = FORM_IMAGE;
    item->cell = not_loaded;
    if (!text || !sample->table)
        return;
    if (files->collected)
        strings_add(files->collected, text);
    else if (strstr(text, "://"))
        sample_report(sample, RULE_UNREAD_DATA, "\"%s\" is the URL %.200s, which is never fetched",
                      item_name(item).text, text);
    else
        load(files, sample, text, &item->cell);
    item->cell = item->cell.bytes ? item->cell : not_loaded;
    if (!sample->key)
        sample->key = text;
}

static bool names_image(const struct item *item, const char *name)
{
    char end[16] = "";
    const size_t size = min_u64(item->cell.size, sizeof end - 1);
    memcpy(end, item->cell.bytes + item->cell.size - size, size);
    if (text_ends_with(name, "file_name") || text_ends_with(name, "file_names"))
        return !file_type_of_name(end) || image_name_class(end);
    return image_name_class(end) &&
           (is_path_name(name) || name_suggests_mask(name) || text_ends_with(name, "_path") ||
            text_ends_with(name, "_image") || text_ends_with(name, "_file") ||
            name_suggests_data(name) || label_hint(name) == CLEAR_LABEL);
}

/* A list keeps its names as its value. */
static void check_listed_images(struct named_files *files, struct sample *sample,
                                const struct item *list)
{
    for (struct span rest = span_of(list->cell.bytes, list->cell.size); span_size(rest) > 0;) {
        struct item item = *list;
        load_named_image(files, sample, &item, take_until(&rest, LIST_SEPARATOR));
        if (item.cell.name && !item.cell.header)
            sample_check_image(sample, &item.cell, item.cell.name);
    }
}

void load_named_images(struct named_files *files, struct sample *sample)
{
    for (size_t i = 0; i < item_count(sample); i++) {
        if (item_at(sample, i)->form == FORM_IMAGE || item_at(sample, i)->may_be_image)
            return;
    }
    for (size_t i = 0; i < item_count(sample); i++) {
        struct item *item = item_at(sample, i);
        const bool may_be_path = item->form == FORM_TEXT && item->cell.size > 0 &&
                                 (item->may_vary || item->cell.size < PATH_MAX) &&
                                 memchr(item->cell.bytes, '.', item->cell.size);
        if (!may_be_path || !names_image(item, item_name(item).text))
            continue;
        if (!files->is_list_of_files) {
            item->clues |= CLUE_UNOPENED_FILE;
        } else if (item->may_vary) {
            check_listed_images(files, sample, item);
        } else {
            const struct item_name name = item_name(item);
            item->hint = strcasestr(name.text, "mask")      ? "mask"
                         : item_is_named(item, "file_name") ? "image"
                                                            : NULL;
            load_named_image(files, sample, item, span_of(item->cell.bytes, item->cell.size));
        }
    }
}

void pack_named_files(const struct table *table, const struct selection *selection,
                      struct buffer *out)
{
    const size_t start = out->size;
    buffer_extend(out, sizeof(uint64_t));
    for (size_t i = 0; i < BUFFER_COUNT(&table->named_files, struct named_file); i++) {
        const struct named_file *named = &BUFFER_ITEMS(&table->named_files, struct named_file)[i];
        if (named->index >= selection->first && named->index < selection->end &&
            selection_keeps(selection, named->index))
            buffer_append(out, &named->file, sizeof named->file);
    }
    if (!out->failed)
        store_le64(out->data + start, out->size - start);
}

struct buffer take_named_files(struct sink *sink, const struct buffer *packed)
{
    const size_t size = load_le64(packed->data);
    if (sink->is_folder)
        buffer_append(&sink->kept_files, packed->data + sizeof(uint64_t), size - sizeof(uint64_t));
    return (struct buffer){.data = packed->data + size, .size = packed->size - size};
}
