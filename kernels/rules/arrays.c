#include "kernels/rules/tables.h"

const struct rule_info array_rules[RULE_COUNT] = {
    [RULE_SCHEMA_MISMATCH] =
        {
            .name = "schema-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "An expected array is missing, or files differ in their arrays' names, "
                       "dtypes or shapes.",
            .harm = "Batches cannot be stacked, or are silently cast, hours into a run.",
            .cause = "Files from two versions of a generator, or unrelated files in one folder.",
            .cure = "Write the files that differ again, or leave them out with --exclude. "
                    "--max-bad does not apply to this rule.",
        },
    [RULE_COUNT_MISMATCH] =
        {
            .name = "count-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "Paired arrays hold different numbers of records, or a dataset card states "
                       "another number than its files hold.",
            .harm = "There is no way to tell which input goes with which label.",
            .cause = "One of them was filtered or cut, or belongs to another split.",
            .cure = "Write both again from the same records.",
        },
    [RULE_SHAPE_MISMATCH] =
        {
            .name = "shape-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "A record's shape is not the expected one, or a mask's is not its image's.",
            .harm = "Stacking the batch fails, or labels land on the wrong pixels.",
            .cause = "A resize or a crop applied to some files only.",
            .cure = DROP_THEM,
            .widespread = "If the data is right, correct --shape or --expect.",
        },
    [RULE_MISSING_PART] =
        {
            .name = "missing-part",
            .severity = SEVERITY_ERROR,
            .summary = "A record lacks its image, its mask, its label or another field.",
            .harm = "The loader fails when it gets there, or drops the record silently.",
            .cause = "A deleted or renamed file, a dot inside a key, or members of one sample that "
                     "are not adjacent.",
            .cure = DROP_THEM,
            .widespread = "If the files exist, say where they are with --root or --masks, and how "
                          "masks are named with --image-suffix and --mask-suffix.",
        },
    [RULE_RECORD_CORRUPT] =
        {
            .name = "record-corrupt",
            .severity = SEVERITY_ERROR,
            .summary = "A record's own structure cannot be parsed.",
            .harm = "The loader fails when it gets there.",
            .cause = "Damage, a quote that is never closed, or a faulty writer.",
            .cure = DROP_THEM,
        },
    [RULE_NON_FINITE] =
        {
            .name = "non-finite",
            .severity = SEVERITY_ERROR,
            .summary = "A value is NaN or infinite.",
            .harm = "One such value turns the loss, and then every weight, into NaN.",
            .cause = "A division by zero, an overflow in float16, or a missing value.",
            .cure = "`shardvet clean` drops these records. Where NaN means \"unknown\", allow it "
                    "with --expect NAME:nan=allow.",
            .widespread =
                "If NaN or infinity means \"unknown\" here, allow it with --expect NAME:nan=allow.",
        },
    [RULE_VALUE_RANGE] =
        {
            .name = "value-range",
            .severity = SEVERITY_ERROR,
            .summary = "A value lies outside the range that --expect gives, or a pixel lies "
                       "outside 0..255.",
            .harm = "It wraps round when it is cast, or outweighs the rest of its batch.",
            .cause = "A faulty generator, or data scaled twice or not at all.",
            .cure = DROP_THEM,
        },
    [RULE_VALUE_SUM] =
        {
            .name = "value-sum",
            .severity = SEVERITY_ERROR,
            .summary = "A record's values do not add up to the sum that --expect gives.",
            .harm = "The loss treats them as a distribution, which they are not.",
            .cause = "Raw visit counts, or a policy that was masked and not normalised again.",
            .cure = DROP_THEM,
        },
    [RULE_OVERFLOW] =
        {
            .name = "overflow",
            .severity = SEVERITY_ERROR,
            .summary = "A value does not fit the type of --dtype.",
            .harm = "It would become infinite, wrap round or lose its fraction.",
            .cause = "float16 ends at 65504, and an integer type holds whole numbers only.",
            .cure = "Choose a wider --dtype, or let `shardvet convert` drop these records.",
            .widespread = "The type of --dtype is probably too narrow for this data.",
        },
    [RULE_SCALE_MISMATCH] =
        {
            .name = "scale-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "Files hold images on different scales, such as 0..255 and 0..1.",
            .harm = "The network sees one part of the data as nearly black.",
            .cause = "Only some files were normalised.",
            .cure = "Write the files that differ again.",
        },
    [RULE_ZERO_TAIL] =
        {
            .name = "zero-tail",
            .severity = SEVERITY_ERROR,
            .summary = "An array ends in a long run of records that are all zeros.",
            .harm = "The network trains on blanks, mostly labelled as class 0.",
            .cause = "A file of fixed size whose writer stopped early. The finding is only a "
                     "warning if such records are common before it too.",
            .cure = "Cut the array to the records that were written. If the zeros are padding, "
                    "pass --ignore zero-tail.",
        },
    [RULE_LABEL_RANGE] =
        {
            .name = "label-range",
            .severity = SEVERITY_ERROR,
            .summary = "A label or a mask value is not a class: negative, fractional, too large, "
                       "or an unknown name.",
            .harm = "PyTorch fails with \"device-side assert triggered\", far from the cause.",
            .cause = "Labels that count from 1, -1 or 255 for \"unknown\", a smoothly resized "
                     "mask, or damage.",
            .cure = "`shardvet clean` drops these records. Give a value that your loss ignores as "
                    "--ignore-label V.",
            .widespread = "Check --classes, --ignore-label and --label. If the values are not "
                          "classes, pass --label none.",
        },
    [RULE_LABEL_CONFLICT] =
        {
            .name = "label-conflict",
            .severity = SEVERITY_ERROR,
            .summary = "One file is listed with two different labels, --dedupe finds the same "
                       "image with two labels, or a fine class belongs to two coarse classes.",
            .harm = "The network is taught to contradict itself.",
            .cause = "Lists that were merged, or an image that was labelled again.",
            .cure = "Keep one of the rows. For multi-label data, pass --ignore label-conflict.",
        },
    [RULE_LABELS_ONE_BASED] =
        {
            .name = "labels-one-based",
            .severity = SEVERITY_WARNING,
            .summary = "The labels look 1-based: they start at 1, and class 0 has no records.",
            .harm = "With as many outputs as classes, the highest label is out of range.",
            .cause = "MATLAB, R, EMNIST letters and the classic ImageNet records count from 1.",
            .cure = "Subtract 1 when loading, or give the network one more output.",
        },
    [RULE_EMPTY_CLASS] =
        {
            .name = "empty-class",
            .severity = SEVERITY_WARNING,
            .summary = "A class has no records.",
            .harm = "Its output never learns. torchvision's ImageFolder refuses a class folder "
                    "with no image.",
            .cause = "A wrong --classes, an unfinished copy, or a split that is too small.",
            .cure = "Add its records, or remove the class everywhere.",
        },
    [RULE_LABELS_SORTED] =
        {
            .name = "labels-sorted",
            .severity = SEVERITY_WARNING,
            .summary = "The records are sorted by label.",
            .harm = "A streaming loader with a small shuffle buffer trains on one class at a time.",
            .cause = "They were written class by class.",
            .cure = "Shuffle the whole dataset before training.",
        },
};
