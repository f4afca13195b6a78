#include "formats/io/dataset_layouts.h"

const struct layout_text layout_texts[DATASET_LAYOUTS] = {
    [LAYOUT_DATA_FILES] = {"data-files", "files of records"},
    [LAYOUT_ARRAY_FILES] = {"array-files", "one array a file"},
    [LAYOUT_IMAGES] = {"images", "images without labels"},
    [LAYOUT_CLASS_FOLDERS] = {"class-folders", "a folder for each class"},
    [LAYOUT_MASKS] = {"masks", "a mask for each file"},
    [LAYOUT_TABLE] = {"table", "a table that lists images"},
    [LAYOUT_YOLO] = {"yolo", "YOLO"},
    [LAYOUT_VOC] = {"voc", "Pascal VOC"},
    [LAYOUT_COCO] = {"coco", "COCO"},
    [LAYOUT_MEMORY] = {"memory", "arrays in memory"},
};
