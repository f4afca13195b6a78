#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "src/commands/run.h"
#include "src/pipeline/prescan.h"

#define ADVICE "convert it to shards, which leave nothing to be guessed"

struct recheck {
    struct run run;
    struct sv_options options;
    struct buffer staged_paths; /* Strings, which the inputs point to. */
    uint64_t written;           /* The number of records in those files. */
};

/* Takes ownership of the strings. A missing file is skipped, as a side may get none of an input. */
static bool add_file(struct recheck *recheck, char *staged, char *path, char *name)
{
    struct stat status;
    const bool has_memory = staged && path && name;
    const bool exists = has_memory && stat(staged, &status) == 0;
    struct buffer *paths = &recheck->staged_paths;
    if (exists)
        strings_add(paths, staged);
    struct input *input =
        exists && !paths->failed ? buffer_extend(&recheck->run.inputs.items, sizeof *input) : NULL;
    free(staged);
    if (!input) {
        free(path);
        free(name);
        return has_memory && !exists;
    }
    *input = (struct input){.path = path,
                            .name = name,
                            .place.path = strings_get(paths, strings_count(paths) - 1),
                            .expects_data = true,
                            .size = (uint64_t)status.st_size};
    recheck->run.job.total_bytes += input->size;
    return true;
}

static bool add_mirrored(struct recheck *recheck, const struct destination *destination,
                         const struct input *input)
{
    const struct staging *staging = destination->stagings;
    char *own = plan_mirror_name(&destination->plan, input);
    bool going = own != NULL;
    for (size_t i = 0; going && i < destination->files.side_count; i++) {
        char *name = path_join(destination->files.sides[i].sink.subfolder, own);
        going = name && add_file(recheck, path_join(staging->payload, name),
                                 path_join(staging->name, name), name);
    }
    free(own);
    return going;
}

static bool add_files(struct recheck *recheck, const struct run *run, bool only_changed)
{
    const struct destination *destination = &run->outputs.destination;
    const bool is_mirror = destination->plan.kind == TO_MIRROR;
    const bool is_split_up = output_is_split_up(&run->job.options->whole);
    size_t changed = 0, inferred = 0;
    bool going = true;
    for (size_t i = 0; going && i < input_count(&run->inputs); i++) {
        const struct input *input = input_at(&run->inputs, i);
        if (!input->has_inferred_schema || input->written == 0)
            continue;
        const bool is_changed = !only_changed || is_split_up || input->written < input->records;
        inferred++;
        /* The format is forced, because a single output file may have any name. */
        recheck->options.format = is_mirror ? recheck->options.format : input->format;
        changed += is_changed;
        recheck->written += is_changed || !is_mirror ? input->written : 0;
        going = !is_mirror || !is_changed || add_mirrored(recheck, destination, input);
    }
    if (is_mirror || (changed == 0 && inferred < 2))
        return going;
    for (size_t i = 0; going && i < destination->staging_count; i++) {
        const struct staging *staging = &destination->stagings[i];
        going = add_file(recheck, strdup(staging->payload), strdup(staging->name),
                         strdup(path_last_part(staging->name)));
    }
    return going;
}

static bool reads_as_written(const struct recheck *recheck, const char *output, struct error *err)
{
    const struct results *results = &recheck->run.run_result.results;
    for (size_t i = 0; i < BUFFER_COUNT(&results->findings, struct finding); i++) {
        const struct finding *finding = results_finding(results, i);
        if (finding->severity == SEVERITY_ERROR)
            return fail(err,
                        "%s would fail `check`, as its records suggest other types or "
                        "fields than the input's did (%s); " ADVICE,
                        finding->path, finding->message);
    }
    return results->counts.records == recheck->written ||
           fail(err,
                "%s would be read as %" PRIu64 " records and not %" PRIu64
                ", as its first rows suggest another header or dialect than the input's "
                "did; " ADVICE,
                output, results->counts.records, recheck->written);
}

/* If it has read the files, it sets `passes`, and says in `err` why they do not pass. */
static bool check_files(const struct run *run, bool only_changed, bool *passes, struct error *err)
{
    const struct sv_options *options = run->job.options;
    struct recheck *recheck = calloc(1, sizeof *recheck);
    if (!recheck)
        return fail_memory(err);
    struct run *again = &recheck->run;
    recheck->options = (struct sv_options){
        .format = options->format, .arrays = options->arrays, .rules = options->rules};
    job_begin_side_check(&again->job, &run->job, &recheck->options);

    const struct pass pass = {.needs = NEEDS_OF_CHECK | NEED_OUTPUT,
                              .inputs = &again->inputs,
                              .result = &again->run_result};
    struct error cause = {""};
    bool is_done = add_files(recheck, run, only_changed) || fail_memory(err);
    const bool has_files = input_count(&again->inputs) > 0;
    if (is_done && has_files)
        is_done = (device_prepare(&again->device, &again->job, &cause) &&
                   pipeline_run_until_settled(again, &pass, &cause) &&
                   !job_met_failed_read(&again->job, &cause)) ||
                  fail(err, "while checking what was written: %s",
                       again->job.stopped ? again->job.error.message : cause.message);
    *passes = is_done && (!has_files || reads_as_written(recheck, run->job.output, err));
    run_free(again);
    strings_free(&recheck->staged_paths);
    free(recheck);
    return is_done;
}

bool recheck_output(struct run *run, struct error *err)
{
    const struct plan *plan = &run->outputs.destination.plan;
    if (!run->outputs.has_destination || plan->kind == TO_SHARDS || plan_exports(plan) ||
        run->run_result.failure[0])
        return true;
    /* The files that lost records are usually few. By themselves they may suggest another schema
     * than all files do, so a failure is confirmed on all. */
    bool passes = false;
    return check_files(run, true, &passes, err) &&
           (passes || (plan->kind == TO_MIRROR && check_files(run, false, &passes, err) && passes));
}
