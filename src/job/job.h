/* What the caller asked for, and the state that all of its threads share. */
#ifndef SRC_JOB_JOB_H
#define SRC_JOB_JOB_H

#include <stdatomic.h>

#include "formats/arrays/classes.h"
#include "src/options/options.h"

struct job {
    enum command command;
    const struct sv_options *options;
    const char *const *arguments;
    size_t argument_count;
    const char *output;
    enum simd_level simd;
    unsigned threads;
    struct dataset dataset;
    bool reads_twice;       /* So a pipe has to be kept. */
    sv_options *configured; /* Owns `options` where --config made them; or NULL. */
    json_t *baseline;       /* The report that --baseline names, or NULL. */

    unsigned shortage_mark, earlier_failed_reads;
    double started, last_progress;
    uint64_t total_bytes; /* 0 when not known. */
    _Atomic uint64_t records_done, bytes_done;

    atomic_bool stopped;
    struct error error; /* Why it stopped; to be read once the workers are gone. */
};

/* Starts a check of other files on the CPU, on behalf of `parent`. Completes the options with what
 * the two share. */
void job_begin_side_check(struct job *job, const struct job *parent, struct sv_options *options);

/* Keeps the first reason only. Always false, like `fail`. */
bool job_stop(struct job *job, const struct error *reason);

/* Tells the caller of progress, if that is `due` or it is time, and lets it cancel.
 * Returns whether the job goes on. */
bool job_report_progress(struct job *job, bool due);

/* A read that fails while a file is only looked into, and works later, may have misled the job and
 * left no finding. If there has been one, adds that to `err`. */
bool job_met_failed_read(const struct job *job, struct error *err);

#endif
