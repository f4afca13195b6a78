/* The ways in which the files of a dataset may be laid out. */
#ifndef FORMATS_IO_DATASET_LAYOUTS_H
#define FORMATS_IO_DATASET_LAYOUTS_H

enum dataset_layout {
    LAYOUT_DATA_FILES,
    LAYOUT_ARRAY_FILES,
    LAYOUT_IMAGES,
    LAYOUT_CLASS_FOLDERS,
    LAYOUT_MASKS,
    LAYOUT_TABLE,
    LAYOUT_YOLO,
    LAYOUT_VOC,
    LAYOUT_COCO,
    LAYOUT_MEMORY, /* --dataset-layout does not take it. */
    DATASET_LAYOUTS,
};

#define LAYOUT_BIT(layout) (1U << (layout))

struct layout_text {
    const char *name; /* As --dataset-layout and JSON reports spell it. */
    const char *summary;
};

extern const struct layout_text layout_texts[DATASET_LAYOUTS];

#endif
