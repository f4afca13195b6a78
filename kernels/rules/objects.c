#include "kernels/rules/tables.h"

#define DROP_THE_OBJECT                                                                            \
    "`shardvet clean` drops the object, or the image if it would have no sound box left."

const struct rule_info object_rules[RULE_COUNT] = {
    [RULE_ANNOTATION_INVALID] =
        {
            .name = "annotation-invalid",
            .severity = SEVERITY_ERROR,
            .summary = "An annotation cannot be read, or has an id, a box, a polygon, a mask or "
                       "keypoints that cannot be right.",
            .harm = "The loader raises, drops the whole image, or gives it another image's object.",
            .cause = "A faulty export script, datasets that were merged, or an edit by hand.",
            .cure = "Correct the annotation. `shardvet clean` drops the image, because without the "
                    "object a network would learn that it is background.",
        },
    [RULE_ANNOTATION_FLAW] =
        {
            .name = "annotation-flaw",
            .severity = SEVERITY_WARNING,
            .summary = "An annotation file has something that only some tools accept.",
            .harm =
                "Training may work, while evaluation or another framework fails or misreads it.",
            .cause = "The habits of an exporter, or a dataset that has moved.",
            .cure = "Correct the file, or write it anew with `shardvet convert --to`.",
        },
    [RULE_BOX_SIZE] =
        {
            .name = "box-size",
            .severity = SEVERITY_ERROR,
            .summary = "A box has no width or no height, or ends before it starts.",
            .harm = "torchvision's detectors raise. In others, the loss takes the logarithm of 0.",
            .cause = "A stray click in a labelling tool, or corners in the wrong order.",
            .cure = DROP_THE_OBJECT " It drops the image if the corners are reversed.",
        },
    [RULE_BOX_OUTSIDE] =
        {
            .name = "box-outside",
            .severity = SEVERITY_ERROR,
            .summary = "A box lies wholly outside its image.",
            .harm = "Nothing is left of it after clipping, and loaders do not say so.",
            .cause = "Images that were cropped or resized after they were labelled.",
            .cure = DROP_THE_OBJECT,
            .widespread = "The images may have been resized after they were labelled.",
        },
    [RULE_BOX_OVERHANG] =
        {
            .name = "box-overhang",
            .severity = SEVERITY_WARNING,
            .summary = "A box reaches over its image's edge by more than 2 pixels, or by more than "
                       "1% if it is given in shares.",
            .harm = "Some augmentation libraries raise, and the box may be in the wrong place.",
            .cause = "A box that was drawn around a partly hidden object, or a wrong box format.",
            .cure = "Look at it with `shardvet show`. Shards and YOLO output clip such boxes.",
        },
    [RULE_BOX_REPEATED] =
        {
            .name = "box-repeated",
            .severity = SEVERITY_WARNING,
            .summary = "An image has the same box twice, under one class or under two.",
            .harm = "Evaluation counts one of the two as missed, and training gets two answers.",
            .cause = "A double click, or label files that were joined.",
            .cure =
                "With --deny box-repeated, `shardvet clean` drops a copy of the same class, and "
                "the image if the classes differ.",
        },
    [RULE_OBJECT_DROPPED] =
        {
            .name = "object-dropped",
            .severity = SEVERITY_WARNING,
            .summary = "The output leaves out a bad object, and keeps its image.",
            .harm = "There is none, unless the box was meant to mark something.",
            .cause = "A box of no size, or one outside its image.",
            .cure = "With --deny object-dropped, the image is dropped too.",
        },
};
