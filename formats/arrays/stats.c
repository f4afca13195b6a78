#include "formats/arrays/stats.h"

#include "formats/arrays/family.h"

enum {
    MAX_GROUPS = 4 * MAX_SPLITS,
    MAX_VARIANTS = 2 * MAX_GROUPS,
    MAX_SMALL_LABELS = 1024,
    LABEL_LANES =
        4, /* With one counter for each label, a run of equal labels would stall the CPU. */
};

struct field_stats *group_find(const struct group_stats *group, const char *title, size_t likely)
{
    const size_t count = group_field_count(group);
    for (size_t step = 0; step < count; step++) {
        struct field_stats *stats = group_field(group, (likely + step) % count);
        if (strcmp(stats->field.title, title) == 0)
            return stats;
    }
    return NULL;
}

struct field_stats *group_find_role(const struct group_stats *group, enum role role)
{
    for (size_t i = 0; i < group_field_count(group); i++) {
        if (group_field(group, i)->field.role == role)
            return group_field(group, i);
    }
    return NULL;
}

const struct field *group_class_field(const struct group_stats *group)
{
    static const enum role roles[] = {ROLE_LABEL, ROLE_LABELS, ROLE_BOX_LABELS, ROLE_MASK};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (group_find_role(group, roles[i]))
            return &group_find_role(group, roles[i])->field;
    }
    return NULL;
}

struct group_stats *stats_group(struct array_stats *stats, const struct array_format *format,
                                const struct split_name *split)
{
    for (size_t i = 0; i < group_count(stats); i++) {
        struct group_stats *group = group_at(stats, i);
        if (share_format_group(group->format, format) &&
            strcmp(group->split.text, split->text) == 0)
            return group;
    }
    if (group_count(stats) >= MAX_GROUPS && split->text[0])
        return stats_group(stats, format, &(struct split_name){""});
    struct group_stats *group = buffer_extend(&stats->groups, sizeof *group);
    if (group)
        *group = (struct group_stats){.split = *split, .format = format};
    return group;
}

static void note_observed(struct field_stats *stats, const struct observed_value *observed)
{
    if (stats->records == 0) {
        stats->first = *observed;
        stats->widest = observed->dtype;
    } else if (!stats->varies && !shape_equal(&stats->first.shape, &observed->shape)) {
        stats->other = *observed;
        stats->varies = true;
    }
    stats->mixes_dtypes |= observed->dtype != stats->widest;
    stats->widest = observed->dtype > stats->widest ? observed->dtype : stats->widest;
}

void field_stats_add(struct field_stats *stats, const struct observed_value *observed,
                     uint64_t records, size_t channels, const struct summary *summary)
{
    note_observed(stats, observed);
    stats->records += records;
    stats->elements += records * shape_elements(&observed->shape);
    stats->channel_count = max_u64(stats->channel_count, channels);
    stats->lacks_values |= !summary;
    for (size_t i = 0; summary && i < channels; i++)
        moments_merge(channels == 1 ? &stats->grey : &stats->channels[i], &summary->channels[i]);
}

struct moments field_stats_moments(const struct field_stats *stats)
{
    struct moments all = {0};
    /* Grey pixels count in each channel, as they do once they are converted. */
    for (size_t i = 0; i < stats->channel_count; i++) {
        moments_merge(&all, &stats->channels[i]);
        moments_merge(&all, &stats->grey);
    }
    return all;
}

static void merge_field(struct field_stats *into, const struct field_stats *from)
{
    into->has_non_finite |= from->has_non_finite;
    into->is_binary |= from->is_binary;
    into->scale = into->scale ? into->scale : from->scale;
    if (from->records == 0)
        return;
    note_observed(into, &from->first);
    into->records += from->records;
    if (from->varies)
        note_observed(into, &from->other);
    into->mixes_dtypes |= from->mixes_dtypes;
    into->widest = from->widest > into->widest ? from->widest : into->widest;
    into->elements += from->elements;
    into->lacks_values |= from->lacks_values;
    into->channel_count = max_u64(into->channel_count, from->channel_count);
    moments_merge(&into->grey, &from->grey);
    for (size_t i = 0; i < MAX_CHANNELS; i++)
        moments_merge(&into->channels[i], &from->channels[i]);
}

static void add_equal_labels(struct label_stats *stats, const struct label_run *run, int64_t label,
                             uint64_t count)
{
    if (label_is_ignored(run->field, label)) {
        stats->ignored += run->is_counted ? count : 0;
        return;
    }
    stats->at_limit += run->classes && (uint64_t)label == run->classes ? count : 0;
    if (!run->classes && label >= 0)
        histogram_add(&stats->unbounded, label, count);
    if (run->is_counted) {
        histogram_add(&stats->numbers, label, count);
        stats->count += count;
    }
}

/* Sets `first`, `last` and `descends`. Call this before the run is added to `count`. */
static void note_label_order(struct label_stats *stats, const struct label_run *run)
{
    const int64_t *labels = run->labels;
    size_t first = 0;
    size_t end = run->count;
    while (first < end && label_is_ignored(run->field, labels[first]))
        first++;
    while (first < end && label_is_ignored(run->field, labels[end - 1]))
        end--;
    if (first == end)
        return;
    if (stats->count == 0)
        stats->first = stats->last = labels[first];
    int64_t previous = stats->last;
    for (size_t i = first; i < end && !stats->descends; i++) {
        if (labels[i] == previous || label_is_ignored(run->field, labels[i]))
            continue;
        stats->descends = labels[i] < previous;
        previous = labels[i];
    }
    stats->last = labels[end - 1];
}

/* Small labels are first counted in an array, which is much faster than the histograms. */
void label_stats_add(struct label_stats *stats, const struct label_run *run)
{
    if (run->is_counted)
        note_label_order(stats, run);
    const int64_t *labels = run->labels;
    const size_t count = run->count;
    const size_t limit = min_u64(count / LABEL_LANES, MAX_SMALL_LABELS);
    uint32_t small[MAX_SMALL_LABELS][LABEL_LANES];
    memset(small, 0, limit * sizeof *small);
    size_t done = 0;
    for (; done + LABEL_LANES <= count; done += LABEL_LANES) {
        for (size_t lane = 0; lane < LABEL_LANES; lane++) {
            const int64_t label = labels[done + lane];
            if ((uint64_t)label < limit)
                small[label][lane]++;
            else
                add_equal_labels(stats, run, label, 1);
        }
    }
    for (; done < count; done++)
        add_equal_labels(stats, run, labels[done], 1);
    for (size_t label = 0; label < limit; label++) {
        uint64_t total = 0;
        for (size_t lane = 0; lane < LABEL_LANES; lane++)
            total += small[label][lane];
        if (total > 0)
            add_equal_labels(stats, run, (int64_t)label, total);
    }
}

bool label_stats_add_name(struct label_stats *stats, const char *name, uint64_t count)
{
    stats->names = stats->names ? stats->names : json_object();
    json_t *known = json_object_get(stats->names, name);
    if (known)
        return json_integer_set(known, json_integer_value(known) + (json_int_t)count) == 0;
    const bool is_full = json_object_size(stats->names) == MAX_BINS;
    stats->numbers.is_partial |= is_full;
    return is_full || json_object_set_new_nocheck(stats->names, name, json_from_count(count)) == 0;
}

static bool merge_labels(struct label_stats *into, const struct label_stats *from)
{
    histogram_merge(&into->numbers, &from->numbers);
    histogram_merge(&into->unbounded, &from->unbounded);
    into->ignored += from->ignored;
    into->at_limit += from->at_limit;
    if (from->count > 0) {
        into->descends |= from->descends || (into->count && from->first < into->last);
        into->first = into->count ? into->first : from->first;
        into->last = from->last;
        into->count += from->count;
    }
    const char *name;
    json_t *count;
    json_object_foreach (from->names, name, count) {
        if (!label_stats_add_name(into, name, count_of(count)))
            return false;
    }
    return !into->numbers.failed && !into->unbounded.failed;
}

static bool group_merge(struct group_stats *into, const struct group_stats *from)
{
    const bool is_new = group_field_count(into) == 0;
    if (is_new) {
        memcpy(into->origin, from->origin, sizeof into->origin);
        json_decref(into->columns);
        into->columns = json_incref(from->columns);
        into->known_schema = from->known_schema;
    }
    for (size_t i = 0; i < group_field_count(from); i++) {
        struct field_stats added = *group_field(from, i);
        struct field_stats *known = is_new ? NULL : group_find(into, added.field.title, i);
        /* A field that the first input lacks is optional. */
        added.field.is_optional |= !is_new;
        if (known)
            merge_field(known, &added);
        else if (group_field_count(into) <= MAX_FIELDS)
            buffer_append(&into->fields, &added, sizeof added);
    }
    into->records += from->records;
    into->versions |= from->versions;
    play_stats_merge(&into->play, &from->play);
    into->rows += from->rows;
    into->sampled_rows += from->sampled_rows;
    into->sampled_zero_rows += from->sampled_zero_rows;
    into->zero_tail = from->zero_tail + (from->zero_tail == from->rows ? into->zero_tail : 0);
    histogram_merge(&into->mask_values, &from->mask_values);
    histogram_merge(&into->rejected_labels, &from->rejected_labels);
    return merge_labels(&into->labels, &from->labels) &&
           image_stats_merge(&into->images, &from->images) &&
           mask_stats_merge(&into->masks, &from->masks) &&
           object_stats_merge(&into->objects, &from->objects) && !into->fields.failed &&
           !from->fields.failed && !into->mask_values.failed;
}

bool stats_total(const struct array_stats *stats, const char *split, struct group_stats *total)
{
    for (size_t i = 0; i < group_count(stats); i++) {
        const struct group_stats *group = group_at(stats, i);
        if (group->format && (!split || strcmp(group->split.text, split) == 0) &&
            !group_merge(total, group))
            return false;
    }
    return true;
}

struct variant *stats_find_variant(const struct array_stats *stats, uint64_t digest)
{
    for (size_t i = 0; i < variant_count(stats); i++) {
        if (variant_at(stats, i)->digest == digest)
            return variant_at(stats, i);
    }
    return NULL;
}

void stats_add_variant(struct array_stats *stats, const struct variant *variant)
{
    struct variant *known = stats_find_variant(stats, variant->digest);
    if (known)
        known->inputs += variant->inputs;
    struct variant *added = known || variant_count(stats) >= MAX_VARIANTS
                                ? NULL
                                : buffer_extend(&stats->variants, sizeof *added);
    if (!added)
        return;
    *added = *variant;
    added->group.fields = (struct buffer){0};
    buffer_append(&added->group.fields, variant->group.fields.data, variant->group.fields.size);
    json_incref(added->group.columns);
    stats->variants.failed |= added->group.fields.failed;
}

bool array_stats_merge(const struct state_member *member, void *into, const void *from)
{
    (void)member;
    struct array_stats *total = into;
    const struct array_stats *part = from;
    if (!total->class_ids)
        total->class_ids = json_incref(part->class_ids);
    if (!total->class_names)
        total->class_names = json_incref(part->class_names);
    for (size_t i = 0; i < group_count(part); i++) {
        const struct group_stats *group = group_at(part, i);
        struct group_stats *sum = stats_group(total, group->format, &group->split);
        if (!sum || !group_merge(sum, group))
            return false;
    }
    if (!total->undecoded_field[0])
        copy_name(total->undecoded_field, part->undecoded_field);
    for (size_t i = 0; i < pool_count(&part->pools); i++)
        pools_add(&total->pools, pool_at(&part->pools, i));
    for (size_t i = 0; i < variant_count(part); i++)
        stats_add_variant(total, variant_at(part, i));
    return !part->groups.failed && !total->pools.failed && !total->variants.failed;
}

void group_free(struct group_stats *group)
{
    buffer_free(&group->fields);
    json_decref(group->columns);
    json_decref(group->labels.names);
    histogram_free(&group->labels.numbers);
    histogram_free(&group->labels.unbounded);
    histogram_free(&group->mask_values);
    image_stats_free(&group->images);
    histogram_free(&group->masks.presence);
    histogram_free(&group->objects.per_image);
    histogram_free(&group->rejected_labels);
}

void array_stats_free(void *opaque)
{
    struct array_stats *stats = opaque;
    for (size_t i = 0; i < group_count(stats); i++)
        group_free(group_at(stats, i));
    buffer_free(&stats->groups);
    for (size_t i = 0; i < variant_count(stats); i++)
        group_free(&variant_at(stats, i)->group);
    buffer_free(&stats->variants);
    pools_free(&stats->pools);
    json_decref(stats->class_names);
    json_decref(stats->class_ids);
}

void stats_class_names(const struct array_stats *stats, const struct dataset *dataset,
                       struct buffer *names)
{
    for (size_t i = 0; i < strings_count(&dataset->class_names); i++)
        strings_add(names, strings_get(&dataset->class_names, i));
    if (dataset->class_numbers)
        return;
    for (size_t i = 0; i < group_count(stats); i++) {
        const char *name;
        json_t *count;
        json_object_foreach (group_at(stats, i)->labels.names, name, count)
            strings_add(names, name);
    }
    strings_sort_distinct(names);
    for (size_t i = 0, own = strings_count(names) ? 0 : json_array_size(stats->class_names);
         i < own; i++)
        strings_add(names, text_of(json_array_get(stats->class_names, i)));
}
