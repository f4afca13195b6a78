/* One call of a command: its arguments and options, and the state that its threads share. */
#ifndef SRC_JOB_JOB_H
#define SRC_JOB_JOB_H

#include <stdatomic.h>

#include "base/task_pool.h"
#include "formats/arrays/classes.h"
#include "formats/common/saved_state.h"
#include "formats/registry.h"
#include "src/options/options.h"

struct job {
    enum command command;
    const struct sv_options *options;
    const char *const *arguments;
    size_t argument_count;
    const struct memory_input *memory; /* If it is set, the one argument is only its name. */
    const char *output;
    enum simd_level simd;
    unsigned threads;
    struct task_pool own_tasks;
    struct task_pool *tasks; /* A side check shares the pool of its parent. */
    struct dataset dataset;
    /* A side check uses its parent's instead of these two. */
    struct memory_budget picture_budget;
    struct idle_processes idle_processes;
    bool reads_twice;       /* If so, pipes are copied to temporary files. */
    sv_options *configured; /* Owns `options` if --config built them, else NULL. */
    json_t *baseline;       /* The report that --baseline names, or NULL. */

    unsigned shortage_count, earlier_failed_reads;
    double started, last_progress;
    double cpu_started;      /* The CPU time of the process when the job began. */
    double parallel_seconds; /* The CPU time of the steps that all workers can do at once. */
    uint64_t total_bytes;    /* 0 when not known. */
    _Atomic uint64_t records_done, bytes_done;

    atomic_bool stopped;
    struct error error; /* Why the job stopped. Read it after the workers have ended. */
};

/* Starts a CPU job that checks other files for `parent`, such as a test set. The parent's temporary
 * folder and progress callback are copied into `options`. */
void job_begin_side_check(struct job *job, const struct job *parent, struct sv_options *options);

/* Only the first reason is kept. It always returns false, as `fail` does. */
bool job_stop(struct job *job, const struct error *reason);

/* Calls the progress callback, which may cancel the job. Calls are spaced out unless `due` is set.
 * Returns false once the job has stopped. */
bool job_report_progress(struct job *job, bool due);

/* Returns whether a read has failed during the job, and if so says that in `err`. A read that fails
 * during detection and works later leaves no finding, but may have misled the job. */
bool job_met_failed_read(const struct job *job, struct error *err);

/* Sums statistics for each family of formats. A sum is NULL until something is added to it.
 * Returns false if out of memory. */
bool totals_add(void *totals[FAMILY_COUNT], const struct family *family, const void *stats);
void totals_free(void *totals[FAMILY_COUNT]);

#endif
