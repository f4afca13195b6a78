/* Converts to YOLO: data.yaml, images/SPLIT and labels/SPLIT. All rows of a dataset must be of one
 * kind, so they are poses if any object has keypoints, and else polygons if any has one. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/arrays/annotations/set_writer.h"
#include "formats/arrays/annotations/yolo.h"

enum {
    DECIMALS = 6,
};

static void print_share(struct buffer *out, double share)
{
    buffer_print(out, " ");
    print_decimal(out, fmin(fmax(share, 0), 1), DECIMALS);
}

static void print_point(struct buffer *out, const struct object_list *list, const double *point)
{
    print_share(out, point[0] / list->width);
    print_share(out, point[1] / list->height);
}

static void print_box(struct buffer *out, const struct object_list *list, const double *box)
{
    const double left = fmax(box[BOX_LEFT], 0), right = fmin(box[BOX_RIGHT], list->width);
    const double top = fmax(box[BOX_TOP], 0), bottom = fmin(box[BOX_BOTTOM], list->height);
    print_point(out, list, (double[]){(left + right) / 2, (top + bottom) / 2});
    print_point(out, list, (double[]){right - left, bottom - top});
}

/* A row holds one ring. It goes around each polygon, and returns along the lines that join them. */
static void print_ring(struct buffer *out, const struct object_list *list,
                       const struct object *object)
{
    const double *box = object->box, *points = object->points;
    const double corners[] = {box[BOX_LEFT],  box[BOX_TOP],    box[BOX_RIGHT], box[BOX_TOP],
                              box[BOX_RIGHT], box[BOX_BOTTOM], box[BOX_LEFT],  box[BOX_BOTTOM]};
    for (size_t i = 0; object->polygon_count == 0 && i < COUNT_OF(corners); i += 2)
        print_point(out, list, &corners[i]);
    for (size_t i = 0; i < object->polygon_count;
         points += 2 * (size_t)object->polygon_sizes[i++]) {
        for (size_t j = 0; j < object->polygon_sizes[i]; j++)
            print_point(out, list, &points[2 * j]);
        if (object->polygon_count > 1)
            print_point(out, list, points);
        if (i > 0 && i + 1 < object->polygon_count)
            print_point(out, list, object->points);
    }
}

static void print_pose(struct buffer *out, const struct object_list *list,
                       const struct object *object, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double *point =
            i < object->keypoint_count ? &object->keypoints[KEYPOINT_NUMBERS * i] : NULL;
        if (!point || point[2] == 0 || point[0] < 0 || point[0] > list->width || point[1] < 0 ||
            point[1] > list->height) {
            buffer_print(out, " 0 0 0");
            continue;
        }
        print_point(out, list, point);
        buffer_print(out, point[2] == 1 ? " 1" : " 2");
    }
}

static void print_rows(const struct annotated_record *record, struct buffer *out)
{
    const struct dataset *dataset = record->table->dataset;
    const struct object_list *list = record->list;
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        if (!object_is_kept(object) || object->label < 0 || object->flags & OBJECT_IS_CROWD ||
            !(list->width > 0))
            continue;
        buffer_printf(out, "%" PRId64, object->label);
        if (dataset->object_traits & HAS_POLYGONS && !dataset->most_keypoints)
            print_ring(out, list, object);
        else
            print_box(out, list, object->box);
        print_pose(out, list, object, dataset->most_keypoints);
        buffer_print(out, "\n");
    }
}

static bool add(struct set_writer *writer, const struct written_image *image, struct error *err)
{
    set_path(writer, "images/%s/%.*s", split_folder(writer->set), (int)span_size(image->stem),
             image->stem.at);
    make_path_unique(writer);
    buffer_print(&writer->path, image->extension);
    if (image->image->image && !write_at_path(writer, image->bytes, err))
        return false;
    writer->text.size = 0;
    print_label_path(&writer->text, buffer_text(&writer->path));
    set_path(writer, "%s", buffer_text(&writer->text));
    return !writer->set->has_objects || write_at_path(writer, image->text, err);
}

const struct set_writing yolo_converting = {print_rows, add, NULL};

void print_yaml_text(struct buffer *out, const char *text)
{
    buffer_print(out, "\"");
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        /* YAML takes no control character as it is. UTF-8 spells those above 127 with C2 first. */
        const bool is_high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_high_control;
        if (*at < ' ' || *at == 0x7f || is_high_control)
            buffer_printf(out, "\\x%02x", *at);
        else
            buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    buffer_print(out, "\"");
}

static void add_folder(struct buffer folders[YOLO_SPLITS], const char *split, bool is_side)
{
    struct buffer *list = &folders[split_rank(split) - (split_rank(split) != RANK_UNKNOWN)];
    char *folder = text_printf(is_side ? "%s/images" : "images/%s", split);
    list->failed |= !folder;
    if (folder)
        strings_add(list, folder);
    free(folder);
}

static void print_splits(struct buffer *text, const struct folder_summary *summary)
{
    struct buffer folders[YOLO_SPLITS] = {0};
    for (size_t i = 0; i < strings_count(summary->sides); i++)
        add_folder(folders, strings_get(summary->sides, i), true);
    for (const struct annotated_set *set = summary->annotated_sets;
         set && summary->sides->size == 0; set = set->next)
        add_folder(folders, split_folder(set), false);
    for (size_t i = 0; i < YOLO_SPLITS; i++) {
        strings_sort_distinct(&folders[i]);
        const size_t count = strings_count(&folders[i]);
        for (size_t j = 0; j < count; j++) {
            buffer_printf(text, "%s%s", j ? "" : yolo_split_keys[i],
                          j           ? ", "
                          : count > 1 ? ": ["
                                      : ": ");
            print_yaml_text(text, strings_get(&folders[i], j));
        }
        buffer_print(text, count > 1 ? "]\n" : count ? "\n" : "");
        text->failed |= folders[i].failed;
        strings_free(&folders[i]);
    }
}

bool write_yolo_config(struct sink *sink, const struct folder_summary *summary, struct error *err)
{
    const struct dataset *dataset = summary->dataset;
    struct buffer text = {0}, name = {0};
    print_splits(&text, summary);
    if (dataset->most_keypoints)
        buffer_printf(&text, "kpt_shape: [%" PRIu64 ", 3]\n", dataset->most_keypoints);
    buffer_print(&text, "names:\n");
    for (size_t i = 0; i < written_class_count(dataset, summary->annotated_sets); i++) {
        name.size = 0;
        print_class_name(&name, dataset, summary->annotated_sets, i);
        buffer_printf(&text, "  %zu: ", i);
        print_yaml_text(&text, buffer_text(&name));
        buffer_print(&text, "\n");
    }
    const bool is_written = (!(text.failed || name.failed) || fail_memory(err)) &&
                            sink->begin(sink, "data.yaml", true, err) &&
                            sink->write(sink, text.data, text.size, err);
    buffer_free(&text);
    buffer_free(&name);
    return is_written;
}
