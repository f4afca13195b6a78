#include "src/job.h"

#include "base/clock.h"

#define PROGRESS_SECONDS 0.1

bool job_stop(struct job *job, const struct error *reason)
{
    if (!atomic_exchange(&job->stopped, true))
        job->error = *reason;
    return false;
}

bool job_report_progress(struct job *job, bool due)
{
    const struct sv_options *options = job->options;
    const double now = clock_seconds();
    if (options->on_progress && (due || now - job->last_progress >= PROGRESS_SECONDS)) {
        job->last_progress = now;
        if (options->on_progress(options->progress_context, job->records_done, job->bytes_done,
                                 job->total_bytes))
            job_stop(job, &(struct error){"interrupted; nothing was written"});
    }
    return !job->stopped;
}
