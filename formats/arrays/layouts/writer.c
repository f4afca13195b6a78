/* Copies the good images, and their masks, into a new image folder. */
#include <stdlib.h>

#include "base/text.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/arrays/table.h"
#include "formats/writer.h"

struct image_folder_writer {
    struct writer base;
    struct sink *sink;
    bool has_folders;
    struct buffer path;
    struct buffer filled_classes; /* The names of the classes that have received an image. */
};

/* pack_files() puts this before the bytes of each file, and the writer reads it back. */
struct packed_file {
    const struct image_folder *image_folder;
    const char *class_name;    /* Or NULL. */
    const struct entry *entry; /* NULL for a single image file. */
    const char *folder;
    bool is_array; /* Its cell holds only the numbers, so the file is copied later. */
    size_t size;
};

/* `image_file` is NULL for a single image file. */
static void pack_file(const struct table *table, size_t index, size_t field,
                      const struct image_file *image_file, struct buffer *out)
{
    const struct image_folder *image_folder = table->priv;
    const struct cell *cell = &table_column(table, field)->cells[index];
    const char *folder = !image_folder || !image_folder->has_masks_apart ? ""
                         : field == IMAGE_FIELD                          ? "images"
                                                                         : "masks";
    struct packed_file file = {.image_folder = image_folder,
                               .folder = folder,
                               .is_array = field_at(&table->schema, field)->form != FORM_IMAGE};
    file.size = file.is_array ? 0 : cell->size;
    if (image_file) {
        file.class_name = image_file->class_name;
        file.entry = field == IMAGE_FIELD ? image_file->image : image_file->mask;
    }
    if (!cell->bytes && !file.is_array)
        return;
    buffer_append(out, &file, sizeof file);
    buffer_append(out, cell->bytes, file.size);
}

void pack_files(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct image_folder *image_folder = table->priv;
    for (size_t i = 0; i < table->count; i++) {
        if (!selection_keeps(selection, i))
            continue;
        const struct image_file *image_file =
            image_folder ? &image_folder->image_files[table->first_record + i] : NULL;
        pack_file(table, i, IMAGE_FIELD, image_file, out);
        if (image_file && image_file->mask)
            pack_file(table, i, ANSWER_FIELD, image_file, out);
    }
}

static bool set_path(struct image_folder_writer *writer, const char *first, const char *second,
                     const char *third, struct error *err)
{
    const char *const parts[] = {first, second, third};
    writer->path.size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_printf(&writer->path, "%s%s", writer->path.size && *parts[i] ? "/" : "", parts[i]);
    return !writer->path.failed || fail_memory(err);
}

/* Every split gets every class's folder, so that no class is renumbered. */
static size_t class_folder_count(const struct image_folder *image_folder)
{
    return image_folder->class_count > 0 && image_folder->all_classes
               ? strings_count(image_folder->all_classes)
               : image_folder->class_count;
}

static const char *class_folder_name(const struct image_folder *image_folder, size_t index)
{
    return image_folder->all_classes ? strings_get(image_folder->all_classes, index)
                                     : image_folder->classes[index];
}

static bool make_class_folders(struct image_folder_writer *writer,
                               const struct image_folder *image_folder, const char *root,
                               struct error *err)
{
    bool going = true;
    for (size_t i = 0; going && i < class_folder_count(image_folder); i++)
        going =
            set_path(writer, root, image_folder->root, class_folder_name(image_folder, i), err) &&
            writer->sink->make_folder(writer->sink, buffer_text(&writer->path), err);
    writer->has_folders = true;
    return going;
}

/* The images arrive class by class, in the order of the names, so the list stays sorted. */
static bool note_class(struct image_folder_writer *writer, const char *name, struct error *err)
{
    struct buffer *filled = &writer->filled_classes;
    const size_t count = strings_count(filled);
    if (name && (count == 0 || strcmp(strings_get(filled, count - 1), name) != 0))
        strings_add(filled, name);
    return !filled->failed || fail_memory(err);
}

void check_copied_image_folder(const struct bundle *bundle, const struct writer *writer,
                               const char *side, struct buffer *notices)
{
    const struct image_folder *image_folder = (const struct image_folder *)bundle;
    struct buffer empty = {0};
    size_t count = 0;
    for (size_t i = 0; i < class_folder_count(image_folder); i++) {
        const char *name = class_folder_name(image_folder, i);
        if (!writer ||
            !strings_contain(&((const struct image_folder_writer *)writer)->filled_classes, name))
            list_class(&empty, &count, name);
    }
    const char *split = *side ? side : image_folder->base.split;
    if (count > 0)
        add_whole_finding(
            notices, RULE_EMPTY_FOLDER,
            "%s class%s would have no image in %s, and torchvision refuses an empty class "
            "folder: %s. Add images, leave a class out with --exclude NAME, or write "
            "shards with `shardvet convert`; to load with allow_empty=True, pass --warn "
            "empty-folder",
            grouped(count).text, count == 1 ? "" : "es", split ? split : "the output",
            buffer_text(&empty));
    buffer_free(&empty);
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader;
    struct image_folder_writer *writer = (struct image_folder_writer *)base;
    struct sink *sink = writer->sink;
    struct packed_file file;
    for (size_t at = 0; at < packed->size; at += sizeof file + file.size) {
        memcpy(&file, packed->data + at, sizeof file);
        if ((file.image_folder && !writer->has_folders &&
             !make_class_folders(writer, file.image_folder, name, err)) ||
            !note_class(writer, file.class_name, err))
            return false;
        if (file.image_folder && file.entry)
            buffer_append(&sink->kept_files,
                          &(struct kept_file){file.image_folder->catalog, file.entry, file.folder,
                                              !file.is_array, NULL},
                          sizeof(struct kept_file));
        if (!file.is_array &&
            !(set_path(writer, name, file.folder, file.entry ? file.entry->name : "", err) &&
              sink->begin(sink, buffer_text(&writer->path), true, err) &&
              sink->write(sink, packed->data + at + sizeof file, file.size, err)))
            return false;
    }
    return true;
}

static void close_writer(struct writer *base)
{
    buffer_free(&((struct image_folder_writer *)base)->path);
    strings_free(&((struct image_folder_writer *)base)->filled_classes);
    free(base);
}

struct writer *open_image_folder_writer(struct sink *sink)
{
    struct image_folder_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer =
            (struct image_folder_writer){.base = {.add = add, .close = close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
