/* An option that has nothing to act on would let a user believe that something was checked. */
#include "src/commands/run.h"

#include "formats/arrays/family.h"
#include "formats/arrays/stats.h"
#include "src/options/array_options.h"

/* What the data turned out to have. */
enum {
    HAS_ARRAYS = 1 << 0,
    HAS_CLASSES = 1 << 1,
    HAS_GROUND_TRUTH = 1 << 2,
    HAS_DATA = 1 << 3,
    HAS_ID = 1 << 4,
    HAS_PICTURES = 1 << 5,
    HAS_TABLE = 1 << 6,
    HAS_LISTED_IMAGES = 1 << 7,
    HAS_NAMED_FIELDS = 1 << 8,
    HAS_MASK_FILES = 1 << 9,
    HAS_SHARD_OUTPUT = 1 << 10,
    HAS_RESIZE = 1 << 11,
    HAS_TEXT = 1 << 12,
    HAS_MASKS = 1 << 13,
    HAS_BOX_LISTS = 1 << 14,
    HAS_INDICES = 1 << 20, /* The data has classes, or the actions of self-play. */
};

#define NO_CLASSES                                                                                 \
    "the data has no labels or masks; --label, --labels-file or --masks says where they are"
#define NO_MASKS "it applies to a folder of images with masks, and there is none"
#define NO_NAMES "the data has no named columns, arrays or fields"

static const struct {
    const char *option;
    unsigned needs;
    const char *reason;
} needs[] = {
    {"classes", HAS_CLASSES, NO_CLASSES},
    {"class-names", HAS_CLASSES, NO_CLASSES},
    {"ignore-label", HAS_INDICES, NO_CLASSES},
    {"label", HAS_NAMED_FIELDS, NO_NAMES},
    {"label", HAS_GROUND_TRUTH, "no input has such labels"},
    {"labels-file", HAS_GROUND_TRUTH, "it applies to an IDX or .npy input, and there is none"},
    {"data", HAS_NAMED_FIELDS, NO_NAMES},
    {"id", HAS_ID, "no input has such a field; a folder of images has `path`"},
    {"columns", HAS_TABLE, "it applies to a CSV table, and there is none"},
    {"encoding", HAS_TEXT, "it applies to a CSV table or to --class-names, and there is neither"},
    {"root", HAS_LISTED_IMAGES,
     "it applies to a table or a COCO file that lists images, and there is none"},
    {"masks", HAS_MASK_FILES, NO_MASKS},
    {"image-suffix", HAS_MASK_FILES, "it applies together with --masks"},
    {"mask-suffix", HAS_MASK_FILES, "it applies together with --masks"},
    {"mask-map", HAS_MASKS, "the data has no masks"},
    {"box-format", HAS_BOX_LISTS, "no Parquet, Arrow or JSON Lines input has images with boxes"},
    {"resize", HAS_PICTURES, "the data has no pictures"},
    {"layout", HAS_PICTURES, "the data has no pictures"},
    {"fit", HAS_RESIZE, "it applies together with --resize"},
    {"shard-size", HAS_SHARD_OUTPUT, "no shards are written"},
    {"shard-records", HAS_SHARD_OUTPUT, "no shards are written"},
};

static unsigned traits_of_group(const struct group_stats *group)
{
    const char *format = group->format ? group->format->format_group : "";
    const bool is_table = strcmp(format, "csv") == 0;
    const bool may_list_files = is_table || (group->format && group->format->has_whole_objects);
    unsigned traits = HAS_ARRAYS | (is_table ? HAS_TABLE | HAS_TEXT : 0) |
                      (strcmp(format, "images") != 0 ? HAS_NAMED_FIELDS : 0) |
                      (group->objects.traits & HAS_WHOLE_LISTS ? HAS_BOX_LISTS : 0) |
                      (group->objects.traits ? HAS_CLASSES | HAS_INDICES | HAS_LISTED_IMAGES : 0);
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field *field = &group_field(group, i)->field;
        traits |=
            (field_holds_classes(field) ? HAS_CLASSES | HAS_INDICES : 0) |
            (field->play_role == PLAY_ACTION ? HAS_INDICES : 0) |
            (field->role == ROLE_MASK ? HAS_MASKS : 0) |
            (field_is_ground_truth(field) || field_holds_classes(field) ? HAS_GROUND_TRUTH : 0) |
            (field->role == ROLE_ID ? HAS_ID : 0) |
            (field->form == FORM_IMAGE || field->form == FORM_LIST ||
                     shape_geometry(&field->shape).is_picture
                 ? HAS_PICTURES
                 : 0) |
            (may_list_files && field->form == FORM_IMAGE ? HAS_LISTED_IMAGES : 0);
    }
    /* The options of a training set are often given for its test set too, which has no labels. */
    return traits |
           (split_may_lack_labels(group->split.text) ? HAS_CLASSES | HAS_INDICES | HAS_GROUND_TRUTH
                                                     : 0);
}

static unsigned traits_of_run(const struct run *run)
{
    const struct sv_options *options = run->job.options;
    const struct array_stats *stats = run->run_result.stats[family_index(&array_family)];
    const bool has_mask_files =
        options->arrays.masks && run->inputs.description.layouts & LAYOUT_BIT(LAYOUT_MASKS);
    unsigned traits = (has_mask_files ? HAS_MASK_FILES : 0) |
                      (run->job.dataset.purpose == PURPOSE_SHARDS ? HAS_SHARD_OUTPUT : 0) |
                      (options->arrays.resize.height ? HAS_RESIZE : 0) |
                      (options->arrays.boxes == BOXES_DENIED ? HAS_BOX_LISTS : 0) |
                      (options->arrays.class_names ? HAS_TEXT : 0);
    for (size_t i = 0; stats && i < group_count(stats); i++)
        traits |= traits_of_group(group_at(stats, i));
    return traits;
}

static bool is_given(const struct sv_options *options, const char *name)
{
    return json_object_get(options->given, name) &&
           !(strcmp(name, "label") == 0 && options_deny_label(&options->arrays));
}

bool options_have_acted(const struct run *run, struct error *err)
{
    const struct sv_options *options = run->job.options;
    const unsigned traits = traits_of_run(run);
    for (const struct option_info *option = array_option_table; option->name; option++) {
        if (!(traits & HAS_ARRAYS) && is_given(options, option->name) &&
            strcmp(option->name, "dataset-layout") != 0)
            return fail(err,
                        "--%s has nothing to act on: it applies to arrays, tables and images, and "
                        "there are none",
                        option->name);
    }
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (!(traits & needs[i].needs) && is_given(options, needs[i].option))
            return fail(err, "--%s has nothing to act on: %s", needs[i].option, needs[i].reason);
    }
    return true;
}
