/* The rules about two annotated sets: their classes must agree, and their images must differ. */
#include "formats/arrays/annotations/finder.h"

#include "base/files.h"
#include "base/text.h"

static const char *name_of(const struct annotated_set *set)
{
    return *set->base.folder ? set->base.folder : set->catalog->path;
}

static const char *class_name(const struct class_list *classes, size_t index)
{
    return index < classes->count ? classes->names[index] : "(none)";
}

/* Returns true if it has added a finding. */
static bool compare_classes(struct finder *finder, const struct annotated_set *set,
                            const struct annotated_set *other)
{
    const struct class_list *a = &set->classes, *b = &other->classes;
    const struct dataset *dataset = finder->search.gathering->dataset;
    const bool are_joined = dataset->purpose == PURPOSE_SHARDS || converts_formats(dataset);
    const bool is_one_task =
        set->base.format == other->base.format && strcmp(set->task, other->task) == 0;
    if (!a->names || !b->names || a->names == b->names ||
        (are_joined ? dataset->classes_are_named_by_option : !is_one_task))
        return false;
    for (size_t i = 0; i < max_u64(a->count, b->count); i++) {
        const bool is_in_both = i < min_u64(a->count, b->count);
        if (is_in_both && strcmp(a->names[i], b->names[i]) == 0 &&
            (!a->ids || !b->ids || are_joined || strcmp(a->ids[i], b->ids[i]) == 0))
            continue;
        const bool is_same_name = is_in_both && strcmp(a->names[i], b->names[i]) == 0;
        add_whole_finding(
            finder->notices,
            dataset->purpose == PURPOSE_CHECK ? RULE_CLASS_MISMATCH : RULE_SCHEMA_MISMATCH,
            "class %zu %s \"%.100s\" in %.200s, and \"%.100s\" in %.200s; `convert` with "
            "--class-names numbers the classes of both by their names",
            i, is_same_name ? "has the id" : "is", is_same_name ? a->ids[i] : class_name(a, i),
            name_of(set), is_same_name ? b->ids[i] : class_name(b, i), name_of(other));
        return true;
    }
    return false;
}

/* Roboflow names each changed copy of stem.jpg as stem_jpg.rf.HASH.jpg. */
static struct span original_of(const struct annotated_image *image)
{
    const char *name = path_last_part(image->name), *mark = strstr(name, ".rf.");
    return mark ? span_of(name, (size_t)(mark - name)) : (struct span){0};
}

/* Counts the images of `set` that `other` has too, and gives one of them. */
static size_t count_common(struct finder *finder, const struct annotated_set *set,
                           const struct annotated_set *other, bool counts_copies,
                           const char **example)
{
    json_t *names = json_object();
    size_t count = 0;
    for (size_t pass = 0; pass < 2; pass++) {
        const struct annotated_set *from = pass ? set : other;
        for (const struct annotated_image *image = from->images; image < from->images + from->count;
             image++) {
            const bool is_shared =
                image->image && image->image->is_shared && set->catalog == other->catalog;
            const struct span name = is_shared       ? span_of_text(image->name)
                                     : counts_copies ? original_of(image)
                                                     : (struct span){0};
            if (name.at && pass == 0)
                finder->search.failed |=
                    json_object_setn_new_nocheck(names, (const char *)name.at, span_size(name),
                                                 json_null()) != 0;
            else if (name.at && json_object_getn(names, (const char *)name.at, span_size(name)) &&
                     count++ == 0)
                *example = image->name;
        }
    }
    json_decref(names);
    return count;
}

static void compare_images(struct finder *finder, const struct annotated_set *set,
                           const struct annotated_set *other)
{
    const struct dataset *dataset = finder->search.gathering->dataset;
    const enum split_rank rank = split_rank(set->base.split),
                          other_rank = split_rank(other->base.split);
    const bool is_one_format = set->base.format == other->base.format;
    const bool may_leak = rank && other_rank && rank != other_rank;
    const char *example = "";
    const size_t count = may_leak || dataset->purpose != PURPOSE_CHECK
                             ? count_common(finder, set, other, may_leak, &example)
                             : 0;
    if (count > 0 && may_leak) {
        add_whole_finding(
            finder->notices, RULE_LEAK, "%s image%s of %.200s, such as %.200s, %s also in %.200s%s",
            grouped(count).text, plural(count), name_of(set), example, count == 1 ? "is" : "are",
            name_of(other), strstr(example, ".rf.") ? ", by the names before \".rf.\"" : "");
        notice_set_doubt(finder->notices, true);
    } else if (count > 0 &&
               !(dataset->is_cleaned && dataset->purpose == PURPOSE_COPY && is_one_format)) {
        /* Otherwise the output would have each image twice, or an image without its labels. */
        search_refuse(
            &finder->search, "%.200s (%s) and %.200s (%s) annotate the same images; %s",
            name_of(other), other->base.format->name, name_of(set), set->base.format->name,
            is_one_format ? "give one of the two files" : "--dataset-layout says which to read");
    }
}

void link_set(struct finder *finder, struct annotated_set *set)
{
    const size_t max_compared = 16;
    struct annotated_set **link = finder->search.gathering->annotated_sets;
    bool differs = false;
    for (size_t i = 0; *link; link = &(*link)->next, i++) {
        differs = differs || (i < max_compared && compare_classes(finder, set, *link));
        if (i < max_compared)
            compare_images(finder, set, *link);
    }
    *link = set;
}
