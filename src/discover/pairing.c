#include "src/discover/discover.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "formats/io/walk.h"
#include "formats/registry.h"

struct candidate {
    size_t index;
    const struct catalog *archive;
    char *key; /* The pairing key, prefixed with the file's folder. */
    char *part;
    int rank;
    bool is_label, is_vague;
};

static bool find_key(const char *name, const struct job *job, struct pair_key *key)
{
    for (const struct format *const *format = all_formats; *format; format++) {
        if ((*format)->layout.pair &&
            (*format)->layout.pair(path_last_part(name), &job->dataset, key))
            return true;
    }
    return false;
}

static const char *whole_name(const struct input *input)
{
    return input->archive ? input->entry_name : input->path;
}

static bool is_free(const struct input *input)
{
    return !input->skipped && !input->damage && !input->is_pipe && !input->is_shards &&
           !input->bundle;
}

/* Adds a file unless it is already an input. Either way, `index` gets its index. */
static bool add_file(struct input_list *list, const char *path, size_t *index, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(err, "%s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not a plain file", path);
    for (*index = 0; *index < input_count(list); ++*index) {
        const struct input *input = input_at(list, *index);
        if (!input->archive && input->device == status.st_dev && input->inode == status.st_ino)
            return true;
    }
    struct input *input = buffer_extend(&list->items, sizeof *input);
    if (!input)
        return fail_memory(err);
    *input = (struct input){.path = strdup(path),
                            .name = strdup(path_last_part(path)),
                            .expects_data = true,
                            .device = status.st_dev,
                            .inode = status.st_ino,
                            .size = (uint64_t)status.st_size,
                            .version = version_of(&status)};
    input->argument = input->place.path = input->path;
    return (input->path && input->name) || fail_memory(err);
}

static bool join(struct input *leader, struct input *partner, bool is_labels_file,
                 struct error *err)
{
    partner->is_companion = partner->skipped = true;
    leader->expects_data = leader->seems_data = true;
    const struct companion companion = {partner->name, partner->place, is_labels_file};
    buffer_append(&leader->companions, &companion, sizeof companion);
    return !leader->companions.failed || fail_memory(err);
}

static bool pair_by_option(struct input_list *list, const char *path, struct error *err)
{
    size_t labels;
    if (!add_file(list, path, &labels, err))
        return false;
    struct input *leader = NULL;
    for (size_t i = 0; i < input_count(list); i++) {
        struct input *input = input_at(list, i);
        if (i == labels || input->skipped || !input->expects_data)
            continue;
        if (leader)
            return fail(err, "--labels-file belongs to one input, and there are several");
        leader = input;
    }
    return (leader || fail(err, "--labels-file needs another file, of images or features")) &&
           join(leader, input_at(list, labels), true, err);
}

/* For a file that was given as an argument, adds the first partner of each higher rank that is in
 * the same folder. */
static bool add_partners(struct input_list *list, size_t index, const struct job *job,
                         struct error *err)
{
    const struct input *input = input_at(list, index);
    struct pair_key own;
    struct pair_key other;
    if (input->member || !is_free(input) || !find_key(input->path, job, &own) ||
        !own.seeks_partners)
        return true;
    char *folder = strndup(input->path, (size_t)(path_last_part(input->path) - input->path));
    struct buffer names = {0};
    bool going = folder || fail_memory(err);
    if (going)
        list_folder(*folder ? folder : ".", &names);
    for (size_t i = 0; going && i < strings_count(&names); i++) {
        if (!find_key(strings_get(&names, i), job, &other) || strcmp(own.key, other.key) != 0 ||
            other.rank <= own.rank)
            continue;
        char *path = path_join(folder, strings_get(&names, i));
        going = path ? add_file(list, path, &(size_t){0}, err) : fail_memory(err);
        own.rank = other.rank;
        free(path);
    }
    strings_free(&names);
    free(folder);
    return going;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->archive != b->archive)
        return (uintptr_t)a->archive < (uintptr_t)b->archive ? -1 : 1;
    const int order = strcmp(a->key, b->key);
    return order                ? order
           : a->rank != b->rank ? a->rank - b->rank
                                : (a->index > b->index) - (a->index < b->index);
}

/* Kaggle wraps each file in a folder of the same name. The length leaves that folder out. */
static size_t folder_length(const char *path)
{
    const char *name = path_last_part(path);
    const size_t length = (size_t)(name - path);
    const size_t own = strlen(name) + 1;
    const bool is_wrapped = length >= own && strncmp(name - own, name, own - 1) == 0 &&
                            (length == own || path[length - own - 1] == '/');
    return is_wrapped ? length - own : length;
}

static bool list_candidates(const struct input_list *list, const struct job *job,
                            struct buffer *candidates)
{
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        const char *name = whole_name(input);
        struct pair_key key;
        if (!is_free(input) || !find_key(name, job, &key))
            continue;
        struct candidate *candidate = buffer_extend(candidates, sizeof *candidate);
        if (!candidate)
            return false;
        *candidate = (struct candidate){.index = i,
                                        .archive = input->archive,
                                        .part = strdup(key.part),
                                        .rank = key.rank,
                                        .is_label = key.is_label,
                                        .is_vague = key.is_vague};
        candidate->key = text_printf("%.*s%s", (int)folder_length(name), name, key.key);
        if (!candidate->key || !candidate->part)
            return false;
    }
    if (candidates->size > 0)
        qsort(candidates->data, BUFFER_COUNT(candidates, struct candidate),
              sizeof(struct candidate), compare_candidates);
    return true;
}

/* A compressed download is often kept beside its unpacked copy. */
static bool is_compressed_copy(const struct input *input, const struct input *earlier)
{
    const struct codec *codec = codec_of_name(input->name);
    const size_t length = strlen(earlier->name);
    return codec && input->member && strncmp(input->name, earlier->name, length) == 0 &&
           strcmp(input->name + length, codec->extension) == 0;
}

/* Pairs candidates that all have the same key. */
static bool pair_group(struct input_list *list, const struct candidate *candidates, size_t count,
                       struct error *err)
{
    bool has_labels = false;
    for (size_t i = 0; i < count; i++)
        has_labels |= candidates[i].is_label;
    struct input *leader = NULL;
    for (size_t i = 0; i < count; i++) {
        struct input *input = input_at(list, candidates[i].index);
        if (i > 0 && strcmp(candidates[i].part, candidates[i - 1].part) == 0)
            input->skipped = is_compressed_copy(input, input_at(list, candidates[i - 1].index));
        else if (candidates[i].is_vague && !has_labels)
            continue;
        else if (!leader)
            leader = input;
        else if (!join(leader, input, false, err))
            return false;
    }
    return true;
}

static bool pair_by_name(struct input_list *list, const struct job *job, struct error *err)
{
    struct buffer buffer = {0};
    bool going = list_candidates(list, job, &buffer) || fail_memory(err);
    struct candidate *candidates = BUFFER_ITEMS(&buffer, struct candidate);
    const size_t count = BUFFER_COUNT(&buffer, struct candidate);
    for (size_t first = 0, end = 0; going && first < count; first = end) {
        while (end < count && candidates[end].archive == candidates[first].archive &&
               strcmp(candidates[end].key, candidates[first].key) == 0)
            end++;
        going = pair_group(list, candidates + first, end - first, err);
    }
    for (size_t i = 0; i < count; i++) {
        free(candidates[i].key);
        free(candidates[i].part);
    }
    buffer_free(&buffer);
    return going;
}

bool pair_inputs(struct input_list *list, const struct job *job, struct error *err)
{
    const struct array_options *options = &job->options->arrays;
    if (options->labels_file)
        return pair_by_option(list, options->labels_file, err);
    for (size_t i = 0, given = input_count(list); i < given && !options_deny_label(options); i++) {
        if (!add_partners(list, i, job, err))
            return false;
    }
    return pair_by_name(list, job, err);
}
