#include "kernels/rules/tables.h"

const struct rule_info array_rules[RULE_COUNT] = {
    [RULE_SCHEMA_MISMATCH] =
        {
            "schema-mismatch",
            SEVERITY_ERROR,
            .summary = "An expected array is missing, or files differ in their arrays' names, "
                       "dtypes or shapes.",
            .harm = "Batches cannot be stacked, or are silently cast, hours into a run.",
            .cause = "Files from two versions of a generator, or unrelated files in one folder.",
            .cure = "Write the odd files again, or leave them out with --exclude. --max-bad does "
                    "not forgive this.",
        },
    [RULE_COUNT_MISMATCH] =
        {
            "count-mismatch",
            SEVERITY_ERROR,
            .summary = "Paired arrays hold different numbers of records.",
            .harm = "Nothing tells which input goes with which label.",
            .cause = "One of them was filtered or cut, or belongs to another split.",
            .cure = "Write both again from the same records.",
        },
    [RULE_SHAPE_MISMATCH] =
        {
            "shape-mismatch",
            SEVERITY_ERROR,
            .summary = "A record's shape is not the expected one, or a mask's is not its image's.",
            .harm = "Stacking the batch fails, or labels land on the wrong pixels.",
            .cause = "A resize or a crop applied to some files only.",
            .cure = DROP_THEM,
            .widespread = "If the data is right, correct --shape or --expect.",
        },
    [RULE_MISSING_PART] =
        {
            "missing-part",
            SEVERITY_ERROR,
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
            "record-corrupt",
            SEVERITY_ERROR,
            .summary = "A record's own structure cannot be parsed.",
            .harm = "The loader fails when it gets there.",
            .cause = "Damage, a quote that is never closed, or a faulty writer.",
            .cure = DROP_THEM,
        },
    [RULE_NON_FINITE] =
        {
            "non-finite",
            SEVERITY_ERROR,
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
            "value-range",
            SEVERITY_ERROR,
            .summary = "A value lies outside the range of --expect, or a pixel outside 0..255.",
            .harm = "It wraps round when it is cast, or outweighs the rest of its batch.",
            .cause = "A faulty generator, or data scaled twice or not at all.",
            .cure = DROP_THEM,
        },
    [RULE_VALUE_SUM] =
        {
            "value-sum",
            SEVERITY_ERROR,
            .summary = "A record's values do not add up to the sum of --expect.",
            .harm = "The loss treats them as a distribution, which they are not.",
            .cause = "Raw visit counts, or a policy that was masked and not normalised again.",
            .cure = DROP_THEM,
        },
    [RULE_OVERFLOW] =
        {
            "overflow",
            SEVERITY_ERROR,
            .summary = "A value does not fit the type of --dtype.",
            .harm = "It would become infinite, wrap round or lose its fraction.",
            .cause = "float16 ends at 65504, and an integer type holds whole numbers only.",
            .cure = "Choose a wider --dtype, or let `shardvet convert` drop these records.",
            .widespread = "The type of --dtype is probably too narrow for this data.",
        },
    [RULE_SCALE_MISMATCH] =
        {
            "scale-mismatch",
            SEVERITY_ERROR,
            .summary = "Files hold images on different scales, such as 0..255 and 0..1.",
            .harm = "The network sees one part of the data as nearly black.",
            .cause = "Only some files were normalised.",
            .cure = "Write the odd files again.",
        },
    [RULE_ZERO_TAIL] =
        {
            "zero-tail",
            SEVERITY_WARNING,
            .summary = "An array ends in a long run of records that are all zeros.",
            .harm = "The network trains on blanks, mostly labelled as class 0.",
            .cause = "A file of fixed size whose writer stopped early.",
            .cure = "Cut the array to the records that were written.",
        },
    [RULE_LABEL_RANGE] =
        {
            "label-range",
            SEVERITY_ERROR,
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
            "label-conflict",
            SEVERITY_ERROR,
            .summary = "One file is listed with two different labels, --dedupe finds one image "
                       "under two, or a fine class lies in two coarse ones.",
            .harm = "The network is taught to contradict itself.",
            .cause = "Lists that were merged, or an image that was labelled again.",
            .cure = "Keep one of the rows. For multi-label data, pass --ignore label-conflict.",
        },
    [RULE_LABELS_ONE_BASED] =
        {
            "labels-one-based",
            SEVERITY_WARNING,
            .summary = "The labels look 1-based: they start at 1, and class 0 has no records.",
            .harm = "With as many outputs as classes, the highest label is out of range.",
            .cause = "MATLAB, R, EMNIST letters and the classic ImageNet records count from 1.",
            .cure = "Subtract 1 when loading, or give the network one more output.",
        },
    [RULE_EMPTY_CLASS] =
        {
            "empty-class",
            SEVERITY_WARNING,
            .summary = "A class has no records.",
            .harm = "Its output never learns. torchvision's ImageFolder refuses a class folder "
                    "with no image.",
            .cause = "A wrong --classes, an unfinished copy, or a split that is too small.",
            .cure = "Add its records, or remove the class everywhere.",
        },
    [RULE_LABELS_SORTED] =
        {
            "labels-sorted",
            SEVERITY_WARNING,
            .summary = "The records are sorted by label.",
            .harm = "A streaming loader with a small shuffle buffer trains on one class at a time.",
            .cause = "They were written class by class.",
            .cure = "Shuffle the whole dataset before training.",
        },
    [RULE_CLASS_MISMATCH] =
        {
            "class-mismatch",
            SEVERITY_ERROR,
            .summary = "The splits do not have the same class folders.",
            .harm = "Loaders number each split's folders by themselves, so one label means two "
                    "classes.",
            .cause = "A class that is missing from one split, or spelled differently there.",
            .cure = "Make the folders agree. For `clean` and `convert` this is a warning, as they "
                    "give all splits one map.",
            .is_cured_by_writing = true,
        },
    [RULE_CLASS_NAMES] =
        {
            "class-names",
            SEVERITY_WARNING,
            .summary = "Class names are numbers that sort out of order, or differ only in case or "
                       "spacing.",
            .harm = "The folder \"10\" becomes label 2, or one class is split in two.",
            .cause = "Numbers without leading zeros, or names that were typed twice.",
            .cure = "Rename them, or fix the order with --class-names FILE.",
        },
    [RULE_HIDDEN_CLASS] =
        {
            "hidden-class",
            SEVERITY_ERROR,
            .summary = "A hidden or system folder lies among the class folders.",
            .harm =
                "torchvision fails on it, or counts it as a class and shifts every label after it.",
            .cause = "Jupyter's .ipynb_checkpoints, .git, or __MACOSX from a zip.",
            .cure = "Remove it. shardvet does not count it as a class, and `shardvet clean` leaves "
                    "it out.",
            .is_cured_by_writing = true,
        },
    [RULE_LITTER] =
        {
            "litter",
            SEVERITY_ERROR,
            .summary =
                "A file that loaders take for an image is a system's or an editor's leftover.",
            .harm = "macOS's ._ files fail to load, and Jupyter's checkpoints repeat images.",
            .cause = "A copy from a Mac, or an image opened in Jupyter.",
            .cure = DROP_THEM,
        },
    [RULE_IMAGE_CORRUPT] =
        {
            "image-corrupt",
            SEVERITY_ERROR,
            .summary = "An image cannot be decoded, or its decoder reports damaged data.",
            .harm = "The loader fails hours in, or trains on a half-grey picture.",
            .cause = "A failed download, a bad copy, or a file that is no image.",
            .cure = DROP_THEM,
        },
    [RULE_IMAGE_FLAW] =
        {
            "image-flaw",
            SEVERITY_WARNING,
            .summary =
                "An image decodes whole, but breaks its format's rules or uses a rare feature.",
            .harm = "Stricter or older decoders refuse it.",
            .cause = "Stray bytes, a missing end marker, a wrong checksum over intact data, or "
                     "arithmetic coding.",
            .cure = "Save it again, or let `shardvet convert` decode it once.",
        },
    [RULE_IMAGE_LARGE] =
        {
            "image-large",
            SEVERITY_WARNING,
            .summary = "An image has more than 89,478,485 pixels.",
            .harm = "Pillow warns of a decompression bomb, and each worker needs hundreds of "
                    "megabytes.",
            .cause = "A scan or a panorama.",
            .cure = "Scale it down once.",
        },
    [RULE_IMAGE_DEPTH] =
        {
            "image-depth",
            SEVERITY_WARNING,
            .summary = "A grey image has more than 8 bits a pixel.",
            .harm =
                "Pillow's conversion to RGB clips its values at 255, which turns it nearly white.",
            .cause = "Depth maps, and medical or scientific images.",
            .cure =
                "Load it without converting, or use `shardvet convert`, which keeps the values.",
        },
    [RULE_IMAGE_ALPHA] =
        {
            "image-alpha",
            SEVERITY_WARNING,
            .summary = "An image has transparent pixels.",
            .harm = "Loaders drop the alpha channel without blending, so hidden colours appear.",
            .cause = "Logos, stickers and cut-outs.",
            .cure = "Paste it onto a background.",
        },
    [RULE_EXIF_ROTATION] =
        {
            "exif-rotation",
            SEVERITY_WARNING,
            .summary = "An image's EXIF data says to rotate or flip it.",
            .harm =
                "Viewers and OpenCV obey and Pillow does not, so masks and boxes may not line up.",
            .cause = "Phones and cameras store the sensor's own orientation.",
            .cure = "`shardvet convert` applies it, to the mask too.",
        },
    [RULE_WRONG_EXTENSION] =
        {
            "wrong-extension",
            SEVERITY_WARNING,
            .summary = "An image's extension names another format than it has.",
            .harm = "Pillow loads it, but a decoder that goes by the name fails.",
            .cause = "A download saved as .jpg, whatever it was.",
            .cure = "Rename it.",
        },
    [RULE_CONSTANT_IMAGE] =
        {
            "constant-image",
            SEVERITY_WARNING,
            .summary = "All pixels of an image are equal.",
            .harm = "Scaling it by its own range or deviation gives NaN.",
            .cause = "A failed capture or a placeholder.",
            .cure = "Drop such records with --deny constant-image.",
        },
    [RULE_UNCHECKED] =
        {
            "unchecked",
            SEVERITY_WARNING,
            .summary = "Data is of a kind that shardvet cannot decode, so it was not checked.",
            .harm = "It may be damaged. torchvision also skips files such as .gif and .heic "
                    "without a word.",
            .cause = "GIF, HEIC, AVIF, a rare kind of TIFF, or an opaque array.",
            .cure = "Save it in a common format. --deny unchecked makes it fail.",
        },
    [RULE_MASK_FORMAT] =
        {
            "mask-format",
            SEVERITY_ERROR,
            .summary = "A mask does not hold class indices: it is a JPEG, or in colour.",
            .harm = "Blurred edges and colours turn into wrong classes.",
            .cause = "It was saved as a picture for people.",
            .cure = "Save masks as palette or grey PNG.",
        },
    [RULE_MASK_IGNORED] =
        {
            "mask-ignored",
            SEVERITY_WARNING,
            .summary = "Every pixel of a mask has the ignored value.",
            .harm = "A batch of such masks has a NaN loss.",
            .cause = "An image that was never labelled, or a binary mask of 0 and 255.",
            .cure = "Drop such records with --deny mask-ignored.",
        },
    [RULE_MASK_BINARY] =
        {
            "mask-binary",
            SEVERITY_ERROR,
            .summary = "The masks hold only 0 and 255, and 255 is ignored.",
            .harm = "No foreground is left to learn.",
            .cause = "Black and white masks, with an ignored value meant for another dataset.",
            .cure = "Map 255 to 1, and do not ignore it.",
        },
    [RULE_ROW_LENGTH] =
        {
            "row-length",
            SEVERITY_ERROR,
            .summary = "A row has more or fewer fields than the table has columns.",
            .harm = "pandas fills a short row with NaN, and fails on a long one.",
            .cause = "A cut line, two writers at once, or a delimiter in a field without quotes.",
            .cure = DROP_THEM,
        },
    [RULE_WRONG_TYPE] =
        {
            "wrong-type",
            SEVERITY_ERROR,
            .summary = "A cell or a field holds another kind of value than in the other records.",
            .harm = "The whole column turns into text, or parsing fails.",
            .cause =
                "A header repeated where files were joined, a typing slip, or a changed writer.",
            .cure = DROP_THEM,
        },
    [RULE_BLANK_CELL] =
        {
            "blank-cell",
            SEVERITY_WARNING,
            .summary = "A cell of a table is blank, or says NA.",
            .harm = "It loads as NaN, which spreads to the loss.",
            .cause = "A value that was not measured.",
            .cure = "Fill it in, or choose other --columns. `shardvet convert` drops these rows.",
            .widespread = "Fill the blanks in, or leave their columns out with --columns.",
        },
    [RULE_TEXT_COLUMN] =
        {
            "text-column",
            SEVERITY_WARNING,
            .summary = "A column of a table holds text or row numbers, which are no features.",
            .harm = "A network cannot take text, and learns row numbers by heart.",
            .cause = "Names, dates and categories, or an index that pandas saved.",
            .cure = "Choose the features with --columns, and carry an identifier along with --id.",
        },
};
