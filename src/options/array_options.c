#include "src/options/array_options.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/words.h"
#include "formats/registry.h"

enum {
    MAX_SIDE = 16384,
};

TEXT_SETTER(set_label, arrays.label)
TEXT_SETTER(set_data, arrays.data)
TEXT_SETTER(set_id, arrays.id)
TEXT_SETTER(set_labels_file, arrays.labels_file)
TEXT_SETTER(set_class_names, arrays.class_names)
TEXT_SETTER(set_root, arrays.root)
TEXT_SETTER(set_image_suffix, arrays.image_suffix)
TEXT_SETTER(set_mask_suffix, arrays.mask_suffix)
SWITCH_SETTER(set_stats, arrays.stats)
SWITCH_SETTER(set_normalize, arrays.normalize)

static bool set_masks(struct sv_options *options, const char *value, struct error *err)
{
    return (!options->arrays.masks || fail(err, "give it once; a bare name, such as masks, stands "
                                                "for that folder in each split")) &&
           replace_text(&options->arrays.masks, value, err);
}

static bool set_dataset_layout(struct sv_options *options, const char *value, struct error *err)
{
    for (const char *at = value;; at++) {
        const struct span name = span_of(at, strcspn(at, ","));
        enum dataset_layout layout = 0;
        while (layout < LAYOUT_MEMORY && !span_is(name, layout_texts[layout].name))
            layout++;
        if (layout == LAYOUT_MEMORY)
            return fail(
                err,
                "it must be coco, yolo, voc, class-folders, masks, table, images, array-files or "
                "data-files");
        options->arrays.dataset_layouts |= LAYOUT_BIT(layout);
        at += span_size(name);
        if (!*at)
            return true;
    }
}

static bool set_mask_map(struct sv_options *options, const char *value, struct error *err)
{
    return mask_map_add(&options->arrays.mask_map, value, err);
}

static bool set_columns(struct sv_options *options, const char *value, struct error *err)
{
    strings_add(&options->arrays.columns, value);
    return !options->arrays.columns.failed || fail_memory(err);
}

static bool set_encoding(struct sv_options *options, const char *value, struct error *err)
{
    return encoding_named(value, &options->arrays.encoding, err);
}

static bool set_classes(struct sv_options *options, const char *value, struct error *err)
{
    return (parse_count(value, &options->arrays.classes) && options->arrays.classes > 0) ||
           fail(err, "it must be a number from 1 up");
}

static bool set_ignore_label(struct sv_options *options, const char *value, struct error *err)
{
    struct ignored_labels *ignored = &options->arrays.ignored;
    const bool is_negative = value[0] == '-';
    uint64_t size;
    if (!parse_count(value + is_negative, &size))
        return fail(err, "it must be a whole number, such as 255 or -1");
    if (ignored->count == MAX_IGNORED_LABELS)
        return fail(err, "at most %d values can be ignored", MAX_IGNORED_LABELS);
    ignored->values[ignored->count++] = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

static bool set_shape(struct sv_options *options, const char *value, struct error *err)
{
    options->arrays.has_shape = shape_parse(value, &options->arrays.shape);
    return options->arrays.has_shape ||
           fail(err, "it must be one record's shape, such as 28x28 or 3x32x32");
}

static bool set_expect(struct sv_options *options, const char *value, struct error *err)
{
    return expectations_add(&options->arrays.expectations, value, err);
}

static bool set_dtype(struct sv_options *options, const char *value, struct error *err)
{
    options->arrays.dtype = dtype_named(value);
    options->arrays.has_dtype = options->arrays.dtype != DTYPE_COUNT;
    return options->arrays.has_dtype ||
           fail(err, "it must be a type such as uint8, float16, bfloat16 or float32");
}

static bool set_layout(struct sv_options *options, const char *value, struct error *err)
{
    options->arrays.layout = strcmp(value, "nchw") == 0   ? LAYOUT_NCHW
                             : strcmp(value, "nhwc") == 0 ? LAYOUT_NHWC
                                                          : LAYOUT_AS_STORED;
    return options->arrays.layout || fail(err, "it must be nchw or nhwc");
}

static bool set_resize(struct sv_options *options, const char *value, struct error *err)
{
    struct shape size;
    if (!shape_parse(value, &size) || size.rank < 1 || size.rank > 2 ||
        max_u64(size.dims[0], size.dims[1]) > MAX_SIDE)
        return fail(err, "it must be HEIGHTxWIDTH, such as 224x224, with sides of up to %d",
                    MAX_SIDE);
    options->arrays.resize.height = size.dims[0];
    options->arrays.resize.width = size.dims[size.rank - 1];
    return true;
}

static bool set_fit(struct sv_options *options, const char *value, struct error *err)
{
    static const char *const names[] = {
        [FIT_CROP] = "crop", [FIT_PAD] = "pad", [FIT_STRETCH] = "stretch"};
    options->arrays.fits_short_side = strcmp(value, "short") == 0;
    const size_t fit = options->arrays.fits_short_side
                           ? FIT_STRETCH
                           : find_word(span_of_text(value), names, COUNT_OF(names), EXACT_CASE);
    if (fit == NO_WORD)
        return fail(err, "it must be crop, pad, stretch or short");
    options->arrays.resize.fit = (enum fit)fit;
    options->arrays.has_fit = true;
    return true;
}

static bool set_struct(struct sv_options *options, const char *value, struct error *err)
{
    options->format = format_named("struct");
    return struct_layout_parse(&options->arrays.records, value, err);
}

static bool set_box_format(struct sv_options *options, const char *value, struct error *err)
{
    const size_t word = find_word(span_of_text(value), WORDS("none", "xyxy", "xywh", "cxcywh"),
                                  SIZE_MAX, EXACT_CASE);
    options->arrays.boxes = word == NO_WORD ? BOXES_UNSTATED : BOXES_DENIED + word;
    return word != NO_WORD || fail(err, "it must be xywh, xyxy, cxcywh or none");
}

const struct option_info array_option_table[] = {
    {"classes", "N", READING_COMMANDS, "Labels and mask values must be from 0 to N-1.", set_classes,
     OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"ignore-label", "V", READING_COMMANDS,
     "A label or mask value that the loss ignores. Default: -100.", set_ignore_label,
     OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"class-names", "FILE", READING_COMMANDS,
     "The classes in the order of their numbers, one a line.", set_class_names, OPTION_OF_CONTENT,
     OPTION_AFFECTS_READING},
    {"shape", "SHAPE", READING_COMMANDS,
     "The shape that each record's data must have, such as 28x28.", set_shape, OPTION_OF_CONTENT,
     OPTION_AFFECTS_READING},
    {"expect", "NAME:RULES", READING_COMMANDS,
     "Rules for a named array, as in policy:shape=362,range=0..1,sum=1. Also dtype=float32, "
     "values=-1/0/1, mask=legal, axis=last, tol=0.01 and nan=allow.",
     set_expect, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"struct", "FIELDS", READING_COMMANDS,
     "Read records of one size, as in board:uint8[2,8,8],policy:float32[65],value:float32. Also "
     "pad=N, header=N, endian=big and align=c.",
     set_struct, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"dataset-layout", "NAME", READING_COMMANDS,
     "How a folder is laid out: coco, yolo, voc, class-folders, masks, table, images, array-files "
     "or data-files.",
     set_dataset_layout, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"data", "NAME|INDEX", READING_COMMANDS, "The column, array or field that the network reads.",
     set_data, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"label", "NAME|INDEX", READING_COMMANDS,
     "The column, array or field that holds the labels, or `none`. Columns such as a,b,c each have "
     "0 or 1 for one class.",
     set_label, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"labels-file", "FILE", READING_COMMANDS, "The labels of an IDX or .npy input.",
     set_labels_file, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"columns", "LIST", READING_COMMANDS, "A table's features, by name or index: a,b,c or 1-784.",
     set_columns, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"id", "NAME|INDEX", READING_COMMANDS,
     "A column, array or field to carry along as an identifier.", set_id, OPTION_OF_CONTENT,
     OPTION_AFFECTS_READING},
    {"encoding", "NAME", READING_COMMANDS,
     "The encoding of tables and --class-names, such as gbk or cp1252. Default: UTF-8.",
     set_encoding, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"root", "DIR", READING_COMMANDS,
     "Where the paths in a table or a COCO file start. Default: its own folder.", set_root,
     OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"masks", "DIR", READING_COMMANDS, "A mask for each image, under the same name.", set_masks,
     OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"image-suffix", "TEXT", READING_COMMANDS, "How images' names end, such as _leftImg8bit.png.",
     set_image_suffix, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"mask-suffix", "TEXT", READING_COMMANDS, "How masks' names end, such as _gtFine_labelIds.png.",
     set_mask_suffix, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"mask-map", "MAP|FILE", READING_COMMANDS,
     "The classes of masks' values or colours: 255=1, 128..255=1, #ff0000=2, or a file of colours.",
     set_mask_map, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_AFFECTS_READING},
    {"box-format", "FORM", READING_COMMANDS,
     "What the four numbers of a box in Parquet, Arrow or JSON Lines are: xywh, xyxy, cxcywh, or "
     "`none` if they are no box. Default: the form that fits the images.",
     set_box_format, OPTION_OF_CONTENT, OPTION_AFFECTS_READING},
    {"stats", NULL, DATASET_COMMANDS, "Decode JPEG fully, for pixel statistics.", set_stats,
     OPTION_OF_CONTENT, 0},
    {"dtype", "TYPE", COMMAND_CONVERT, "Store the data as this type, such as float16.", set_dtype,
     OPTION_OF_CONTENT, 0},
    {"normalize", NULL, COMMAND_CONVERT, "Scale 8- and 16-bit pixels to 0..1.", set_normalize,
     OPTION_OF_CONTENT, 0},
    {"layout", "nchw|nhwc", COMMAND_CONVERT, "Put pictures' channels first or last.", set_layout,
     OPTION_OF_CONTENT, 0},
    {"resize", "HxW", COMMAND_CONVERT, "Resize pictures, and their masks and boxes with them.",
     set_resize, OPTION_OF_CONTENT, 0},
    {"fit", "MODE", COMMAND_CONVERT,
     "How --resize meets another aspect ratio: crop, pad, stretch, or short to scale only the "
     "short side to that size. "
     "Default: pad for images with boxes, and otherwise crop.",
     set_fit, OPTION_OF_CONTENT, 0},
    {0},
};

const char *first_conversion_option(const struct array_options *options)
{
    if (options->has_dtype)
        return "dtype";
    if (options->normalize)
        return "normalize";
    return options->layout ? "layout" : options->resize.height ? "resize" : NULL;
}

void array_options_free(struct array_options *options)
{
    char *const texts[] = {options->label,       options->data,         options->id,
                           options->labels_file, options->class_names,  options->root,
                           options->masks,       options->image_suffix, options->mask_suffix};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&options->columns);
    buffer_free(&options->expectations);
    buffer_free(&options->records.members);
    buffer_free(&options->mask_map.ranges);
}
