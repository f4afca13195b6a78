#include "src/discover/description.h"

#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/io/name_words.h"
#include "src/discover/input.h"

enum {
    MAX_GROUPS = 24, /* Files of further unknown kinds are counted together. */
    MAX_EXAMPLES_OF_KIND = 3,
    MAX_EXTENSION = 12,
    MAX_PLOTS = 3, /* So few images beside a dataset are plots or a cover. */
};

static const struct coding as_paths = ITEMS_OF(char *, &as_text, MAX_EXAMPLES_OF_KIND);

static const struct state_member group_members[] = {
    MEMBER("kind", struct file_group, kind, &as_text),
    MEMBER("files", struct file_group, files, &as_count),
    MEMBER("bytes", struct file_group, bytes, &as_count),
    MEMBER("examples", struct file_group, examples, &as_paths),
};

static bool load_group(const struct state_member *member, void *zeros, const json_t *saved)
{
    return load_struct(member, zeros, saved) && ((struct file_group *)zeros)->kind;
}

static const struct coding as_group = {.save = save_struct,
                                       .load = load_group,
                                       .members = group_members,
                                       .count = COUNT_OF(group_members)};
static const struct coding as_groups = ITEMS_OF(struct file_group, &as_group, UINT16_MAX);

static const struct state_member description_members[] = {
    MEMBER("layouts", struct description, layouts, &as_bit_set),
    MEMBER("unread", struct description, unread, &as_groups),
    MEMBER("copied", struct description, copied, &as_groups),
};
const struct coding as_description = STRUCT_OF(description_members);

static void free_group(struct file_group *group)
{
    free(group->kind);
    free(group->meaning);
    strings_free(&group->examples);
}

static void free_groups(struct buffer *groups)
{
    for (size_t i = 0; i < file_group_count(groups); i++)
        free_group(file_group_at(groups, i));
    buffer_free(groups);
}

void description_free(struct description *description)
{
    free_groups(&description->unread);
    free_groups(&description->copied);
}

static struct file_group *find_group(const struct buffer *groups, const char *kind)
{
    for (size_t i = 0; i < file_group_count(groups); i++) {
        if (strcmp(file_group_at(groups, i)->kind, kind) == 0)
            return file_group_at(groups, i);
    }
    return NULL;
}

/* Returns NULL without memory. */
static struct file_group *group_of(struct buffer *groups, const struct entry *entry)
{
    const struct file_type *type = entry->left_as;
    const char *extension = (const char *)path_without_extension(entry->name).end;
    char unknown[MAX_EXTENSION + sizeof " files"];
    snprintf(unknown, sizeof unknown, "%.*s files", MAX_EXTENSION, extension);
    const bool is_nameless =
        !*extension || strlen(extension) > MAX_EXTENSION ||
        (file_group_count(groups) >= MAX_GROUPS && !find_group(groups, unknown));
    const char *kind = type->kind ? type->kind : is_nameless ? "other files" : unknown;
    struct file_group *group = find_group(groups, kind);
    if (group)
        return group;
    struct file_group added = {.kind = strdup(kind),
                               .meaning = strdup(type->meaning ? type->meaning : ""),
                               .is_data = type->use == USE_DATA};
    group = added.kind && added.meaning ? buffer_extend(groups, sizeof added) : NULL;
    if (group)
        *group = added;
    else
        free_group(&added);
    return group;
}

static bool count_file(struct buffer *groups, const struct catalog *catalog,
                       const struct entry *entry)
{
    struct file_group *group = group_of(groups, entry);
    if (!group)
        return false;
    group->bytes += entry->place.size;
    if (group->files++ >= MAX_EXAMPLES_OF_KIND)
        return true;
    char *path = catalog->is_archive ? text_printf("%s: %s%s%s", catalog->path,
                                                   catalog->member ? catalog->member : "",
                                                   catalog->member ? "/" : "", entry->name)
                                     : strdup(entry->place.path);
    if (path)
        strings_add(&group->examples, path);
    free(path);
    return path && !group->examples.failed;
}

/* Adds the bytes of the files that the inputs' sizes leave out to `read_bytes`. */
static bool count_catalog(struct description *description, const struct catalog *catalog,
                          uint64_t *read_bytes)
{
    bool going = true;
    for (size_t i = 0; going && catalog->mirror && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        const struct file_type *type = entry->left_as;
        *read_bytes += entry->is_listed || entry->is_claimed ? entry->place.size : 0;
        if (type && type->use >= USE_UNKNOWN)
            going = count_file(&description->unread, catalog, entry);
        else if (type && type->use != USE_COMPANION && type->kind)
            going = count_file(&description->copied, catalog, entry);
    }
    return going;
}

static uint64_t bytes_of_inputs(const struct buffer *inputs, struct description *description)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < BUFFER_COUNT(inputs, struct input); i++) {
        const struct input *input = &BUFFER_ITEMS(inputs, struct input)[i];
        bytes += input->format || input->seems_data || input->is_companion ? input->size : 0;
        if (input->format && !input->skipped && !input->bundle &&
            !(input->entry && input->entry->listed))
            description->layouts |= LAYOUT_BIT(input->memory ? LAYOUT_MEMORY : LAYOUT_DATA_FILES);
    }
    return bytes;
}

static int compare_groups(const void *left, const void *right)
{
    const struct file_group *a = left, *b = right;
    if (a->is_data != b->is_data)
        return b->is_data - a->is_data;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->kind, b->kind);
}

static void forget_plots(struct buffer *groups)
{
    struct file_group *group = find_group(groups, stray_image_type.kind);
    if (!group || group->files > MAX_PLOTS)
        return;
    free_group(group);
    *group = *file_group_at(groups, file_group_count(groups) - 1);
    groups->size -= sizeof *group;
}

static bool are_all_self_play(const struct buffer *inputs)
{
    for (size_t i = 0; i < BUFFER_COUNT(inputs, struct input); i++) {
        const struct input *input = &BUFFER_ITEMS(inputs, struct input)[i];
        if (input->format && !input->skipped && !input->format->family->positions &&
            !input->format->traits.has_known_schema)
            return false;
    }
    return true;
}

/* A position holds its own move and result, so no other file can have its labels. */
static void doubt_labels_of_self_play(struct input_list *list)
{
    struct file_group *group = find_group(&list->description.unread, UNREAD_LABELS);
    if (group && are_all_self_play(&list->items) && are_all_self_play(&list->partition.others))
        group->is_data = false;
}

static void report_unread(struct input_list *list, uint64_t read_bytes)
{
    const struct buffer *groups = &list->description.unread;
    uint64_t unknown_bytes = 0;
    for (size_t i = 0; i < file_group_count(groups); i++)
        unknown_bytes += file_group_at(groups, i)->is_data ? 0 : file_group_at(groups, i)->bytes;
    for (size_t i = 0; i < file_group_count(groups); i++) {
        const struct file_group *group = file_group_at(groups, i);
        const bool outweighs = !group->is_data && unknown_bytes > read_bytes;
        add_whole_finding(
            &list->notices, RULE_UNREAD_DATA, "%s file%s of %s byte%s %s not read%s: %.200s is %s",
            grouped(group->files).text, plural(group->files), grouped(group->bytes).text,
            plural(group->bytes), group->files == 1 ? "was" : "were",
            outweighs ? ", and unread files outweigh the data" : "",
            strings_get(&group->examples, 0), group->meaning);
        notice_set_doubt(&list->notices, !group->is_data && !outweighs);
    }
}

static bool lie_in_one_folder(const char *path, const char *other)
{
    const size_t length = span_size(path_folders(path));
    return length == span_size(path_folders(other)) && strncmp(path, other, length) == 0;
}

/* A loader that takes all tars of a folder as shards would meet samples without labels. */
static void report_tars_among_shards(struct input_list *list)
{
    const char *shard = NULL;
    for (size_t i = 0; !shard && i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        shard =
            input->format && strcmp(input->format->name, "webdataset") == 0 ? input->path : NULL;
    }
    for (size_t i = 0; shard && i < BUFFER_COUNT(&list->catalogs, struct catalog *); i++) {
        const struct catalog *catalog = BUFFER_ITEMS(&list->catalogs, struct catalog *)[i];
        if (catalog->is_archive && catalog->has_samples && !text_ends_with(catalog->path, ".zip") &&
            lie_in_one_folder(catalog->path, shard))
            add_whole_finding(
                &list->notices, RULE_SCHEMA_MISMATCH,
                "%.200s holds a folder of images, and lies among WebDataset shards; "
                "--format webdataset reads it as a shard, and --exclude leaves it out",
                catalog->path);
    }
}

/* A folder that lacks the stated layout fails like one whose fields have changed. */
static void report_missing_layouts(struct input_list *list, unsigned stated)
{
    for (enum dataset_layout layout = 0; layout < DATASET_LAYOUTS; layout++) {
        if (stated & ~list->description.layouts & LAYOUT_BIT(layout))
            add_whole_finding(&list->notices, RULE_SCHEMA_MISMATCH,
                              "--dataset-layout says %s (%s), and no input is laid out so",
                              layout_texts[layout].name, layout_texts[layout].summary);
    }
}

bool description_complete(struct input_list *list, const struct job *job)
{
    struct description *description = &list->description;
    if (description->is_complete)
        return true;
    description->is_complete = true;
    uint64_t read_bytes = bytes_of_inputs(&list->items, description) +
                          bytes_of_inputs(&list->partition.others, description);
    for (size_t i = 0; i < BUFFER_COUNT(&list->catalogs, struct catalog *); i++) {
        if (!count_catalog(description, BUFFER_ITEMS(&list->catalogs, struct catalog *)[i],
                           &read_bytes))
            return false;
    }
    forget_plots(&description->unread);
    doubt_labels_of_self_play(list);
    if (description->unread.size > 0)
        qsort(description->unread.data, file_group_count(&description->unread),
              sizeof(struct file_group), compare_groups);
    report_unread(list, read_bytes);
    report_tars_among_shards(list);
    report_missing_layouts(list, job->options->arrays.dataset_layouts);
    return !list->notices.failed;
}
