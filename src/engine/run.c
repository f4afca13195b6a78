#include "src/engine/run.h"

#include "src/engine/census.h"
#include "src/engine/crew.h"
#include "src/engine/curation.h"
#include "src/engine/pipeline.h"
#include "src/engine/recheck.h"
#include "src/engine/resume.h"
#include "src/engine/survey.h"
#include "src/gate/gate.h"
#include "src/parts/part.h"
#include "src/parts/share.h"

static bool prepare(struct run *run, struct error *err)
{
    struct job *job = &run->job;
    if (!gate_prepare(job, err) || !survey_inputs(job, &run->inputs, err) ||
        !report_files_open(run, &run->inputs, err) || !device_prepare(&run->device, job, err) ||
        !outputs_open(&run->outputs, job, &run->inputs, err))
        return false;
    job->dataset.listed_stamp = &run->listed_stamp;
    job->reads_twice = curation_may_be_needed(job);
    if (!outputs_are_wanted(&run->outputs) && !job->reads_twice)
        return true;
    /* What is written depends on all of the inputs' formats. Pipes are otherwise opened in turn. */
    const bool writes = run->outputs.has_destination;
    if (writes && (job->options->shard_size || job->options->shard_records) &&
        run->outputs.destination.plan.kind != TO_SHARDS)
        remark_note(&run->inputs.remarks,
                    "--shard-size and --shard-records did nothing, as no shards are written.");
    if (writes)
        job->dataset.purpose =
            run->outputs.destination.plan.kind == TO_SHARDS ? PURPOSE_SHARDS : PURPOSE_COPY;
    else if (!inputs_can_be_reread(&run->inputs) && !job->reads_twice)
        return true;
    return inputs_identify(&run->inputs, job) &&
           (!writes || (inputs_hold_data(&run->inputs, job, err) &&
                        destination_start(&run->outputs.destination, &run->inputs, err))) &&
           census_take(run, err) && resume_begin(run, err) && curate(run, err);
}

static bool finish_outputs(void *context, struct error *err)
{
    struct run *run = context;
    return outputs_finish(&run->outputs, &run->inputs, &run->ledger, err);
}

static bool conclude(struct run *run, struct error *err)
{
    struct job *job = &run->job;
    struct buffer lines = {0};

    const bool has_unreadable = run->ledger.tally.counts.rules[RULE_UNREADABLE].dropped_records > 0;
    const bool concluded =
        (has_unreadable || !job_met_failed_read(job, err)) &&
        inputs_confirm_unchanged(&run->inputs, run->curator != NULL, err) &&
        curation_confirm(run, err) && inputs_hold_data(&run->inputs, job, err) &&
        (ledger_conclude(&run->ledger, job, &run->inputs, job->options->findings ? &lines : NULL) ||
         fail_memory(err)) &&
        side_file_write(&run->outputs.findings, &lines, err);
    buffer_free(&lines);
    /* Syncing may take long, so the caller gets a last chance to cancel after it. */
    return concluded && part_finish(run, err) && crew_do(job, finish_outputs, run, err) &&
           recheck_output(run, err) && job_report_progress(job, true) &&
           outputs_publish(&run->outputs, &run->ledger, err);
}

sv_status run_dataset(struct run *run)
{
    struct error err = {""};
    if (!(prepare(run, &err) && share_take(run, &err) && pipeline_run(run) &&
          census_review(run, &err) && conclude(run, &err))) {
        job_stop(&run->job, &err);
        return SV_ERROR;
    }
    resume_end(run);
    return run->ledger.failure[0] ? SV_FAIL : SV_PASS;
}

void run_free(struct run *run)
{
    outputs_close(&run->outputs);
    curation_free(run);
    ledger_free(&run->ledger);
    inputs_free(&run->inputs);
    dataset_free(&run->job.dataset);
    json_decref(run->job.baseline);
    sv_options_free(run->job.configured);
}
