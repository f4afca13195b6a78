#include "kernels/rules/tables.h"

const struct rule_info image_rules[RULE_COUNT] = {
    [RULE_SEVERAL_MEMBERS] =
        {
            .name = "several-members",
            .severity = SEVERITY_ERROR,
            .summary = "A WebDataset shard is compressed as several gzip members or xz streams.",
            .harm = "The webdataset library reads only the first, and then fails or ends early "
                    "without a message.",
            .cause = "bgzip, or a writer that compresses the tar piece by piece.",
            .cure = "`shardvet clean` writes the shard as one member.",
            .is_cured_by_writing = true,
        },
    [RULE_CLASS_MISMATCH] =
        {
            .name = "class-mismatch",
            .severity = SEVERITY_ERROR,
            .summary = "The splits do not have the same class folders.",
            .harm =
                "Loaders number each split's folders separately, so one label means two classes.",
            .cause = "A class that is missing from one split, or spelled differently there.",
            .cure = "Make the folders agree, or use `shardvet convert`, which numbers the classes "
                    "alike in all splits.",
            .is_cured_by_writing = true,
        },
    [RULE_CLASS_NAMES] =
        {
            .name = "class-names",
            .severity = SEVERITY_WARNING,
            .summary = "Class names are numbers that sort out of order, or differ only in case, "
                       "spacing, width or Unicode form.",
            .harm = "The folder \"10\" becomes label 2, or one class is split in two.",
            .cause = "Numbers without leading zeros, or names that were typed twice.",
            .cure = "Rename them, or fix the order with --class-names FILE.",
        },
    [RULE_HIDDEN_CLASS] =
        {
            .name = "hidden-class",
            .severity = SEVERITY_ERROR,
            .summary = "A hidden or system folder lies among the class folders.",
            .harm =
                "torchvision fails on it, or counts it as a class and shifts every label after it.",
            .cause = "Jupyter's .ipynb_checkpoints, .git, or __MACOSX from a zip.",
            .cure = "Remove it. shardvet does not count it as a class, and `shardvet clean` leaves "
                    "it out.",
            .is_cured_by_writing = true,
        },
    [RULE_EMPTY_FOLDER] =
        {
            .name = "empty-folder",
            .severity = SEVERITY_ERROR,
            .summary = "A class folder is empty, or would be so in the output of `clean`.",
            .harm = "torchvision's ImageFolder refuses the whole tree. Without the folder, it "
                    "would give the later classes other numbers.",
            .cause = "A class that one split lacks, whose images were all dropped, or that is too "
                     "small for --split or --sample.",
            .cure = "Add images, leave the class out everywhere with --exclude NAME, or use "
                    "`shardvet convert`. If you load with allow_empty=True, pass --warn "
                    "empty-folder. If the folders are not classes, pass --label none.",
        },
    [RULE_LITTER] =
        {
            .name = "litter",
            .severity = SEVERITY_ERROR,
            .summary =
                "A file that loaders take for an image is a system's or an editor's leftover.",
            .harm = "macOS's ._ files fail to load, and Jupyter's checkpoints repeat images.",
            .cause = "A copy from a Mac, or an image opened in Jupyter.",
            .cure = DROP_THEM,
        },
    [RULE_IMAGE_CORRUPT] =
        {
            .name = "image-corrupt",
            .severity = SEVERITY_ERROR,
            .summary = "An image cannot be decoded, or its decoder reports damaged data.",
            .harm = "The loader fails hours in, or trains on a half-grey picture.",
            .cause = "A failed download, a bad copy, or a file that is not an image.",
            .cure = DROP_THEM,
        },
    [RULE_IMAGE_UNLOADABLE] =
        {
            .name = "image-unloadable",
            .severity = SEVERITY_ERROR,
            .summary = "Pillow raises an exception on an image whose pixels may be intact.",
            .harm = "The loader fails when it reaches the image, or when it reads its EXIF data.",
            .cause = "HEIC or JPEG XL, a TIFF of many bands or of float colour, or metadata that "
                     "cannot be parsed.",
            .cure = "Drop such records with `shardvet clean`, or use `shardvet convert`, which "
                    "keeps those that it can decode. If you load with another library, pass --warn "
                    "image-unloadable.",
        },
    [RULE_IMAGE_PARTIAL] =
        {
            .name = "image-partial",
            .severity = SEVERITY_ERROR,
            .summary = "A TIFF has further pages, or a band of data that is marked as alpha.",
            .harm = "Loaders and shards get only the first page, and no alpha. The other pages are "
                    "not checked.",
            .cause = "A stack or a scanned document, or an array that was saved without saying "
                     "which axis holds the bands.",
            .cure = "Save each page by itself, or save the bands as samples that are not alpha. If "
                    "the rest is not needed, pass --warn image-partial.",
        },
    [RULE_IMAGE_ANIMATED] =
        {
            .name = "image-animated",
            .severity = SEVERITY_WARNING,
            .summary = "An image is an animation.",
            .harm = "Loaders and shards get only its first frame, and the others are not checked.",
            .cause = "A GIF, PNG or WebP from the web.",
            .cure = "Drop such records with --deny image-animated.",
        },
    [RULE_IMAGE_FLAW] =
        {
            .name = "image-flaw",
            .severity = SEVERITY_WARNING,
            .summary =
                "An image decodes whole, but breaks its format's rules or uses a rare feature.",
            .harm = "Stricter or older decoders refuse it.",
            .cause = "Stray bytes, a missing end marker, a wrong checksum over intact data, or "
                     "arithmetic coding.",
            .cure = "Save it again, or let `shardvet convert` decode it once.",
        },
    [RULE_IMAGE_LARGE] =
        {
            .name = "image-large",
            .severity = SEVERITY_WARNING,
            .summary = "An image has more than 89,478,485 pixels.",
            .harm = "Pillow warns of a decompression bomb, and each worker needs hundreds of "
                    "megabytes.",
            .cause = "A scan or a panorama.",
            .cure = "Scale it down once.",
        },
    [RULE_IMAGE_DEPTH] =
        {
            .name = "image-depth",
            .severity = SEVERITY_WARNING,
            .summary = "An image's samples are not unsigned bytes.",
            .harm = "Pillow's conversion to RGB clips grey values at 255, which turns the image "
                    "nearly white. Of 16-bit colour it keeps only the high byte.",
            .cause = "Depth maps, and medical or scientific images.",
            .cure =
                "Load it without converting, or use `shardvet convert`, which keeps the values.",
        },
    [RULE_IMAGE_ALPHA] =
        {
            .name = "image-alpha",
            .severity = SEVERITY_WARNING,
            .summary = "An image has transparent pixels.",
            .harm = "Loaders drop the alpha channel without blending, so hidden colours appear.",
            .cause = "Logos, stickers and cut-outs.",
            .cure = "Paste it onto a background.",
        },
    [RULE_EXIF_ROTATION] =
        {
            .name = "exif-rotation",
            .severity = SEVERITY_WARNING,
            .summary = "An image's EXIF data says to rotate or flip it.",
            .harm = "Viewers and OpenCV apply the rotation and Pillow does not, so masks and boxes "
                    "may not line up.",
            .cause = "Phones and cameras store the sensor's own orientation.",
            .cure = "`shardvet convert` applies it, to the mask too.",
        },
    [RULE_WRONG_EXTENSION] =
        {
            .name = "wrong-extension",
            .severity = SEVERITY_WARNING,
            .summary = "An image's file extension does not match its format.",
            .harm = "Pillow loads it, but a decoder that goes by the name fails.",
            .cause = "A download saved as .jpg, whatever it was.",
            .cure = "Rename it.",
        },
    [RULE_CONSTANT_IMAGE] =
        {
            .name = "constant-image",
            .severity = SEVERITY_WARNING,
            .summary = "All pixels of an image are equal.",
            .harm = "Scaling it by its own range or deviation gives NaN.",
            .cause = "A failed capture or a placeholder.",
            .cure = "Drop such records with --deny constant-image.",
        },
    [RULE_UNCHECKED] =
        {
            .name = "unchecked",
            .severity = SEVERITY_WARNING,
            .summary = "A field or a file is carried along or passed over without being checked.",
            .harm = "It may be damaged. torchvision also skips files such as .gif and .jfif "
                    "with no warning.",
            .cause = "An opaque array, a pickle in a WebDataset, or a GIF in a class folder.",
            .cure = "Save it in a common format. --deny unchecked makes it fail.",
        },
    [RULE_MASK_FORMAT] =
        {
            .name = "mask-format",
            .severity = SEVERITY_ERROR,
            .summary = "A mask does not hold class indices: it is a JPEG, or in colour.",
            .harm = "Blurred edges and colours turn into wrong classes.",
            .cause = "The mask was saved for viewing, not for training.",
            .cure = "Save masks as palette or grey PNG, or list their colours with --mask-map.",
        },
    [RULE_MASK_VALUES] =
        {
            .name = "mask-values",
            .severity = SEVERITY_ERROR,
            .summary = "A mask has a stray value, blurred edges, or other channels than the rest.",
            .harm = "A value beyond the network's classes is a device-side assert, and the others "
                    "train wrong classes.",
            .cause = "Resizing with interpolation, a soft brush, or masks from two tools.",
            .cure = "Resize masks by the nearest pixel. --mask-map turns values into classes.",
        },
    [RULE_IMAGE_BLANK] =
        {
            .name = "image-blank",
            .severity = SEVERITY_WARNING,
            .summary = "An image is nearly black, white or of one colour.",
            .harm = "It shows nothing that its label could be learned from.",
            .cause = "A lens cap, a failed download, or a video's first frame.",
            .cure = "`shardvet clean --deny image-blank` drops such images.",
        },
    [RULE_IMAGE_UNUSUAL] =
        {
            .name = "image-unusual",
            .severity = SEVERITY_WARNING,
            .summary = "A few images are far smaller or more oblong than most, or are grey among "
                       "colour. The five most extreme of each kind are named.",
            .harm = "They are often icons or banners. A grey one breaks a loader that does not "
                    "convert to RGB.",
            .cause = "Scraping.",
            .cure = "Look at them, and leave them out with --exclude.",
        },
    [RULE_MASK_IGNORED] =
        {
            .name = "mask-ignored",
            .severity = SEVERITY_WARNING,
            .summary = "Every pixel of a mask has the ignored value.",
            .harm = "A batch of such masks has a NaN loss.",
            .cause = "An image that was never labelled, or a binary mask of 0 and 255.",
            .cure = "Drop such records with --deny mask-ignored.",
        },
    [RULE_MASK_BINARY] =
        {
            .name = "mask-binary",
            .severity = SEVERITY_ERROR,
            .summary = "The masks hold only 0 and 255, and 255 is ignored.",
            .harm = "No foreground is left to learn.",
            .cause = "Black and white masks, with an ignored value meant for another dataset.",
            .cure = "Map 255 to 1, and do not ignore it.",
        },
};
