/* Copies the good images, and their masks, into a new tree. */
#include <stdlib.h>

#include "base/text.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/arrays/table.h"
#include "formats/writer.h"

struct tree_writer {
    struct writer base;
    struct outlet *outlet;
    bool has_folders;
    struct buffer path;
    struct buffer filled_classes; /* Strings: the classes that have got an image. */
};

/* The file's bytes follow. */
struct parcel {
    const struct tree *tree;
    const char *class_name; /* Or NULL. */
    const char *folder, *name;
    size_t size;
};

static void pack_file(const struct table *table, size_t index, size_t field,
                      const struct entry *entry, struct buffer *out)
{
    const struct tree_batch *batch = table->detail;
    const struct tree *tree = batch->tree;
    const struct cell *cell = &table_column(table, field)->cells[index];
    const char *folder = !tree || !tree->has_masks_apart ? ""
                         : field == IMAGE_FIELD          ? "images"
                                                         : "masks";
    if (!cell->bytes)
        return;
    const struct parcel parcel = {tree, batch->leaves ? batch->leaves[index].class_name : NULL,
                                  folder, entry ? entry->name : "", cell->size};
    buffer_append(out, &parcel, sizeof parcel);
    buffer_append(out, cell->bytes, cell->size);
}

void pack_files(const struct table *table, const struct selection *selection, struct buffer *out)
{
    const struct leaf *leaves = ((const struct tree_batch *)table->detail)->leaves;
    for (size_t i = 0; i < table->count; i++) {
        if (!selection_keeps(selection, i))
            continue;
        pack_file(table, i, IMAGE_FIELD, leaves ? leaves[i].image : NULL, out);
        if (leaves && leaves[i].mask)
            pack_file(table, i, ANSWER_FIELD, leaves[i].mask, out);
    }
}

static bool join(struct tree_writer *writer, const char *first, const char *second,
                 const char *third, struct error *err)
{
    const char *const parts[] = {first, second, third};
    writer->path.size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_printf(&writer->path, "%s%s", writer->path.size && *parts[i] ? "/" : "", parts[i]);
    return !writer->path.failed || fail_memory(err);
}

/* Every split gets every class's folder, so that no class is renumbered. */
static size_t folder_count(const struct tree *tree)
{
    return tree->class_count > 0 && tree->all_classes ? strings_count(tree->all_classes)
                                                      : tree->class_count;
}

static const char *folder_name(const struct tree *tree, size_t index)
{
    return tree->all_classes ? strings_get(tree->all_classes, index) : tree->classes[index];
}

static bool make_class_folders(struct tree_writer *writer, const struct tree *tree,
                               const char *root, struct error *err)
{
    bool going = true;
    for (size_t i = 0; going && i < folder_count(tree); i++)
        going = join(writer, root, tree->root, folder_name(tree, i), err) &&
                writer->outlet->make_folder(writer->outlet, buffer_text(&writer->path), err);
    writer->has_folders = true;
    return going;
}

/* The images arrive class by class, in the order of the names, so the list stays sorted. */
static bool note_class(struct tree_writer *writer, const char *name, struct error *err)
{
    struct buffer *filled = &writer->filled_classes;
    const size_t count = strings_count(filled);
    if (name && (count == 0 || strcmp(strings_get(filled, count - 1), name) != 0))
        strings_add(filled, name);
    return !filled->failed || fail_memory(err);
}

void judge_copied_tree(const struct bundle *bundle, const struct writer *writer, const char *side,
                       struct buffer *remarks)
{
    const struct tree *tree = (const struct tree *)bundle;
    struct buffer empty = {0};
    size_t count = 0;
    for (size_t i = 0; i < folder_count(tree); i++) {
        const char *name = folder_name(tree, i);
        if (!writer ||
            !strings_contain(&((const struct tree_writer *)writer)->filled_classes, name))
            list_class(&empty, &count, name);
    }
    const char *split = *side ? side : tree->base.split;
    if (count > 0)
        remark_whole(remarks, RULE_EMPTY_FOLDER,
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
    struct tree_writer *writer = (struct tree_writer *)base;
    struct outlet *outlet = writer->outlet;
    struct parcel parcel;
    for (size_t at = 0; at < packed->size; at += sizeof parcel + parcel.size) {
        memcpy(&parcel, packed->data + at, sizeof parcel);
        if (!((!parcel.tree || writer->has_folders ||
               make_class_folders(writer, parcel.tree, name, err)) &&
              note_class(writer, parcel.class_name, err) &&
              join(writer, name, parcel.folder, parcel.name, err) &&
              outlet->begin(outlet, buffer_text(&writer->path), true, err) &&
              outlet->write(outlet, packed->data + at + sizeof parcel, parcel.size, err)))
            return false;
    }
    return true;
}

static void close_writer(struct writer *base)
{
    buffer_free(&((struct tree_writer *)base)->path);
    strings_free(&((struct tree_writer *)base)->filled_classes);
    free(base);
}

struct writer *open_tree_writer(struct outlet *outlet)
{
    struct tree_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct tree_writer){{add, NULL, close_writer}, .outlet = outlet};
    return writer ? &writer->base : NULL;
}
