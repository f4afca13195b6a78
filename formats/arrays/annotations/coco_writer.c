/* Converts to COCO: annotations/instances_SPLIT.json, and the images in images/SPLIT. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/arrays/annotations/coco.h"
#include "formats/arrays/annotations/set_writer.h"

enum {
    DECIMALS = 3,
    IMAGES = 0, /* The first spool has the images, and the second the annotations. */
    ANNOTATIONS = 1,
};

/* A COCO file keeps its ids, unless --class-names numbers the classes. Others count from 1. */
static void print_category_id(struct buffer *out, const struct dataset *dataset,
                              const struct annotated_set *set, size_t number)
{
    const struct class_list *classes = &set->classes;
    if (classes->ids && !dataset->class_numbers && number < classes->count &&
        classes->count == written_class_count(dataset, set))
        buffer_print(out, classes->ids[number]);
    else
        buffer_printf(out, "%zu", number + 1);
}

static void print_numbers(struct buffer *out, const double *numbers, size_t count)
{
    buffer_print(out, "[");
    for (size_t i = 0; i < count; i++) {
        buffer_print(out, i ? "," : "");
        print_decimal(out, numbers[i], DECIMALS);
    }
    buffer_print(out, "]");
}

static double area_of(const struct object *object)
{
    double area = 0;
    const double *points = object->points;
    for (size_t i = 0; i < object->polygon_count;
         points += 2 * (size_t)object->polygon_sizes[i++]) {
        double twice = 0;
        for (size_t j = 0, before = object->polygon_sizes[i] - 1; j < object->polygon_sizes[i];
             before = j++)
            twice +=
                points[2 * before] * points[2 * j + 1] - points[2 * j] * points[2 * before + 1];
        area += fabs(twice) / 2;
    }
    const double *box = object->box;
    return object->area > 0 ? object->area
           : area > 0       ? area
                            : (box[BOX_RIGHT] - box[BOX_LEFT]) * (box[BOX_BOTTOM] - box[BOX_TOP]);
}

static void print_segmentation(struct buffer *out, const struct object *object)
{
    const double *points = object->points;
    /* Each annotation must stay on one line. A line end can only be white space in JSON. */
    for (const uint8_t *at = object->run_lengths.at; at < object->run_lengths.end; at++)
        buffer_append(out, at, *at > ' ');
    if (object->run_lengths.at)
        return;
    buffer_print(out, "[");
    for (size_t i = 0; i < object->polygon_count;
         points += 2 * (size_t)object->polygon_sizes[i++]) {
        buffer_print(out, i ? "," : "");
        print_numbers(out, points, 2 * (size_t)object->polygon_sizes[i]);
    }
    buffer_print(out, "]");
}

static void print_keypoints(struct buffer *out, const struct object *object)
{
    size_t labelled = 0;
    for (size_t i = 0; i < object->keypoint_count; i++)
        labelled += object->keypoints[KEYPOINT_NUMBERS * i + 2] != 0;
    buffer_printf(out, ",\"num_keypoints\":%zu,\"keypoints\":", labelled);
    print_numbers(out, object->keypoints, KEYPOINT_NUMBERS * object->keypoint_count);
}

/* Prints a line for each annotation, which lacks only the start with the ids. */
static void print_annotations(const struct annotated_record *record, struct buffer *out)
{
    const struct object_list *list = record->list;
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        if (!object_is_kept(object) || object->label < 0)
            continue;
        /* A VOC file that counts from 0 gives boxes that start one pixel early. */
        const double *box = object->box;
        const double left = box[BOX_LEFT] == -list->least_size ? 0 : box[BOX_LEFT];
        const double top = box[BOX_TOP] == -list->least_size ? 0 : box[BOX_TOP];
        buffer_print(out, "\"category_id\":");
        print_category_id(out, record->table->dataset, record->set, (size_t)object->label);
        buffer_printf(out, ",\"iscrowd\":%d,\"bbox\":", (object->flags & OBJECT_IS_CROWD) != 0);
        print_numbers(out, (double[]){left, top, box[BOX_RIGHT] - left, box[BOX_BOTTOM] - top},
                      BOX_SIDES);
        buffer_print(out, ",\"area\":");
        print_decimal(out, area_of(object), DECIMALS);
        buffer_print(out, ",\"segmentation\":");
        print_segmentation(out, object);
        if (object->keypoint_count > 0)
            print_keypoints(out, object);
        buffer_print(out, "}\n");
    }
}

static void print_json_text(struct buffer *out, const char *text)
{
    json_t *string = json_from_bytes(text);
    char *quoted = string ? json_to_text(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) : NULL;
    buffer_print(out, quoted ? quoted : "");
    out->failed |= !quoted;
    free(quoted);
    json_decref(string);
}

static bool spool_text(struct set_writer *writer, size_t spool, struct error *err)
{
    const size_t size = writer->text.size;
    writer->text.size = 0;
    return (!writer->text.failed || fail_memory(err)) &&
           (size == 0 || spool_append(&writer->spools[spool], writer->text.data, size, err));
}

static bool add(struct set_writer *writer, const struct written_image *image, struct error *err)
{
    struct buffer *text = &writer->text;
    const uint64_t id = writer->image_count + 1;
    const char *split = split_folder(writer->set);
    set_path(writer, "images/%s/%.*s", split, (int)span_size(image->stem), image->stem.at);
    make_path_unique(writer);
    buffer_print(&writer->path, image->extension);
    const char *path = buffer_text(&writer->path);
    if (writer->path.failed)
        return fail_memory(err);
    if (!text_is_utf8(path))
        return fail(err, "%s: the name is not UTF-8, so JSON cannot hold it", image->image->name);
    buffer_printf(text, "%s\n{\"id\":%" PRIu64 ",\"file_name\":", id > 1 ? "," : "", id);
    print_json_text(text, path + strlen("images//") + strlen(split));
    if (image->width > 0)
        buffer_printf(text, ",\"width\":%.0f,\"height\":%.0f", image->width, image->height);
    buffer_print(text, "}");
    if (!spool_text(writer, IMAGES, err))
        return false;
    for (struct span rest = image->text, line; span_size(rest) > 0; writer->object_count++) {
        const uint8_t *end = memchr(rest.at, '\n', span_size(rest));
        line = (struct span){rest.at, end};
        rest.at = end + 1;
        buffer_printf(text, "%s\n{\"id\":%" PRIu64 ",\"image_id\":%" PRIu64 ",",
                      writer->object_count ? "," : "", writer->object_count + 1, id);
        buffer_append(text, line.at, span_size(line));
    }
    return spool_text(writer, ANNOTATIONS, err) &&
           (!image->image->image || write_at_path(writer, image->bytes, err));
}

static size_t keypoints_of_class(const struct set_writer *writer, size_t number)
{
    const struct coco_index *index =
        writer->set->base.format == &coco_format ? writer->set->priv : NULL;
    for (size_t i = 0; index && writer->dataset->most_keypoints && i < index->category_count; i++) {
        if (index->categories[i].rank == number && !writer->dataset->class_numbers)
            return index->categories[i].keypoints;
    }
    return index ? 0 : writer->dataset->most_keypoints;
}

static void print_categories(struct set_writer *writer)
{
    struct buffer *text = &writer->text, name = {0};
    for (size_t i = 0; i < written_class_count(writer->dataset, writer->set); i++) {
        name.size = 0;
        print_class_name(&name, writer->dataset, writer->set, i);
        buffer_printf(text, "%s\n{\"id\":", i ? "," : "");
        print_category_id(text, writer->dataset, writer->set, i);
        buffer_print(text, ",\"name\":");
        print_json_text(text, buffer_text(&name));
        const size_t keypoints = keypoints_of_class(writer, i);
        for (size_t j = 0; j < keypoints; j++)
            buffer_printf(text, "%s\"%zu\"", j ? "," : ",\"skeleton\":[],\"keypoints\":[", j + 1);
        buffer_print(text, keypoints ? "]}" : "}");
    }
    text->failed |= name.failed;
    buffer_free(&name);
}

static bool write_array(struct set_writer *writer, const char *start, size_t spool,
                        struct error *err)
{
    struct sink *sink = writer->sink;
    return sink->write(sink, start, strlen(start), err) &&
           spool_send(&writer->spools[spool], (struct spool_range){0, writer->spools[spool].size},
                      write_to_sink, sink, err);
}

static bool finish(struct set_writer *writer, struct error *err)
{
    if (writer->image_count == 0)
        return true;
    set_path(writer, "annotations/instances_%s", split_folder(writer->set));
    make_path_unique(writer);
    buffer_print(&writer->path, ".json");
    buffer_print(&writer->text, "{\"info\":{},\"licenses\":[],\n\"categories\":[");
    print_categories(writer);
    return write_at_path(writer, span_of(writer->text.data, writer->text.size), err) &&
           write_array(writer, "],\n\"images\":[", IMAGES, err) &&
           (!writer->set->has_objects ||
            write_array(writer, "],\n\"annotations\":[", ANNOTATIONS, err)) &&
           writer->sink->write(writer->sink, "]}\n", strlen("]}\n"), err);
}

const struct set_writing coco_converting = {print_annotations, add, finish};
