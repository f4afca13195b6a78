/* The steps of check, clean and convert. */
#ifndef SRC_COMMANDS_RUN_H
#define SRC_COMMANDS_RUN_H

#include "src/pipeline/run.h"

/* With SV_ERROR the reason is in the job. */
sv_status run_dataset(struct run *run);
/* Discards any output that was not published. */
void run_free(struct run *run);

/* resume.c implements --resume. Every conversion of files to shards keeps a log beside its staged
 * output. Call resume_begin after the prescan. It refuses a log of other inputs or options. */
bool resume_begin(struct run *run, struct error *err);
/* Call this once the run has a verdict. It allows the log to be removed. */
void resume_end(struct run *run);

/* select.c has the passes that precede the main pass under --dedupe, --against, --split, --sample,
 * --shuffle or --fit-scores. This function tells whether the options may need such a pass, in which
 * case pipes must be copied to disk. */
bool selection_may_be_needed(const struct job *job);
/* Call this after the prescan. If a selector is needed, it creates one and lets it decide. */
bool selection_passes(struct run *run, struct error *err);
/* Call this after the main pass. Fails if files that a table lists have changed since the first. */
struct job *test_set_job(struct run *run);
bool selection_confirm(const struct run *run, struct error *err);
void selection_free(struct run *run);

/* recheck.c fails unless the staged output reads back as the good records that were written. Some
 * formats infer their schema from their records, so dropping or joining records can change it. */
bool recheck_output(struct run *run, struct error *err);

/* idle_options.c fails for an option that the data gave nothing to act on. */
bool options_have_acted(const struct run *run, struct error *err);

/* verdict.c applies the rules about the whole dataset, --max-bad and the baseline, and sets the
 * result's `failure`. It adds the new findings to `lines` unless that is NULL. Fails if out of
 * memory. */
bool verdict_decide(struct run *run, struct buffer *lines);

/* pictures.c */
bool fetch_pictures(struct run *run, struct error *err);

#endif
