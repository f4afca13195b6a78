/* Saves and loads the statistics of arrays, for parts and for resuming. */

#include <stdlib.h>

#include "formats/arrays/family.h"
#include "formats/arrays/known_schema.h"
#include "formats/arrays/stats.h"
#include "formats/common/saved_state.h"
#include "formats/registry.h"

static json_t *save_dtype(const struct state_member *member, const void *value)
{
    (void)member;
    return json_string(dtype_code(*(const enum dtype *)value));
}

static bool load_dtype(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    const enum dtype dtype = dtype_named(text_of(saved));
    *(enum dtype *)zeros = dtype;
    return dtype != DTYPE_COUNT;
}

static json_t *save_format_group(const struct state_member *member, const void *value)
{
    (void)member;
    return json_string((*(const struct array_format *const *)value)->format_group);
}

static bool load_format_group(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    for (const struct format *const *format = all_formats; *format; format++) {
        const struct array_format *priv =
            (*format)->family == &array_family ? (*format)->priv : NULL;
        if (priv && strcmp(priv->format_group, text_of(saved)) == 0) {
            *(const struct array_format **)zeros = priv;
            return true;
        }
    }
    return false;
}

static json_t *save_known_schema(const struct state_member *member, const void *value)
{
    (void)member;
    return json_string((*(const struct known_schema *const *)value)->name);
}

static bool load_known_schema(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    const struct known_schema *known_schema = known_schema_named(text_of(saved));
    *(const struct known_schema **)zeros = known_schema;
    return known_schema != NULL;
}

static json_t *save_strings(const struct state_member *member, const void *value)
{
    (void)member;
    const json_t *strings = *(json_t *const *)value;
    json_t *array = json_array();
    for (size_t i = 0; i < json_array_size(strings); i++) {
        const char *text = json_string_value(json_array_get(strings, i));
        json_push(&array, text ? save_text(text) : json_null());
    }
    return array;
}

static bool load_strings(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    json_t *strings = json_is_array(saved) ? json_array() : NULL;
    for (size_t i = 0; strings && i < json_array_size(saved); i++) {
        json_t *item = json_array_get(saved, i);
        char *text = load_text(item);
        json_push(&strings, json_is_null(item) ? item : json_string_nocheck(text));
        free(text);
    }
    *(json_t **)zeros = strings;
    return strings != NULL;
}

/* Saves one flat array, in which each name is followed by its count. */
static json_t *save_names(const struct state_member *member, const void *value)
{
    (void)member;
    json_t *names = *(json_t *const *)value;
    json_t *array = json_array();
    const char *name;
    json_t *count;
    json_object_foreach (names, name, count) {
        json_push(&array, save_text(name));
        json_push(&array, json_copy(count));
    }
    return array;
}

static bool load_count(const json_t *saved, uint64_t *count)
{
    return as_count.load(ITEM(uint64_t, &as_count), count, saved);
}

static bool load_names(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    json_t *names = *(json_t **)zeros = json_object();
    bool is_sound = names && json_is_array(saved) && json_array_size(saved) / 2 <= MAX_BINS;
    for (size_t i = 0; is_sound && i < json_array_size(saved); i += 2) {
        char *name = load_text(json_array_get(saved, i));
        uint64_t count;
        is_sound = name && load_count(json_array_get(saved, i + 1), &count) &&
                   json_object_set_new_nocheck(names, name, json_from_count(count)) == 0;
        free(name);
    }
    return is_sound;
}

/* "bins" is one flat array, in which each value is followed by its count. */
static json_t *save_histogram(const struct state_member *member, const void *value)
{
    (void)member;
    const struct histogram *histogram = value;
    struct buffer bins = {0};
    histogram_list(histogram, &bins);
    json_t *array = bins.failed ? NULL : json_array();
    for (size_t i = 0; i < BUFFER_COUNT(&bins, struct bin); i++) {
        json_push(&array, json_integer(BUFFER_ITEMS(&bins, struct bin)[i].value));
        json_push(&array, json_from_count(BUFFER_ITEMS(&bins, struct bin)[i].count));
    }
    buffer_free(&bins);
    return json_pack("{so sb}", "bins", array, "is_partial", histogram->is_partial);
}

static bool load_histogram(const struct state_member *member, void *zeros, const json_t *saved)
{
    (void)member;
    struct histogram *histogram = zeros;
    const json_t *bins = json_object_get(saved, "bins");
    histogram->is_partial = json_is_true(json_object_get(saved, "is_partial"));
    for (size_t i = 0; i < json_array_size(bins); i += 2) {
        const json_t *value = json_array_get(bins, i);
        uint64_t count;
        if (!json_is_integer(value) || !load_count(json_array_get(bins, i + 1), &count))
            return false;
        histogram_add(histogram, json_integer_value(value), count);
    }
    return json_is_array(bins) && !histogram->failed;
}

static const char *const form_names[] = {"dense", "list", "text", "image"};
static const char *const scale_names[] = {"unknown", "bytes", "unit", "centred"};

static const struct coding as_dtype = {.save = save_dtype, .load = load_dtype};
static const struct coding as_format_group = {.save = save_format_group, .load = load_format_group};
static const struct coding as_known_schema = {.save = save_known_schema, .load = load_known_schema};
static const struct coding as_strings = {.save = save_strings, .load = load_strings};
static const struct coding as_names = {.save = save_names, .load = load_names};
static const struct coding as_histogram = {.save = save_histogram, .load = load_histogram};
static const struct coding as_play_role = ENUM_OF(play_role_names);
static const struct coding as_role = ENUM_OF(role_names);
static const struct coding as_form = ENUM_OF(form_names);
static const struct coding as_scale = ENUM_OF(scale_names);
static const struct coding as_rank = UP_TO(MAX_RANK);
static const struct coding as_channel_count = UP_TO(MAX_CHANNELS);
static const struct coding as_ignored_count = UP_TO(MAX_IGNORED_LABELS);
static const struct coding as_words = ARRAY_OF(uint64_t, &as_word);

static const struct state_member shape_members[] = {
    MEMBER("rank", struct shape, rank, &as_rank),
    MEMBER("dims", struct shape, dims, &as_words),
};
static const struct coding as_shape = STRUCT_OF(shape_members);

static const struct state_member ignored_members[] = {
    MEMBER("count", struct ignored_labels, count, &as_ignored_count),
    MEMBER("values", struct ignored_labels, values, &as_words),
};
static const struct coding as_ignored = STRUCT_OF(ignored_members);

static const struct state_member field_members[] = {
    MEMBER("name", struct field, name, &as_name),
    MEMBER("alias", struct field, alias, &as_name),
    MEMBER("title", struct field, title, &as_name),
    MEMBER("role", struct field, role, &as_role),
    MEMBER("play_role", struct field, play_role, &as_play_role),
    MEMBER("form", struct field, form, &as_form),
    MEMBER("dtype", struct field, dtype, &as_dtype),
    MEMBER("has_shape", struct field, has_shape, &as_flag),
    MEMBER("shape", struct field, shape, &as_shape),
    MEMBER("is_optional", struct field, is_optional, &as_flag),
    MEMBER("may_widen", struct field, may_widen, &as_flag),
    MEMBER("allows_nan", struct field, allows_nan, &as_flag),
    MEMBER("describes_objects", struct field, describes_objects, &as_flag),
    MEMBER("is_never_written", struct field, is_never_written, &as_flag),
    MEMBER("lists_numbers", struct field, lists_numbers, &as_flag),
    MEMBER("classes", struct field, classes, &as_word),
    MEMBER("ignored", struct field, ignored, &as_ignored),
};
static const struct coding as_field = STRUCT_OF(field_members);

static const struct state_member observed_value_members[] = {
    MEMBER("dtype", struct observed_value, dtype, &as_dtype),
    MEMBER("shape", struct observed_value, shape, &as_shape),
    MEMBER("file", struct observed_value, file, &as_name),
};
static const struct coding as_observed_value = STRUCT_OF(observed_value_members);

static const struct state_member moments_members[] = {
    MEMBER("count", struct moments, count, &as_count),
    MEMBER("min", struct moments, min, &as_bits),
    MEMBER("max", struct moments, max, &as_bits),
    MEMBER("mean", struct moments, mean, &as_bits),
    MEMBER("squares", struct moments, squares, &as_bits),
};
static const struct coding as_moments = STRUCT_OF(moments_members);
static const struct coding as_channels = ARRAY_OF(struct moments, &as_moments);

static const struct state_member field_stats_members[] = {
    MEMBER("field", struct field_stats, field, &as_field),
    MEMBER("records", struct field_stats, records, &as_count),
    MEMBER("elements", struct field_stats, elements, &as_word),
    MEMBER("first", struct field_stats, first, &as_observed_value),
    MEMBER("other", struct field_stats, other, &as_observed_value),
    MEMBER("varies", struct field_stats, varies, &as_flag),
    MEMBER("mixes_dtypes", struct field_stats, mixes_dtypes, &as_flag),
    MEMBER("widest", struct field_stats, widest, &as_dtype),
    MEMBER("lacks_values", struct field_stats, lacks_values, &as_flag),
    MEMBER("channel_count", struct field_stats, channel_count, &as_channel_count),
    MEMBER("grey", struct field_stats, grey, &as_moments),
    MEMBER("channels", struct field_stats, channels, &as_channels),
    MEMBER("has_non_finite", struct field_stats, has_non_finite, &as_flag),
    MEMBER("scale", struct field_stats, scale, &as_scale),
};
static const struct coding as_field_stats = STRUCT_OF(field_stats_members);
static const struct coding as_fields =
    ITEMS_OF(struct field_stats, &as_field_stats, 2 * (uint64_t)MAX_FIELDS);

static const struct state_member labels_members[] = {
    MEMBER("numbers", struct label_stats, numbers, &as_histogram),
    MEMBER("unbounded", struct label_stats, unbounded, &as_histogram),
    MEMBER("names", struct label_stats, names, &as_names),
    MEMBER("count", struct label_stats, count, &as_count),
    MEMBER("ignored", struct label_stats, ignored, &as_count),
    MEMBER("at_limit", struct label_stats, at_limit, &as_count),
    MEMBER("first", struct label_stats, first, &as_word),
    MEMBER("last", struct label_stats, last, &as_word),
    MEMBER("descends", struct label_stats, descends, &as_flag),
};
static const struct coding as_labels = STRUCT_OF(labels_members);

static const struct state_member named_image_members[] = {
    MEMBER("width", struct named_image, width, &as_count),
    MEMBER("height", struct named_image, height, &as_count),
    MEMBER("name", struct named_image, name, &as_name),
};
static const struct coding as_named_image = STRUCT_OF(named_image_members);
static const struct coding as_named_images = ARRAY_OF(struct named_image, &as_named_image);
static const struct coding as_histograms = ARRAY_OF(struct histogram, &as_histogram);

static const struct state_member images_members[] = {
    MEMBER("count", struct image_stats, count, &as_count),
    MEMBER("grey", struct image_stats, grey, &as_count),
    MEMBER("widths", struct image_stats, widths, &as_histogram),
    MEMBER("heights", struct image_stats, heights, &as_histogram),
    MEMBER("measures", struct image_stats, measures, &as_histograms),
    MEMBER("smallest", struct image_stats, extremes[UNUSUALLY_SMALL], &as_named_images),
    MEMBER("most_oblong", struct image_stats, extremes[UNUSUALLY_OBLONG], &as_named_images),
    MEMBER("first_grey", struct image_stats, extremes[UNUSUALLY_GREY], &as_named_images),
};
static const struct coding as_images = STRUCT_OF(images_members);

static const struct state_member masks_members[] = {
    MEMBER("count", struct mask_stats, count, &as_count),
    MEMBER("in_rgb", struct mask_stats, in_rgb, &as_count),
    MEMBER("with_255_alone", struct mask_stats, with_255_alone, &as_count),
    MEMBER("presence", struct mask_stats, presence, &as_histogram),
};
static const struct coding as_masks = STRUCT_OF(masks_members);

static const struct state_member objects_members[] = {
    MEMBER("traits", struct object_stats, traits, &as_bit_set),
    MEMBER("listed", struct object_stats, listed, &as_count),
    MEMBER("overhanging", struct object_stats, overhanging, &as_count),
    MEMBER("most_keypoints", struct object_stats, most_keypoints, &as_count),
    MEMBER("count", struct object_stats, count, &as_count),
    MEMBER("by_size", struct object_stats, by_size, &as_counts),
    MEMBER("per_image", struct object_stats, per_image, &as_histogram),
};
static const struct coding as_objects = STRUCT_OF(objects_members);

static const struct state_member group_members[] = {
    MEMBER("split", struct group_stats, split, &as_name),
    MEMBER("format", struct group_stats, format, &as_format_group),
    MEMBER("origin", struct group_stats, origin, &as_name),
    MEMBER("records", struct group_stats, records, &as_count),
    MEMBER("rows", struct group_stats, rows, &as_count),
    MEMBER("zero_tail", struct group_stats, zero_tail, &as_count),
    MEMBER("sampled_rows", struct group_stats, sampled_rows, &as_count),
    MEMBER("sampled_zero_rows", struct group_stats, sampled_zero_rows, &as_count),
    MEMBER("fields", struct group_stats, fields, &as_fields),
    MEMBER("columns", struct group_stats, columns, &as_strings),
    MEMBER("domain", struct group_stats, known_schema, &as_known_schema),
    MEMBER("versions", struct group_stats, versions, &as_bits),
    MEMBER("labels", struct group_stats, labels, &as_labels),
    MEMBER("images", struct group_stats, images, &as_images),
    MEMBER("masks", struct group_stats, masks, &as_masks),
    MEMBER("objects", struct group_stats, objects, &as_objects),
    MEMBER("play", struct group_stats, play, &as_play_stats),
    MEMBER("mask_values", struct group_stats, mask_values, &as_histogram),
    MEMBER("rejected_labels", struct group_stats, rejected_labels, &as_histogram),
};
static const struct coding as_group = STRUCT_OF(group_members);
static const struct coding as_groups =
    ITEMS_OF(struct group_stats, &as_group, 8 * (uint64_t)MAX_SPLITS);

static const struct state_member stats_members[] = {
    MEMBER("groups", struct array_stats, groups, &as_groups),
    MEMBER("class_names", struct array_stats, class_names, &as_strings),
    MEMBER("class_ids", struct array_stats, class_ids, &as_strings),
    MEMBER("undecoded_field", struct array_stats, undecoded_field, &as_name),
};

/* Merging matches groups by split and fields by name, which a list of members cannot express. */
const struct coding as_array_stats = {.save = save_struct,
                                      .load = load_struct,
                                      .merge = array_stats_merge,
                                      .members = stats_members,
                                      .count = COUNT_OF(stats_members)};
