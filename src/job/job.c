#include "src/job/job.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"

void job_begin_side_check(struct job *job, const struct job *parent, struct sv_options *options)
{
    options->device = DEVICE_CPU;
    options->temp_dir = parent->options->temp_dir;
    options->on_progress = parent->options->on_progress;
    options->progress_context = parent->options->progress_context;
    *job = (struct job){.command = COMMAND_CHECK,
                        .options = options,
                        .simd = parent->simd,
                        .threads = parent->threads,
                        .tasks = parent->tasks,
                        .shortage_count = parent->shortage_count,
                        .earlier_failed_reads = parent->earlier_failed_reads,
                        .started = parent->started,
                        .dataset = {.options = &options->arrays,
                                    .temp_dir = options->temp_dir,
                                    .cancelled = &job->stopped,
                                    .picture_budget = parent->dataset.picture_budget,
                                    .idle_processes = parent->dataset.idle_processes,
                                    .simd = parent->simd,
                                    .needs = NEEDS_OF_CHECK}};
}

bool job_stop(struct job *job, const struct error *reason)
{
    if (!atomic_exchange(&job->stopped, true)) {
        job->error = *reason;
        job_met_failed_read(job, &job->error);
    }
    return false;
}

bool job_report_progress(struct job *job, bool due)
{
    const struct sv_options *options = job->options;
    const double now = clock_seconds();
    struct error shortage;
    if (shortage_since(job->shortage_count, &shortage))
        job_stop(job, &shortage);
    if (options->on_progress && (due || now - job->last_progress >= PROGRESS_SECONDS)) {
        job->last_progress = now;
        if (options->on_progress(options->progress_context, job->records_done, job->bytes_done,
                                 job->total_bytes))
            job_stop(job, &(struct error){"interrupted; nothing was written"});
    }
    return !job->stopped;
}

bool job_met_failed_read(const struct job *job, struct error *err)
{
    const struct error earlier = *err;
    if (failed_reads() == job->earlier_failed_reads)
        return false;
    if (!strstr(earlier.message, errno_text(EIO).text))
        error_set(err, "%s%sa read from the disk failed: %s", earlier.message,
                  earlier.message[0] ? "; before that, " : "", errno_text(EIO).text);
    return true;
}

bool totals_add(void *totals[FAMILY_COUNT], const struct family *family, const void *stats)
{
    void **total = &totals[family_index(family)];
    if (!*total)
        *total = calloc(1, family->stats->size);
    return *total && stats_merge(family, *total, stats);
}

void totals_free(void *totals[FAMILY_COUNT])
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        stats_free(all_families[i], totals[i]);
        totals[i] = NULL;
    }
}
