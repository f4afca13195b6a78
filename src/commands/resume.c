#include "src/commands/run.h"

#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "src/commands/fingerprint.h"
#include "src/commands/stamp.h"

#define RESUME_LOG_NAME "trail"

enum {
    HEAD_KEY = 0,
};

struct head {
    uint64_t build, options, inputs;
};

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
    const uint64_t inputs =
        stamp_of_run(run) + run->job.dataset.schema_digest + hash_of_sum(fingerprint, "classes");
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
