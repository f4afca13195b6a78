#include "src/discover/discover.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/npy/memory.h"
#include "formats/detect.h"
#include "formats/io/name_words.h"
#include "formats/registry.h"

#include "formats/common/file_names.h"
#include "src/discover/data_files.h"
#include "src/discover/overlap.h"
#include "src/job/thread_pool.h"

#define MAX_CLASS_LIST (64 * MIB)

enum {
    MAX_ARCHIVE_DEPTH = 3,
};

struct discovery {
    struct job *job;
    struct input_list *list;
    const char *argument;
    size_t argument_index;
    struct routes routes;
    const char *repeated; /* The first argument that overlaps an earlier one, or NULL. */
    struct catalog *masks;
    struct buffer class_names;
    struct error err;
};

/* A folder or an archive whose entries are becoming inputs. */
struct container {
    struct catalog *catalog;
    const char *name;
    const char *member; /* The prefix of its entries' names in findings. */
    const char *mirror; /* The prefix of its entries' names in a mirror. */
    int depth;          /* How many archives enclose its entries. */
    bool is_one_file;   /* It is the folder around an annotation file that was given by itself. */
    struct neighbours neighbours;
};

static char *name_of_argument(const char *path)
{
    char *bare = path_without_final_slashes(path);
    if (bare && is_one_of(path_last_part(bare), WORDS(".", ".."))) {
        free(bare);
        bare = path_resolve(path);
    }
    char *name = bare ? strdup(path_last_part(bare)) : NULL;
    free(bare);
    return name;
}

/* Takes ownership of the input, even on failure. */
static bool add_input(struct discovery *discovery, struct input *input, const struct damage *damage)
{
    input->argument = discovery->argument;
    input->seems_data |= damage != NULL;
    struct input *added =
        input->path && input->name ? buffer_extend(&discovery->list->items, sizeof *added) : NULL;
    if (!added) {
        input_free(input);
        return fail_memory(&discovery->err);
    }
    *added = *input;
    return !damage || input_set_damage(added, damage, &discovery->err);
}

static struct input input_of(const struct container *container, const struct entry *entry)
{
    const struct catalog *catalog = container->catalog;
    const bool is_root = !entry->name[0];
    return (struct input){
        .path = strdup(catalog->is_archive ? catalog->path : entry->place.path),
        .member = is_root ? NULL : path_join(container->member, entry->name),
        .name = is_root ? strdup(container->name) : path_join(container->mirror, entry->name),
        .place = entry->place,
        .archive = catalog->is_archive ? catalog : NULL,
        .entry_name = entry->name,
        .is_shards = entry->kind == ENTRY_SHARDS,
        .device = entry->device,
        .inode = entry->inode,
        .size = entry->place.size,
        .version = entry->version,
    };
}

/* Sets `is_repeat` if an earlier argument already covers this file. */
static bool find_repeat(struct discovery *discovery, struct route route, bool *is_repeat)
{
    *is_repeat = false;
    size_t superseded = NO_INPUT;
    route.argument = discovery->argument_index;
    if (discovery->job->argument_count > 1 &&
        !routes_add(&discovery->routes, route, is_repeat, &superseded, &discovery->err))
        return false;
    if (superseded != NO_INPUT)
        input_at(discovery->list, superseded)->skipped = true;
    if (*is_repeat && route.expects_data && !discovery->repeated)
        discovery->repeated = discovery->argument;
    return true;
}

static bool discover_catalog(struct discovery *discovery, struct container *container);

static bool discover_archive(struct discovery *discovery, struct input *input,
                             struct stream *stream, int depth)
{
    struct damage damage;
    struct error cause;
    if (depth >= MAX_ARCHIVE_DEPTH) {
        damage_set(&damage, RULE_TOO_LARGE, input->size, "archives are nested more than %d deep",
                   MAX_ARCHIVE_DEPTH);
        return add_input(discovery, input, &damage);
    }
    struct catalog *catalog =
        list_archive_entries(discovery->list, discovery->job, input, stream, &damage, &cause);
    /* In a mirror, an archive becomes a folder of its name, unless it is the only argument. */
    const bool is_alone = !input->member && discovery->job->argument_count == 1;
    /* A hidden archive keeps its extension, or "...tar" would become the folder "..". */
    const size_t length = path_last_part(input->name)[0] == '.' ? strlen(input->name)
                                                                : archive_name_stem(input->name);
    const char *name = catalog ? arena_copy(&catalog->texts, input->name, length) : NULL;
    struct container container = {.catalog = catalog,
                                  .name = name,
                                  .member = input->archive ? input->member : "",
                                  .mirror = is_alone ? "" : name,
                                  .depth = depth + 1};
    const bool going =
        catalog ? (name || fail_memory(&discovery->err)) && discover_catalog(discovery, &container)
                : fail(&discovery->err, "%s: %s", input_title(input).text, cause.message);
    input->is_pipe = false;
    input->size = 0;
    if (going && damage.records)
        return add_input(discovery, input, &damage);
    input_free(input);
    return going;
}

/* Adds a file, or the members of an archive. Takes ownership of the input. */
static bool discover_file(struct discovery *discovery, struct input *input, bool is_wanted,
                          int depth)
{
    const struct job *job = discovery->job;
    struct stream *stream =
        input->path && input->name ? stream_open(&input->place, &job->stopped) : NULL;
    const struct detection detection = {.name = input->name,
                                        .forced = job->options->format,
                                        .expects_data = true,
                                        .compute = &(struct compute){.simd = job->simd}};
    if (stream && detect_archive(stream, &detection)) {
        const bool going = discover_archive(discovery, input, stream, depth);
        stream_close(stream);
        return going;
    }
    if (input->is_pipe)
        input->peeked = stream;
    else
        stream_close(stream);
    input->skipped = !is_wanted;
    return add_input(discovery, input, NULL);
}

static bool discover_entry(struct discovery *discovery, const struct container *container,
                           struct entry *entry)
{
    const char *name = path_last_part(entry->name);
    const bool is_file = entry->kind == ENTRY_FILE;
    const bool is_data = is_file ? is_named_as_data(discovery->job, &container->neighbours, entry)
                                 : entry->kind == ENTRY_SHARDS || entry->damage;
    const bool is_unsafe = entry->damage && entry->damage->rule == RULE_UNSAFE_NAME;
    /* macOS leaves ._NAME beside each file that it copies to a foreign disk. */
    const bool is_apple_double = is_file && text_starts_with(name, "._");
    const bool may_be_archive =
        is_file && !is_apple_double && file_name_suggests_archive(name) &&
        !is_excluded(discovery->job->options,
                     container->catalog->is_archive ? "" : entry->place.path, entry->name);
    const bool is_on_disk = !container->catalog->is_archive && !entry->damage;
    struct route route = {.path = entry->place.path,
                          .device = entry->device,
                          .inode = entry->inode,
                          .input = NO_INPUT,
                          .is_one_of_many = entry->is_taken,
                          .expects_data = true};
    bool is_repeat = false;
    if (entry->is_taken || (!is_file && !is_data))
        return !is_file || !is_on_disk || find_repeat(discovery, route, &is_repeat);
    if (is_apple_double || entry->left_as || is_named_as_checkpoint(name) ||
        (entry->is_unwanted && (!may_be_archive || entry->damage)) ||
        (entry->damage && !is_data && !is_unsafe && !may_be_archive) ||
        is_weights_beside_data(&container->neighbours, entry)) {
        entry->left_as =
            entry->left_as ? entry->left_as : classify_left_out(container->catalog, entry, NULL);
        discovery->list->left_out += !entry->left_as->is_read;
        return true;
    }
    const struct format *named = is_file && !entry->damage ? format_of_file_name(name) : NULL;
    const bool is_unrelated_file =
        named && named->layout.is_unrelated_file &&
        test_first_bytes(discovery->job, entry, named->layout.is_unrelated_file);
    route.expects_data = (is_data && !is_unrelated_file) || may_be_archive;
    route.input = may_be_archive ? NO_INPUT : input_count(discovery->list);
    if (is_on_disk && !find_repeat(discovery, route, &is_repeat))
        return false;
    if (is_repeat)
        return true;
    struct input input = input_of(container, entry);
    input.catalog = container->catalog;
    input.entry = entry;
    input.expects_data = input.seems_data = route.expects_data;
    return may_be_archive && !entry->damage
               ? discover_file(discovery, &input, !entry->is_unwanted, container->depth)
               : add_input(discovery, &input, entry->damage);
}

static bool add_bundle(struct discovery *discovery, const struct container *container,
                       const struct format *format, const struct bundle *bundle)
{
    struct catalog *catalog = container->catalog;
    struct input input = input_of(
        container, &(struct entry){.name = bundle->folder,
                                   .place = {.path = catalog->path, .size = bundle->size}});
    if (container->is_one_file) {
        free(input.path);
        input.path = strdup(discovery->argument);
    }
    if (container->is_one_file && strcmp(bundle->folder, catalog_at(catalog, 0)->name) == 0) {
        free(input.member);
        input.member = NULL;
    }
    input.bundle_root = catalog->mirror;
    input.place = (struct place){0};
    input.bundle = bundle;
    input.format = bundle->format ? bundle->format : format;
    input.expects_data = input.seems_data = true;
    return add_input(discovery, &input, NULL);
}

static struct catalog *list_further_folder(struct gathering *gathering, const char *path)
{
    struct discovery *discovery = gathering->context;
    return list_folder_entries(discovery->list, discovery->job, path, gathering->err);
}

/* Lets each format whose records are files describe the layout, and adds its inputs. */
static bool gather_bundles(struct discovery *discovery, const struct container *container)
{
    const struct format *forced = discovery->job->options->format;
    bool going = true;
    for (const struct format *const *format = all_formats; going && *format; format++) {
        if (!(*format)->layout.gather)
            continue;
        struct gathering gathering = {.dataset = &discovery->job->dataset,
                                      .catalog = container->catalog,
                                      .masks = discovery->masks,
                                      .name = container->name,
                                      .is_other_data = is_named_as_records,
                                      .skips_tables = forced == *format,
                                      .skips_images = forced && forced != *format,
                                      .forced = forced,
                                      .has_exclusions = discovery->job->options->excludes.size > 0,
                                      .is_one_file = container->is_one_file,
                                      .list_folder = list_further_folder,
                                      .context = discovery,
                                      .spool = &discovery->list->spool,
                                      .notices = &discovery->list->notices,
                                      .annotated_sets = &discovery->list->annotated_sets,
                                      .err = &discovery->err,
                                      .class_names = &discovery->class_names};
        going = (*format)->layout.gather(&gathering);
        for (size_t i = 0; going && i < BUFFER_COUNT(&gathering.bundles, struct bundle *); i++)
            going = add_bundle(discovery, container, *format,
                               BUFFER_ITEMS(&gathering.bundles, struct bundle *)[i]);
        discovery->list->description.layouts |= gathering.layouts;
        buffer_free(&gathering.bundles);
    }
    return going;
}

static bool discover_catalog(struct discovery *discovery, struct container *container)
{
    struct catalog *catalog = container->catalog;
    /* The images of several folders would mix in a mirror, so each folder keeps its name there. */
    const char *root = *container->mirror || discovery->job->argument_count == 1 ? container->mirror
                                                                                 : container->name;
    catalog->mirror = arena_copy(&catalog->texts, root, strlen(root));
    if (!(catalog->mirror || fail_memory(&discovery->err)) || !gather_bundles(discovery, container))
        return false;
    if (container->is_one_file)
        return true;
    if (catalog->has_samples)
        container->mirror = catalog->mirror;
    else if (!*container->mirror)
        catalog->mirror = "";
    container->neighbours = find_neighbours(discovery->job, catalog);
    bool going = true;
    for (size_t i = 0; going && i < catalog_count(catalog); i++)
        going = !discovery->job->stopped &&
                discover_entry(discovery, container, catalog_at(catalog, i));
    return going;
}

static bool has_masks_folder(struct discovery *discovery, const struct catalog *catalog)
{
    const char *masks = discovery->job->options->arrays.masks;
    for (size_t i = 0; masks && !discovery->masks && i < catalog_count(catalog); i++) {
        const char *name = path_last_part(catalog_at(catalog, i)->name);
        if (catalog_at(catalog, i)->kind == ENTRY_FOLDER && *name &&
            strlen(name) == strlen(masks) - text_ends_with(masks, "/") &&
            text_starts_with(masks, name))
            return true;
    }
    return !masks || discovery->masks ||
           fail(&discovery->err, "--masks %s: there is no such folder", masks);
}

static bool discover_folder(struct discovery *discovery, const char *path)
{
    char *name = name_of_argument(path);
    struct container container = {
        .catalog = name
                       ? list_folder_entries(discovery->list, discovery->job, path, &discovery->err)
                       : NULL,
        .name = name,
        .member = "",
        .mirror = ""};
    const bool going = (name || fail_memory(&discovery->err)) && container.catalog &&
                       has_masks_folder(discovery, container.catalog) &&
                       discover_catalog(discovery, &container);
    free(name);
    return going;
}

/* An annotation file leads to its images. Sets `is_found` if the file is one. */
static bool discover_annotations(struct discovery *discovery, const char *path,
                                 const struct stat *status, bool *is_found)
{
    const char *extension = (const char *)path_without_extension(path).end;
    *is_found = false;
    if (!is_one_of_any_case(extension, WORDS(".json", ".yaml", ".yml", ".xml", ".data")))
        return true;
    struct catalog *catalog =
        list_one_file(discovery->list, discovery->job, path, status, &discovery->err);
    char *name = catalog ? name_of_argument(catalog->path) : NULL;
    struct container container = {
        .catalog = catalog, .name = name, .member = "", .mirror = "", .is_one_file = true};
    const bool going = catalog && (name || fail_memory(&discovery->err)) &&
                       discover_catalog(discovery, &container);
    free(name);
    if (!going)
        return false;
    const struct file_type *type = catalog_at(catalog, 0)->left_as;
    *is_found = catalog->has_samples;
    return *is_found || !type || !type->meaning ||
           fail(&discovery->err, "%s: this is %s", path, type->meaning);
}

static bool discover_argument(struct discovery *discovery, const char *path)
{
    struct stat status;
    const bool is_stdin = strcmp(path, STANDARD_INPUT) == 0;
    discovery->argument = path;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return fail_errno(&discovery->err, "%s", *path ? display_path(path) : "an empty path");
    if (job_is_part(discovery->job) &&
        (is_stdin || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))))
        return fail(&discovery->err,
                    "%s: --part needs files, which every part can read, and no pipe or device",
                    display_path(path));
    const bool is_file = !is_stdin && S_ISREG(status.st_mode);
    const bool is_folder = !is_stdin && S_ISDIR(status.st_mode);
    /* Only an image can be superseded, when a later argument gives its folder. */
    const struct route route = {.path = path,
                                .device = status.st_dev,
                                .inode = status.st_ino,
                                .expects_data = true,
                                .input = is_file && file_name_is_one_of_many(path)
                                             ? input_count(discovery->list)
                                             : NO_INPUT};
    bool is_repeat = false;
    if ((is_file || is_folder) && !find_repeat(discovery, route, &is_repeat))
        return false;
    if (is_repeat || is_folder)
        return is_repeat || discover_folder(discovery, path);
    bool is_annotation = false;
    if (is_file && !discover_annotations(discovery, path, &status, &is_annotation))
        return false;
    if (is_annotation)
        return true;

    struct input input = {
        .path = strdup(path),
        .name = name_of_argument(path),
        .place.path = is_stdin ? NULL : path,
        .is_pipe = !S_ISREG(status.st_mode),
        .expects_data = true,
        .seems_data = format_of_file_name(path) || discovery->job->options->format,
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0,
        .version = is_file ? version_of(&status) : (struct file_version){0},
    };
    /* One writer may feed several pipes in turn, so none is opened before it is read. */
    return input.is_pipe && discovery->job->argument_count > 1
               ? add_input(discovery, &input, NULL)
               : discover_file(discovery, &input, true, 0);
}

static bool discover_memory(struct discovery *discovery)
{
    const struct job *job = discovery->job;
    const struct sv_options *options = job->options;
    if (options->format || options->part_count)
        return fail(&discovery->err, "--%s applies to files, and not to arrays in memory",
                    options->format ? "format" : "part");
    struct input *input = buffer_extend(&discovery->list->items, sizeof *input);
    if (!input)
        return fail_memory(&discovery->err);
    *input = (struct input){.argument = job->arguments[0],
                            .path = strdup(MEMORY_NAME),
                            .name = strdup(MEMORY_NAME),
                            .memory = job->memory,
                            .format = &memory_format,
                            .expects_data = true};
    for (size_t i = 0; i < job->memory->count; i++) {
        struct array array;
        if (array_from_memory(&job->memory->arrays[i], &array, &(struct error){""}))
            input->size += array.file_size;
        array_free(&array);
    }
    return (input->path && input->name) || fail_memory(&discovery->err);
}

static bool read_class_file(struct discovery *discovery, const char *path)
{
    struct buffer text = {0};
    struct error cause;
    const bool is_read =
        read_file_head(path, MAX_CLASS_LIST + 1, &text) || fail_errno(&cause, "cannot be read");
    const bool named =
        is_read &&
        (text.size <= MAX_CLASS_LIST || fail(&cause, "it is larger than the limit of 64 MiB")) &&
        read_class_names(text.data, text.size, &discovery->job->options->arrays.encoding,
                         &discovery->class_names, &cause);
    buffer_free(&text);
    discovery->job->dataset.classes_are_named_by_option = true;
    return (named || fail(&discovery->err, "--class-names %s: %s", path, cause.message)) &&
           (dataset_name_classes(&discovery->job->dataset, &discovery->class_names) ||
            fail_memory(&discovery->err));
}

static bool discover_all(struct discovery *discovery)
{
    struct job *job = discovery->job;
    const struct array_options *options = &job->options->arrays;
    struct stat status;
    discovery->list->spool.folder = job->options->temp_dir;
    if (options->class_names && !read_class_file(discovery, options->class_names))
        return false;
    /* A mask folder that is not on disk may be inside an archive. */
    if (options->masks && stat(options->masks, &status) == 0 && S_ISDIR(status.st_mode)) {
        discovery->masks =
            list_folder_entries(discovery->list, job, options->masks, &discovery->err);
        if (!discovery->masks)
            return false;
    }
    for (size_t i = 0, stdin_uses = 0; i < job->argument_count; i++) {
        stdin_uses += strcmp(job->arguments[i], STANDARD_INPUT) == 0;
        if (stdin_uses > 1)
            return fail(&discovery->err, "standard input can be read only once");
        discovery->argument_index = i;
        if (!(job->memory ? discover_memory(discovery)
                          : discover_argument(discovery, job->arguments[i])))
            return false;
    }
    if (!includes_have_matched(discovery->list, job->options, &discovery->err))
        return false;
    if (discovery->repeated)
        add_note(&discovery->list->notices,
                 "%s reaches files that an earlier argument gave too. Each was read once.",
                 discovery->repeated);
    strings_sort_distinct(&discovery->class_names);
    const bool folders_name_classes =
        !job->dataset.class_numbers &&
        (discovery->class_names.size > 0 || discovery->class_names.failed);
    return (!folders_name_classes || dataset_name_classes(&job->dataset, &discovery->class_names) ||
            fail_memory(&discovery->err)) &&
           pair_inputs(discovery->list, job, &discovery->err);
}

static void work(void *context)
{
    struct discovery *discovery = context;
    if (!discover_all(discovery))
        job_stop(discovery->job, &discovery->err);
}

bool discover_inputs(struct job *job, struct input_list *list, struct error *err)
{
    struct discovery discovery = {.job = job, .list = list};
    const bool is_done = thread_pool_run(job, 1, work, NULL, &discovery, err) && !job->stopped;
    strings_free(&discovery.class_names);
    routes_free(&discovery.routes);
    uint64_t total = 0;
    for (size_t i = 0; i < input_count(list); i++)
        total += input_at(list, i)->size;
    job->total_bytes = inputs_can_be_reread(list) ? total : 0;
    return is_done;
}
