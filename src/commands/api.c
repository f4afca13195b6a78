/* The commands of shardvet.h that read data. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"
#include "src/commands/batch_guard.h"
#include "src/commands/init.h"
#include "src/commands/merge.h"
#include "src/commands/part.h"
#include "src/commands/run.h"
#include "src/commands/stamp.h"
#include "src/job/thread_pool.h"
#include "src/options/config.h"
#include "src/report/files.h"
#include "src/report/report.h"

static const struct sv_options default_options;

const char *sv_version(void)
{
    return SHARDVET_VERSION;
}

/* Returns whether the job can run; if not, it is stopped with the reason. */
static bool set_up(struct job *job, enum command command, const char *const *inputs, size_t count,
                   const char *output, const sv_options *options)
{
    job->shortage_count = shortage_count();
    job->earlier_failed_reads = failed_reads();
    options = config_apply(options ? options : &default_options, command, &job->configured);
    job->command = command;
    job->options = options;
    job->arguments = inputs;
    job->argument_count = count;
    job->output = output;
    job->simd = options->simd_is_chosen ? options->simd : simd_best();
    job->threads = options->threads ? options->threads : usable_cpus();
    job->own_tasks.threads = job->threads;
    job->tasks = &job->own_tasks;
    memory_budget_init(&job->picture_budget, memory_budget(&options->whole), job->threads);
    job->dataset =
        (struct dataset){.options = &options->arrays,
                         .temp_dir = options->temp_dir,
                         .cancelled = &job->stopped,
                         .picture_budget = &job->picture_budget,
                         .idle_processes = &job->idle_processes,
                         .simd = job->simd,
                         .needs = NEEDS_OF_CHECK,
                         .wants_every_message = options->findings || command == COMMAND_SHOW};
    job->started = job->last_progress = clock_seconds();
    job->cpu_started = seconds_on(CLOCK_PROCESS_CPUTIME_ID);

    bool has_inputs = inputs && count > 0;
    for (size_t i = 0; has_inputs && i < count; i++)
        has_inputs = inputs[i] != NULL;
    if (sv_options_error(options))
        return job_stop(job, &options->error);
    if (!has_inputs && command == COMMAND_MERGE)
        return job_stop(
            job, &(struct error){"no input: give the parts' reports, or their shard folders"});
    if (!has_inputs)
        return job_stop(
            job, &(struct error){"no input: give a file, a folder, or - for standard input"});
    if (output ? !*output : command & WRITING_COMMANDS)
        return job_stop(job, &(struct error){"no output: give one with -o OUT"});
    struct error err;
    return part_suits_options(job, &err) || job_stop(job, &err);
}

/* Frees the run. */
static sv_report *conclude(struct run *run, sv_status status)
{
    sv_report *report = report_run(run, status);
    if (sv_report_status(report) != SV_ERROR)
        report_add_stamp(report, stamp_for_report(run));
    report = report_files_write(run, report);
    run_free(run);
    free(run);
    return report;
}

static sv_report *run_command(enum command command, const char *const *inputs, size_t count,
                              const char *output, const sv_options *options)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    const bool ready = set_up(&run->job, command, inputs, count, output, options);
    return conclude(run, ready ? run_dataset(run) : SV_ERROR);
}

sv_report *check_memory(const struct memory_input *memory, const sv_options *options,
                        struct sv_guard *guard)
{
    static const char *const arguments[] = {MEMORY_NAME};
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    struct memory_input on_host = *memory;
    struct host_copies copies = {0};
    struct error err = {"no input: there are no arrays"};
    const bool ready =
        set_up(&run->job, COMMAND_CHECK, arguments, 1, NULL, options) &&
        ((memory->arrays && memory->count > 0 && host_copies_make(&copies, &on_host, &err)) ||
         job_stop(&run->job, &err));
    run->job.memory = &on_host;
    run->job.dataset.is_one_batch = guard != NULL;
    const sv_status status = ready ? run_dataset(run) : SV_ERROR;
    sv_report *report =
        conclude(run, status == SV_PASS && guard && !guard_learn(guard, run) ? SV_ERROR : status);
    host_copies_free(&copies);
    return report;
}

sv_report *sv_check_arrays(const sv_array *arrays, size_t count, const sv_options *options)
{
    return check_memory(&(struct memory_input){.arrays = arrays, .count = count}, options, NULL);
}

sv_report *sv_check(const char *const *inputs, size_t count, const sv_options *options)
{
    return run_command(COMMAND_CHECK, inputs, count, NULL, options);
}

sv_report *sv_clean(const char *const *inputs, size_t count, const char *output,
                    const sv_options *options)
{
    return run_command(COMMAND_CLEAN, inputs, count, output, options);
}

sv_report *sv_convert(const char *const *inputs, size_t count, const char *output,
                      const sv_options *options)
{
    return run_command(COMMAND_CONVERT, inputs, count, output, options);
}

sv_report *sv_init(const char *const *inputs, size_t count, const char *config,
                   const sv_options *options)
{
    struct job job = {0};
    sv_report *report = set_up(&job, COMMAND_INIT, inputs, count, config, options)
                            ? init_run(&job)
                            : report_error(NULL, job.error.message);
    sv_options_free(job.configured);
    return report;
}

sv_report *sv_merge(const char *const *parts, size_t count, const char *output,
                    const sv_options *options)
{
    struct merge *merge = calloc(1, sizeof *merge);
    if (!merge)
        return NULL;
    const bool ready = set_up(&merge->run.job, COMMAND_MERGE, parts, count, output, options);
    sv_report *report = report_run(&merge->run, ready ? merge_run(merge) : SV_ERROR);
    report = report_files_write(&merge->run, report);
    merge_free(merge);
    free(merge);
    return report;
}

sv_report *sv_show(const char *input, uint64_t record, const sv_options *options)
{
    struct lookup lookup = {.search.record = record};
    const bool found =
        set_up(&lookup.job, COMMAND_SHOW, &input, 1, NULL, options) && lookup_run(&lookup);
    sv_report *report =
        found ? report_lookup(&lookup) : report_error(NULL, lookup.job.error.message);
    report = report_unless_short(report, lookup.job.shortage_count);
    lookup_free(&lookup);
    sv_options_free(lookup.job.configured);
    return report;
}
