#include "src/commands/run.h"

#include <errno.h>

#include "base/files.h"
#include "base/stamp.h"
#include "base/text.h"
#include "formats/io/walk.h"
#include "src/commands/fingerprint.h"

#define RESUME_LOG_NAME "trail"

enum {
    HEAD_KEY = 0,
};

struct head {
    uint64_t build, options, inputs;
};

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
        if (!input->bundle && !input->archive)
            sum += stamp_of_path(input->path);
        for (size_t j = 0; j < BUFFER_COUNT(&input->companions, struct companion); j++)
            sum += stamp_of_path(BUFFER_ITEMS(&input->companions, struct companion)[j].place.path);
    }
    return sum;
}

static uint64_t hash_of_sum(const json_t *fingerprint, const char *aspect)
{
    const json_t *sum = json_object_get(fingerprint, aspect);
    return digest_of(json_string_value(sum), json_string_length(sum), 0).low;
}

/* The log holds raw structs and rule numbers, so it is valid only for the same build. */
static uint64_t hash_of_build(const json_t *fingerprint)
{
    uint64_t hash = hash_of_sum(fingerprint, "release") + sizeof(struct counts);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        hash = digest_of(rule_info(rule)->name, strlen(rule_info(rule)->name), hash).low;
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        hash = scramble(hash + all_families[i]->stats->size);
    return hash;
}

static struct head head_of(const struct run *run, const json_t *fingerprint)
{
    const struct sv_options *options = run->job.options;
    const struct array_options *arrays = &options->arrays;
    uint64_t inputs = stamp_of_inputs(&run->inputs) + run->listed_stamp +
                      run->job.dataset.schema_digest + hash_of_sum(fingerprint, "classes") +
                      stamp_of_path(arrays->class_names) + stamp_of_path(arrays->labels_file) +
                      stamp_of_path(arrays->masks);
    for (size_t i = 0; i < strings_count(&options->whole.against); i++)
        inputs += stamp_of_path(strings_get(&options->whole.against, i));
    return (struct head){hash_of_build(fingerprint),
                         hash_of_sum(fingerprint, "options") +
                             scramble(options->part_index + scramble(options->part_count)),
                         inputs};
}

static bool agrees(const struct buffer *saved, const struct head *own, const char *output,
                   struct error *err)
{
    const struct head *earlier = BUFFER_ITEMS(saved, struct head);
    const char *difference = saved->size != sizeof *own || earlier->build != own->build
                                 ? "shardvet itself has"
                             : earlier->options != own->options ? "the options have"
                             : earlier->inputs != own->inputs   ? "the inputs have"
                                                                : NULL;
    return !difference ||
           fail(err, "--resume: %s changed since %s was begun; leave --resume out to start again",
                difference, output);
}

static bool open_resume_log(struct resume_log *log, const struct staging *staging,
                            struct error *err)
{
    char *path = path_join(staging->resume_folder, RESUME_LOG_NAME);
    const bool is_open = (path || fail_memory(err)) &&
                         (((mkdir(staging->resume_folder, 0777) == 0 || errno == EEXIST) &&
                           resume_log_open(log, path)) ||
                          fail_errno(err, "%s: cannot write", staging->name));
    free(path);
    return is_open;
}

bool resume_begin(struct run *run, struct error *err)
{
    struct destination *destination = &run->outputs.destination;
    struct resume_log *log = &destination->shards.resume_log;
    struct staging *staging = destination->stagings;
    if (destination->plan.kind != TO_SHARDS || !run->outputs.has_destination ||
        !inputs_can_be_reread(&run->inputs))
        return true;
    json_t *fingerprint = fingerprint_of(run);
    if (!fingerprint)
        return fail_memory(err);
    struct head head = head_of(run, fingerprint);
    json_decref(fingerprint);
    if (!open_resume_log(log, staging, err))
        return false;
    staging->is_kept = run->job.options->whole.resumes;
    for (size_t i = 0, serial = 0; i < input_count(&run->inputs); i++) {
        input_at(&run->inputs, i)->serial = serial;
        serial += !input_at(&run->inputs, i)->skipped;
    }

    struct buffer saved = {0};
    const bool going =
        log->size > 0
            ? (resume_log_get(log, HEAD_KEY, &saved) ||
               fail(err, "--resume: cannot read what the earlier run left in %s",
                    staging->folder)) &&
                  agrees(&saved, &head, staging->name, err)
            : resume_log_put(log, HEAD_KEY,
                             &(struct buffer){.data = (uint8_t *)&head, .size = sizeof head}) ||
                  fail_errno(err, "%s: cannot write", staging->name);
    buffer_free(&saved);
    return going;
}

void resume_end(struct run *run)
{
    struct destination *destination = &run->outputs.destination;
    destination->stagings->is_kept = false;
    for (size_t i = 0; i < MAX_SPLITS; i++)
        run->resumed_records += destination->shards.taken_over[i];
}
