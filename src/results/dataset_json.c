#include "src/results/dataset_json.h"

#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/classes.h"
#include "formats/arrays/family.h"
#include "formats/arrays/stats.h"

enum {
    MAX_LISTED_CLASSES = 10,
};

/* The guesses that were made, in the order of `guess_names`. */
enum {
    GUESSED_LAYOUT = 1,
    GUESSED_DATA = 2,
    GUESSED_LABELS = 4,
    GUESSED_CLASSES = 8,
    GUESSED_PLAY = 16,
};

static const char *const guess_names[] = {"layout", "data", "labels", "classes", "self-play"};

struct describer {
    const struct job *job;
    const struct array_options *options;
    json_t *dataset, *not_checked;
    unsigned guesses;
};

static json_t *names_of_bits(unsigned bits, const char *const *names, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (bits >> i & 1)
            json_push(&list, json_string(names[i]));
    }
    return list;
}

/* A plain file of records needs no guess about its layout. */
static void describe_layouts(struct describer *describer, unsigned layouts)
{
    const char *names[DATASET_LAYOUTS];
    for (size_t i = 0; i < DATASET_LAYOUTS; i++)
        names[i] = layout_texts[i].name;
    const unsigned stated =
        describer->options->dataset_layouts | LAYOUT_BIT(LAYOUT_DATA_FILES) |
        LAYOUT_BIT(LAYOUT_MEMORY) | (describer->options->masks ? LAYOUT_BIT(LAYOUT_MASKS) : 0) |
        (options_deny_label(describer->options) ? LAYOUT_BIT(LAYOUT_IMAGES) : 0);
    describer->guesses |= layouts & ~stated ? GUESSED_LAYOUT : 0;
    json_put(&describer->dataset, "layouts", names_of_bits(layouts, names, DATASET_LAYOUTS));
}

static bool has_stated_roles(const struct group_stats *group)
{
    return group->known_schema ||
           is_one_of(group->format->format_group,
                     WORDS("images", "annotations", "shards", "cifar10", "cifar100", "idx"));
}

static json_t *field_to_json(const struct field_stats *stats, const struct group_stats *group)
{
    const struct field *field = &stats->field;
    const bool has_shape = field->form == FORM_IMAGE ? stats->records > 0 && !stats->varies
                                                     : field->form != FORM_TEXT && field->has_shape;
    const struct shape *shape = field->form == FORM_IMAGE ? &stats->first.shape : &field->shape;
    const char *source = !is_one_of(group->format->format_group, WORDS("images", "annotations"))
                             ? "field"
                         : field->role == ROLE_LABEL ? "folder names"
                                                     : "files";
    return json_pack("{so ss ss ss so}", "name",
                     json_from_bytes(field->alias[0] ? field->alias : field->name), "role",
                     field->play_role && !field_holds_classes(field)
                         ? play_role_names[field->play_role]
                         : role_name(field->role),
                     "source", source, "type",
                     field->form == FORM_IMAGE  ? "image"
                     : field->form == FORM_TEXT ? "text"
                                                : dtype_name(field->dtype),
                     "shape", has_shape ? json_from_counts(shape->dims, shape->rank) : json_null());
}

static void note_guesses(struct describer *describer, const struct group_stats *group)
{
    const struct array_options *options = describer->options;
    size_t candidates = 0;
    bool has_labels = false, has_stated_target = false;
    for (size_t i = 0; i < group_field_count(group); i++) {
        const struct field *field = &group_field(group, i)->field;
        candidates += field->role == ROLE_DATA || field->role == ROLE_PLAIN;
        has_labels |= field_is_ground_truth(field) || field->role == ROLE_LABELS;
        /* A range in --expect says that the field holds values to predict. */
        has_stated_target |=
            field->role == ROLE_TARGET && field_expectation(field, options)->has_range;
    }
    if (strcmp(group->format->format_group, "images") == 0 && has_labels)
        describer->guesses |= describer->guesses & GUESSED_LAYOUT ? GUESSED_LABELS : 0;
    for (size_t i = 0; i < group_field_count(group); i++)
        describer->guesses |= group_field(group, i)->field.play_role ? GUESSED_PLAY : 0;
    if (has_stated_roles(group))
        return;
    if (has_labels && !has_stated_target && !options->label && !options->labels_file)
        describer->guesses |= GUESSED_LABELS;
    if (candidates > 1 && group_find_role(group, ROLE_DATA) && !options->data &&
        !strings_count(&options->columns))
        describer->guesses |= GUESSED_DATA;
}

static bool has_ground_truth(const struct group_stats *group)
{
    return group_find_role(group, ROLE_LABEL) || group_find_role(group, ROLE_MASK) ||
           group_find_role(group, ROLE_TARGET) || group_find_role(group, ROLE_LABELS) ||
           group->objects.listed > 0;
}

static void describe_groups(struct describer *describer, const struct array_stats *stats,
                            bool has_labels)
{
    json_t *splits = json_array(), *fields = json_array(), *seen = json_object();
    for (size_t i = 0; i < group_count(stats); i++) {
        const struct group_stats *group = group_at(stats, i);
        if (!group->format)
            continue;
        note_guesses(describer, group);
        for (size_t j = 0; seen && j < group_field_count(group); j++) {
            const struct field_stats *field = group_field(group, j);
            if (json_object_get(seen, field->field.title) || field->field.describes_objects)
                continue;
            json_push(&fields, field_to_json(field, group));
            json_put(&seen, field->field.title, json_true());
        }
        const char *split = group->split.text;
        json_t *known = NULL;
        for (size_t j = 0; j < json_array_size(splits); j++)
            known = strcmp(text_at(json_array_get(splits, j), "name"), split) == 0
                        ? json_array_get(splits, j)
                        : known;
        if (known)
            json_integer_set(json_object_get(known, "records"),
                             (json_int_t)count_at(known, "records") + (json_int_t)group->rows);
        else if (*split)
            json_push(&splits,
                      json_pack("{ss so}", "name", split, "records", json_from_count(group->rows)));
        if (group_find_role(group, ROLE_BOXES) && !group_find_role(group, ROLE_DATA))
            json_push(&describer->not_checked,
                      json_sprintf("the images of %s, which were not found",
                                   *split ? split : "the annotations"));
        if (has_labels && !has_ground_truth(group))
            json_push(&describer->not_checked, json_sprintf("the labels of %s, which has none",
                                                            *split ? split : "an input"));
    }
    json_put(&describer->dataset, "splits", splits);
    json_put(&describer->dataset, "fields", seen ? fields : NULL);
    if (!seen)
        json_decref(fields);
    json_decref(seen);
}

static uint64_t end_of_values(const struct histogram *values, bool *has_memory)
{
    struct buffer bins = {0};
    histogram_list(values, &bins);
    const size_t used = BUFFER_COUNT(&bins, struct bin);
    const int64_t highest = used ? BUFFER_ITEMS(&bins, struct bin)[used - 1].value : -1;
    *has_memory &= !bins.failed;
    buffer_free(&bins);
    return highest < 0 ? 0 : (uint64_t)highest + 1;
}

static json_t *classes_to_json(struct describer *describer, const struct array_stats *stats,
                               const struct group_stats *total)
{
    const struct dataset *dataset = &describer->job->dataset;
    const struct field *source = group_class_field(total);
    if (!source)
        return json_null();
    struct buffer names = {0};
    stats_class_names(stats, dataset, &names);
    bool has_memory = !names.failed;
    uint64_t count = dataset_classes(dataset, source);
    if (!describer->options->classes && !dataset->classes_are_named_by_option && !source->classes &&
        !stats->class_names)
        describer->guesses |= GUESSED_CLASSES;
    count = count ? count : strings_count(&names);
    if (count == 0)
        count = end_of_values(
            source->role != ROLE_MASK ? &total->labels.numbers : &total->mask_values, &has_memory);
    json_t *first = has_memory ? json_array() : NULL;
    for (size_t i = 0; i < min_u64(strings_count(&names), MAX_LISTED_CLASSES); i++)
        json_push(&first, json_from_bytes(strings_get(&names, i)));
    strings_free(&names);
    return json_pack("{so so}", "count", json_from_count(count), "names", first);
}

static void describe_arrays(struct describer *describer, const struct array_stats *stats)
{
    struct group_stats total = {0};
    const bool has_memory = stats_total(stats, NULL, &total);
    describe_groups(describer, stats, has_ground_truth(&total));
    json_put(&describer->dataset, "classes",
             has_memory ? classes_to_json(describer, stats, &total) : NULL);
    const unsigned traits = total.objects.traits;
    if (traits)
        json_put(&describer->dataset, "objects",
                 json_pack("{so sb sb sb}", "count", json_from_count(total.objects.listed),
                           "polygons", (traits & HAS_POLYGONS) != 0, "masks",
                           (traits & HAS_RUN_LENGTHS) != 0, "keypoints",
                           (traits & HAS_KEYPOINTS) != 0));
    group_free(&total);
}

static void describe_groups_of_files(struct describer *describer, const struct buffer *groups,
                                     const char *reason)
{
    for (size_t i = 0; i < file_group_count(groups); i++) {
        const struct file_group *group = file_group_at(groups, i);
        char *text = text_printf("%s (%s %sfile%s)", group->kind, grouped(group->files).text,
                                 reason, plural(group->files));
        json_push(&describer->not_checked, text ? json_from_bytes(text) : NULL);
        free(text);
    }
}

static void describe_rules(struct describer *describer, const struct run_result *result)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_choices *choices = &describer->job->options->rules;
        if (choices->is_chosen[rule] && choices->severity[rule] == SEVERITY_OFF)
            json_push(&describer->not_checked,
                      json_sprintf("the rule %s, which is off", rule_info(rule)->name));
    }
    if (result->results.counts.rules[RULE_UNCHECKED].findings[SEVERITY_WARNING] > 0)
        json_push(&describer->not_checked, json_string("what the `unchecked` warnings name"));
}

json_t *dataset_to_json(const struct run_result *result, const struct input_list *inputs,
                        const struct job *job)
{
    static const struct array_stats no_arrays;
    struct describer describer = {.job = job,
                                  .options = &job->options->arrays,
                                  .dataset = json_object(),
                                  .not_checked = json_array()};
    describe_layouts(&describer, inputs->description.layouts);
    json_t *games = json_array();
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (result->stats[i] && all_families[i]->positions)
            json_push(&games, json_string(all_families[i]->name));
    }
    json_put(&describer.dataset, "positions", games);
    const struct array_stats *stats = result->stats[family_index(&array_family)];
    describe_arrays(&describer, stats ? stats : &no_arrays);
    describe_groups_of_files(&describer, &inputs->description.unread, "unread ");
    describe_groups_of_files(&describer, &inputs->description.copied, "");
    describe_rules(&describer, result);
    json_put(&describer.dataset, "guessed",
             names_of_bits(describer.guesses, guess_names, COUNT_OF(guess_names)));
    json_put(&describer.dataset, "not_checked", describer.not_checked);
    json_put(&describer.dataset, "baseline",
             result->is_compared ? json_from_bytes(job->options->ci.baseline) : json_null());
    return describer.dataset;
}

json_t *unread_to_json(const struct description *description)
{
    json_t *list = json_array();
    for (size_t i = 0; i < file_group_count(&description->unread); i++) {
        const struct file_group *group = file_group_at(&description->unread, i);
        json_push(&list,
                  json_pack("{so so so so}", "kind", json_from_bytes(group->kind), "files",
                            json_from_count(group->files), "bytes", json_from_count(group->bytes),
                            "examples", json_from_strings(&group->examples)));
    }
    return list;
}
