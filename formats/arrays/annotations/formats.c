/* The descriptors of the three formats. */
#include "formats/arrays/annotations/coco.h"
#include "formats/arrays/annotations/finder.h"
#include "formats/arrays/annotations/set_writer.h"
#include "formats/arrays/annotations/voc.h"
#include "formats/arrays/annotations/yolo.h"

#define ANNOTATION_FORMAT                                                                          \
    .extensions = (const char *const[]){NULL}, .family = &array_family,                            \
    .traits = {.has_objects = true, .lacks_own_bytes = true}, .open = open_annotated_set,          \
    .records = &array_record_ops

#define STORING(traits)                                                                            \
    {                                                                                              \
        .format_group = "annotations", .may_be_sorted = true, .object_traits = (traits),           \
        .pack = pack_annotated_images                                                              \
    }

const struct format coco_format = {
    .name = "coco",
    .summary = "images with boxes, polygons, masks or keypoints in a COCO JSON file",
    ANNOTATION_FORMAT,
    /* This finds the sets of all three formats, because they may share images. */
    .layout = {.gather = gather_annotated_sets},
    .write = &(const struct write_ops){.open_writer = open_set_writer},
    .priv = &(const struct annotation_format){.base = STORING(HAS_POLYGONS | HAS_RUN_LENGTHS |
                                                              HAS_KEYPOINTS | HAS_CROWDS),
                                              .find_sets = find_coco_sets,
                                              .read_objects = read_coco_objects,
                                              .copying = &coco_copying,
                                              .converting = &coco_converting},
};

const struct format yolo_format = {
    .name = "yolo",
    .summary = "images with a text file of boxes, polygons or poses each, and data.yaml",
    ANNOTATION_FORMAT,
    .write = &(const struct write_ops){.open_writer = open_set_writer,
                                       .describe_folder = write_yolo_config},
    .priv = &(const struct annotation_format){.base = STORING(HAS_POLYGONS | HAS_KEYPOINTS),
                                              .find_sets = find_yolo_sets,
                                              .read_objects = read_yolo_objects,
                                              .copying = &file_copying,
                                              .converting = &yolo_converting,
                                              .least_image_side = 10},
};

const struct format voc_format = {
    .name = "voc",
    .summary = "images with a Pascal VOC XML file of boxes each, and perhaps a mask",
    ANNOTATION_FORMAT,
    .write = &(const struct write_ops){.open_writer = open_set_writer},
    .priv = &(const struct annotation_format){.base = STORING(HAS_DIFFICULT),
                                              .find_sets = find_voc_sets,
                                              .read_objects = read_voc_objects,
                                              .copying = &file_copying,
                                              .converting = &voc_converting},
};
