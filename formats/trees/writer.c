/* Copies the good images, and their masks, into a new tree. */
#include <stdlib.h>

#include "formats/arrays/table.h"
#include "formats/trees/tree.h"
#include "formats/writer.h"

struct tree_writer {
    struct writer base;
    struct outlet *outlet;
    bool has_folders;
    struct buffer path;
};

/* The file's bytes follow. */
struct parcel {
    const struct tree *tree;
    const char *folder, *name;
    size_t size;
};

static void pack_file(const struct table *table, size_t index, size_t field,
                      const struct entry *entry, struct buffer *out)
{
    const struct tree *tree = ((const struct tree_batch *)table->detail)->tree;
    const struct cell *cell = &table_column(table, field)->cells[index];
    const char *folder = !tree || !tree->has_masks_apart ? ""
                         : field == IMAGE_FIELD          ? "images"
                                                         : "masks";
    if (!cell->bytes)
        return;
    buffer_append(out, &(struct parcel){tree, folder, entry ? entry->name : "", cell->size},
                  sizeof(struct parcel));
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

/* Every split gets every class's folder, even an empty one, so that no class is renumbered. */
static bool make_class_folders(struct tree_writer *writer, const struct tree *tree,
                               const char *root, struct error *err)
{
    bool going = true;
    const struct buffer *all = tree->all_classes;
    for (size_t i = 0;
         going && tree->class_count > 0 && i < (all ? strings_count(all) : tree->class_count); i++)
        going = join(writer, root, tree->root, all ? strings_get(all, i) : tree->classes[i], err) &&
                writer->outlet->make_folder(writer->outlet, buffer_text(&writer->path), err);
    writer->has_folders = true;
    return going;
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
    free(base);
}

struct writer *open_tree_writer(struct outlet *outlet)
{
    struct tree_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct tree_writer){{add, NULL, close_writer}, outlet, false, {0}};
    return writer ? &writer->base : NULL;
}
