/* Converts to Pascal VOC: Annotations, JPEGImages and ImageSets/Main/SPLIT.txt. */
#include <math.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/annotations/set_writer.h"
#include "formats/arrays/annotations/voc.h"

/* XML has no way to spell most control characters, so they become spaces. */
static void print_element(struct buffer *out, const char *name, const char *text)
{
    struct buffer valid = {0};
    print_as_utf8(&valid, text);
    buffer_printf(out, "<%s>", name);
    for (const char *at = buffer_text(&valid); *at; at++) {
        const char *entity = *at == '&'           ? "&amp;"
                             : *at == '<'         ? "&lt;"
                             : *at == '>'         ? "&gt;"
                             : (uint8_t)*at < ' ' ? " "
                                                  : NULL;
        buffer_append(out, entity ? entity : at, entity ? strlen(entity) : 1);
    }
    buffer_printf(out, "</%s>\n", name);
    out->failed |= valid.failed;
    buffer_free(&valid);
}

/* Loaders parse whole numbers, and take a box whose ends are equal for one of no size. */
static void print_box(struct buffer *out, const struct object_list *list, const double *box)
{
    double ends[BOX_SIDES];
    for (size_t axis = 0; axis < 2; axis++) {
        const double size = fmax(axis ? list->height : list->width, 2);
        ends[axis] = fmin(fmax(round(box[axis]) + 1, 1), size - 1);
        ends[BOX_RIGHT + axis] = fmin(fmax(round(box[BOX_RIGHT + axis]), ends[axis] + 1), size);
    }
    buffer_printf(
        out,
        "    "
        "<bndbox><xmin>%.0f</xmin><ymin>%.0f</ymin><xmax>%.0f</xmax><ymax>%.0f</ymax></bndbox>\n",
        ends[BOX_LEFT], ends[BOX_TOP], ends[BOX_RIGHT], ends[BOX_BOTTOM]);
}

static void print_objects(const struct annotated_record *record, struct buffer *out)
{
    const struct object_list *list = record->list;
    struct buffer name = {0};
    buffer_printf(out, "  <size><width>%.0f</width><height>%.0f</height><depth>3</depth></size>\n",
                  list->width, list->height);
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        if (!object_is_kept(object) || object->label < 0)
            continue;
        name.size = 0;
        print_class_name(&name, record->table->dataset, record->set, (size_t)object->label);
        buffer_print(out, "  <object>\n    ");
        print_element(out, "name", buffer_text(&name));
        buffer_printf(
            out, "    <pose>Unspecified</pose><truncated>0</truncated><difficult>%d</difficult>\n",
            object->flags != 0);
        print_box(out, list, object->box);
        buffer_print(out, "  </object>\n");
    }
    out->failed |= name.failed;
    buffer_free(&name);
}

static bool add(struct set_writer *writer, const struct written_image *image, struct error *err)
{
    struct buffer *text = &writer->text, *ids = &writer->kept_images;
    set_path(writer, "%.*s", (int)span_size(image->stem), image->stem.at);
    if (strpbrk(buffer_text(&writer->path), "\r\n"))
        return fail(err, "%s: the name has a line end, so no list can hold it", image->image->name);
    make_path_unique(writer);
    const size_t start = ids->size;
    buffer_print(ids, buffer_text(&writer->path));
    const char *id = buffer_text(ids) + (ids->failed ? 0 : start);
    set_path(writer, "JPEGImages/%s%s", id, image->extension);
    text->size = 0;
    buffer_print(text, "<annotation>\n  ");
    print_element(text, "filename", path_last_part(buffer_text(&writer->path)));
    buffer_append(text, image->text.at, span_size(image->text));
    buffer_print(text, "</annotation>\n");
    if (image->image->image && !write_at_path(writer, image->bytes, err))
        return false;
    set_path(writer, "Annotations/%s.xml", id);
    buffer_print(ids, "\n");
    return !(image->width > 0) || write_at_path(writer, span_of(text->data, text->size), err);
}

static bool finish(struct set_writer *writer, struct error *err)
{
    const struct buffer *ids = &writer->kept_images;
    set_path(writer, "ImageSets/Main/%s", split_folder(writer->set));
    make_path_unique(writer);
    buffer_print(&writer->path, ".txt");
    return (!ids->failed || fail_memory(err)) &&
           (ids->size == 0 || write_at_path(writer, span_of(ids->data, ids->size), err));
}

const struct set_writing voc_converting = {print_objects, add, finish};
