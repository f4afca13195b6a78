/* Writes the statistics as reports and manifests give them. */
#include <math.h>

#include "formats/arrays/stats.h"

static double deviation(const struct moments *moments)
{
    return sqrt(moments->squares / (double)moments->count);
}

static void put_values(json_t **object, const struct field_stats *stats)
{
    const struct moments all = field_stats_moments(stats);
    if (stats->lacks_values || all.count == 0)
        return;
    json_t *means = json_array();
    json_t *deviations = json_array();
    for (size_t i = 0; i < stats->channel_count; i++) {
        struct moments channel = stats->channels[i];
        moments_merge(&channel, &stats->grey);
        json_push(&means, json_from_real(channel.mean));
        json_push(&deviations, json_from_real(deviation(&channel)));
    }
    json_put(object, "min", json_from_real(all.min));
    json_put(object, "max", json_from_real(all.max));
    json_put(object, "mean", json_from_real(all.mean));
    json_put(object, "std", json_from_real(deviation(&all)));
    json_put(object, "channel_mean", means);
    json_put(object, "channel_std", deviations);
}

static json_t *field_to_json(const struct field_stats *stats)
{
    struct shape shape = stats->first.shape;
    if (stats->field.form == FORM_IMAGE && shape.rank == 2 && stats->channel_count > 1)
        shape.dims[shape.rank++] = stats->channel_count;
    const bool has_shape = !stats->varies && stats->field.form != FORM_TEXT;
    json_t *object = json_pack("{ss so so}", "dtype", dtype_code(stats->widest), "shape",
                               has_shape ? json_from_counts(shape.dims, shape.rank) : json_null(),
                               "records", json_from_count(stats->records));
    put_values(&object, stats);
    return object;
}

/* Returns an array with a count for each class, or null if it would be too long. */
static json_t *counts_to_json(const struct histogram *histogram, uint64_t classes)
{
    struct buffer bins = {0};
    histogram_list(histogram, &bins);
    const size_t used = BUFFER_COUNT(&bins, struct bin);
    const int64_t last = used ? BUFFER_ITEMS(&bins, struct bin)[used - 1].value : -1;
    const uint64_t length = max_u64(classes, last < 0 ? 0 : (uint64_t)last + 1);
    const bool is_listed = length <= MAX_BINS && !histogram->is_partial;
    json_t *counts = bins.failed ? NULL : is_listed ? json_array() : json_null();
    for (uint64_t i = 0; is_listed && i < length; i++)
        json_push(&counts, json_from_count(histogram_count(histogram, (int64_t)i)));
    buffer_free(&bins);
    return counts;
}

static json_t *labels_to_json(const struct group_stats *group, const struct field *field,
                              const struct dataset *dataset, const struct buffer *names)
{
    const struct label_stats *labels = &group->labels;
    struct histogram numbers = {0};
    histogram_merge(&numbers, &labels->numbers);
    for (size_t i = 0; labels->names && i < strings_count(names); i++)
        histogram_add(&numbers, (int64_t)i, count_at(labels->names, strings_get(names, i)));
    json_t *counts = counts_to_json(&numbers, labels->names ? strings_count(names)
                                                            : dataset_classes(dataset, field));
    histogram_free(&numbers);
    return json_pack("{so so}", "counts", counts, "ignored", json_from_count(labels->ignored));
}

static json_t *objects_to_json(const struct group_stats *total, const struct dataset *dataset,
                               const struct buffer *names)
{
    const struct object_stats *objects = &total->objects;
    const struct field *field = group_class_field(total);
    const bool has_classes = !field || field->role >= ROLE_MASK;
    json_t *object =
        has_classes
            ? labels_to_json(total,
                             field && field->role == ROLE_BOX_LABELS ? field : &(struct field){0},
                             dataset, names)
            : json_object();
    json_put(&object, "count", json_from_count(objects->count));
    json_put(&object, "per_image", counts_to_json(&objects->per_image, 0));
    json_put(&object, "by_size", json_from_counts(objects->by_size, BOX_SIZE_BINS));
    return object;
}

static json_t *split_to_json(const struct array_stats *stats, const struct dataset *dataset,
                             const char *split, const struct buffer *names)
{
    struct group_stats total = {0};
    json_t *tensors = stats_total(stats, split, &total) ? json_object() : NULL;
    for (size_t i = 0; i < group_field_count(&total); i++) {
        const struct field_stats *field = group_field(&total, i);
        if (field->records > 0 && !field->field.describes_objects &&
            field->field.role != ROLE_LABELS)
            json_put(&tensors, field->field.title, field_to_json(field));
    }
    json_t *object =
        json_pack("{so so}", "records", json_from_count(total.records), "tensors", tensors);
    const struct field_stats *label = group_find_role(&total, ROLE_LABEL);
    const struct field_stats *mask = group_find_role(&total, ROLE_MASK);
    const struct field_stats *lists = group_find_role(&total, ROLE_LABELS);
    if (lists && !label)
        json_put(&object, "labels", labels_to_json(&total, &lists->field, dataset, names));
    if (total.objects.traits)
        json_put(&object, "objects", objects_to_json(&total, dataset, names));
    put_play_stats(&object, &total.play);
    if (total.images.count > 0)
        json_put(&object, "images", image_stats_to_json(&total.images));
    if (label)
        json_put(&object, "label", labels_to_json(&total, &label->field, dataset, names));
    if (mask)
        json_put(
            &object, "mask",
            json_pack("{so}", "counts",
                      counts_to_json(&total.mask_values, dataset_classes(dataset, &mask->field))));
    group_free(&total);
    return object;
}

json_t *array_stats_to_json(const void *opaque, const struct dataset *dataset, const char *split)
{
    const struct array_stats *stats = opaque;
    struct buffer names = {0};
    stats_class_names(stats, dataset, &names);
    json_t *object = split_to_json(stats, dataset, split, &names);
    if (strings_count(&names) > 0 || names.failed)
        json_put(&object, "class_names", json_from_strings(&names));

    json_t *splits = json_object();
    for (size_t i = 0; !split && i < group_count(stats); i++) {
        const char *name = group_at(stats, i)->split.text;
        if (*name && group_at(stats, i)->format && !json_object_get(splits, name))
            json_put(&splits, name, split_to_json(stats, dataset, name, &names));
    }
    if (splits && json_object_size(splits) == 0)
        json_decref(splits);
    else
        json_put(&object, "splits", splits);
    strings_free(&names);
    return object;
}
