#include "src/commands/stamp.h"

#include "base/stamp.h"
#include "formats/io/walk.h"

static enum walk_verdict add_stamp(void *sum, const struct walk_entry *entry)
{
    *(uint64_t *)sum += entry->is_folder || entry->error ? 0 : stamp_of(&entry->status);
    return WALK_CONTINUE;
}

/* Returns the stamp of a file, or the sum of the stamps of all files below a folder. */
static uint64_t stamp_of_path(const char *path)
{
    uint64_t sum = 0;
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return stamp_of(&status);
    walk_folder(path, add_stamp, &sum, &(struct error){""});
    return sum;
}

/* Skipped files, such as logs, are left out so that they may change. */
static uint64_t stamp_of_inputs(const struct input_list *list)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&list->catalogs, struct catalog *); i++) {
        const struct catalog *catalog = BUFFER_ITEMS(&list->catalogs, struct catalog *)[i];
        if (catalog->is_archive)
            sum += stamp_of_path(catalog->path);
        for (size_t j = 0; !catalog->is_archive && j < catalog_count(catalog); j++) {
            const struct entry *entry = catalog_at(catalog, j);
            if (entry->kind == ENTRY_FILE && (entry->is_taken || entry->is_claimed))
                sum += stamp_of_path(entry->place.path);
        }
    }
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        if (input->skipped)
            continue;
        sum = scramble(sum ^ digest_of(input->name, strlen(input->name), input->size).low);
        if (!input->bundle && !input->archive && !input->memory)
            sum += stamp_of_path(input->path);
        for (size_t j = 0; j < BUFFER_COUNT(&input->companions, struct companion); j++)
            sum += stamp_of_path(BUFFER_ITEMS(&input->companions, struct companion)[j].place.path);
    }
    return sum;
}

uint64_t stamp_of_run(const struct run *run)
{
    const struct sv_options *options = run->job.options;
    const struct array_options *arrays = &options->arrays;
    uint64_t sum = stamp_of_inputs(&run->inputs) + run->listed_stamp +
                   stamp_of_path(arrays->class_names) + stamp_of_path(arrays->labels_file) +
                   stamp_of_path(arrays->masks);
    for (size_t i = 0; i < strings_count(&options->whole.against); i++)
        sum += stamp_of_path(strings_get(&options->whole.against, i));
    return sum;
}

/* This looks at the arguments, because an input no longer counts as a pipe once it is copied. */
static bool has_pipe(const struct job *job)
{
    struct stat status;
    for (size_t i = 0; i < job->argument_count; i++) {
        if (strcmp(job->arguments[i], "-") == 0 || stat(job->arguments[i], &status) != 0 ||
            !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            return true;
    }
    return false;
}

uint64_t stamp_for_report(const struct run *run)
{
    const struct sv_options *options = run->job.options;
    const struct results *results = &run->run_result.results;
    if (!(options->extras & SV_EXTRA_STAMP) ||
        (results->counts.bad == 0 && results->kept < LISTED_FINDINGS) ||
        (!run->job.memory && has_pipe(&run->job)))
        return 0;
    return (stamp_of_run(run) + stamp_of_path(options->ci.baseline)) | 1;
}
