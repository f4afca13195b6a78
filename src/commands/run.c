#include "src/commands/run.h"

#include "src/baseline/gate.h"
#include "src/commands/part.h"
#include "src/discover/discover.h"
#include "src/job/thread_pool.h"
#include "src/pipeline/prescan.h"
#include "src/report/files.h"

/* Everything that can be refused is refused here, before any record is read. */
static bool converts_objects(const struct run *run)
{
    const struct format *to = run->job.options->to;
    return to && to->traits.has_objects;
}

/* Annotated sets must know what becomes of them when they are found. plan_output() has the last
 * word, once all inputs are known. */
static void expect_purpose(struct run *run)
{
    struct job *job = &run->job;
    job->dataset.is_cleaned = job->command == COMMAND_CLEAN;
    job->dataset.dedupes = job->options->whole.dedupe != DEDUPE_NOTHING;
    job->dataset.target = job->options->to;
    if (job->command & WRITING_COMMANDS)
        job->dataset.purpose =
            job->dataset.is_cleaned || converts_objects(run) ? PURPOSE_COPY : PURPOSE_SHARDS;
}

static bool open_run(struct run *run, struct error *err)
{
    struct job *job = &run->job;
    job->dataset.listed_stamp = &run->listed_stamp;
    expect_purpose(run);
    if (!gate_prepare(job, err) || !discover_inputs(job, &run->inputs, err) ||
        !report_files_open(run, &run->inputs, err) || !device_prepare(&run->device, job, err) ||
        !outputs_open(&run->outputs, job, &run->inputs, err))
        return false;
    job->reads_twice = selection_may_be_needed(job);
    return true;
}

static bool identify_inputs(struct run *run, struct error *err)
{
    return inputs_identify(&run->inputs, &run->job) &&
           (!job_is_part(&run->job) || inputs_hold_data(&run->inputs, &run->job, err));
}

/* What is written depends on the formats of all inputs. */
static bool plan_output(struct run *run, struct error *err)
{
    struct job *job = &run->job;
    const bool writes_shards = run->outputs.destination.plan.kind == TO_SHARDS;
    job->dataset.purpose = writes_shards ? PURPOSE_SHARDS : PURPOSE_COPY;
    job->dataset.keeps_order = !output_is_split_up(&job->options->whole);
    job->dataset.may_resume = job->options->whole.resumes;
    if (!inputs_identify(&run->inputs, job) || !inputs_hold_data(&run->inputs, job, err) ||
        !destination_start(&run->outputs.destination, &run->inputs, err))
        return false;
    job->dataset.exports = plan_exports(&run->outputs.destination.plan);
    job->dataset.purpose = job->dataset.exports ? PURPOSE_SHARDS : job->dataset.purpose;
    job->dataset.shard_size = job->options->shard_size;
    job->dataset.shard_records = job->options->shard_records;
    return true;
}

static bool is_stream(const struct side_file *file)
{
    return file->name && !file->staging.target;
}

/* The main pass usually verifies the schemas, which saves the prescan from reading every record.
 * That needs a main pass that sees all records, and whose output can be taken back. */
static bool prescan_pass(struct run *run, struct error *err)
{
    const struct sv_options *options = run->job.options;
    run->job.dataset.settles_in_prescan =
        job_is_part(&run->job) || options->whole.resumes || options->skips_existing ||
        is_stream(&run->outputs.findings) || is_stream(&run->outputs.rejects) ||
        !inputs_can_be_reread(&run->inputs);
    run->job.dataset.trusts_labels =
        run->job.dataset.purpose == PURPOSE_COPY && !converts_objects(run) &&
        !run->job.dataset.settles_in_prescan && !run->job.reads_twice && run->corrections == 0;
    return prescan_inputs(run, NULL, err) && find_norms_first(run, err);
}

static struct pass main_pass_of(struct run *run)
{
    return (struct pass){.needs = NEEDS_OF_CHECK | NEED_OUTPUT,
                         .inputs = &run->inputs,
                         .result = &run->run_result,
                         .outputs = &run->outputs};
}

static bool main_pass(struct run *run, struct error *err)
{
    (void)err;
    run->run_result.keeps_journal = job_is_part(&run->job);
    const struct pass pass = main_pass_of(run);
    return pipeline_run(run, &pass);
}

/* A check that writes no file skips the prescan. In the rare case that it has guessed a schema
 * wrongly or has met outlying labels, it reads the data again. */
static bool main_pass_until_settled(struct run *run, struct error *err)
{
    const struct pass pass = main_pass_of(run);
    return pipeline_run_until_settled(run, &pass, err);
}

static bool confirm_inputs(struct run *run, struct error *err)
{
    const bool has_unreadable =
        run->run_result.results.counts.rules[RULE_UNREADABLE].dropped_records > 0;
    return (has_unreadable || !job_met_failed_read(&run->job, err)) &&
           inputs_confirm_unchanged(&run->inputs, run->selector != NULL, err) &&
           selection_confirm(run, err) && inputs_hold_data(&run->inputs, &run->job, err);
}

static bool decide_verdict(struct run *run, struct error *err)
{
    struct buffer lines = {0};
    const bool is_decided =
        (verdict_decide(run, run->job.options->findings ? &lines : NULL) || fail_memory(err)) &&
        side_file_write(&run->outputs.findings, &lines, err);
    buffer_free(&lines);
    return is_decided && part_finish(run, err);
}

static bool finish_outputs(void *context, struct error *err)
{
    struct run *run = context;
    return outputs_finish(&run->outputs, &run->inputs, &run->run_result, err);
}

/* Syncing may take long, so the caller gets a last chance to cancel after it. */
static bool publish(struct run *run, struct error *err)
{
    return run_long_step(&run->job, finish_outputs, run, err) && recheck_output(run, err) &&
           job_report_progress(&run->job, true) &&
           outputs_publish(&run->outputs, &run->run_result, err);
}

/* A step does nothing if the options do not call for it. Each list ends with NULL. */
typedef bool step(struct run *run, struct error *err);

/* clang-format off */
/* A plain check opens each input when its turn comes, so it also suits pipes that are fed in turn. */
static step *const plain_check[] = {
    main_pass_until_settled, NULL};
static step *const check_with_prescan[] = {
    identify_inputs, prescan_pass, selection_passes, take_partition, main_pass, NULL};
static step *const clean_or_convert[] = {
    plan_output, prescan_pass, resume_begin, selection_passes, take_partition, main_pass, NULL};
static step *const conclusion[] = {
    confirm_inputs, decide_verdict, fetch_pictures, publish, NULL};
/* clang-format on */

static step *const *steps_of(const struct run *run)
{
    if (run->outputs.has_destination)
        return clean_or_convert;
    const bool writes_side_files =
        outputs_are_wanted(&run->outputs) && inputs_can_be_reread(&run->inputs);
    return writes_side_files || run->job.reads_twice || job_is_part(&run->job) ? check_with_prescan
                                                                               : plain_check;
}

static bool take_steps(struct run *run, step *const *steps, struct error *err)
{
    while (*steps && (*steps)(run, err))
        steps++;
    return *steps == NULL;
}

/* Discards the outputs and the results, and keeps the settled schemas. */
static bool start_again(struct run *run, size_t notices, struct error *err)
{
    outputs_close(&run->outputs);
    memset(&run->outputs, 0, sizeof run->outputs);
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        input_close(input_at(&run->inputs, i));
        input_at(&run->inputs, i)->stays_open = false;
    }
    while (notice_count(&run->inputs.notices) > notices)
        notice_remove(&run->inputs.notices, notices);
    selection_free(run);
    run->selector = NULL;
    run->test_set = NULL;
    run_result_free(&run->run_result);
    forget_prescan(run);
    return outputs_open(&run->outputs, &run->job, &run->inputs, err);
}

static bool read_dataset(struct run *run, struct error *err)
{
    step *const *steps = steps_of(run);
    const size_t notices = notice_count(&run->inputs.notices);
    for (bool needs_repeat = true; needs_repeat;) {
        needs_repeat = false;
        if (!take_steps(run, steps, err) ||
            (steps != plain_check && !review_pass(run, &needs_repeat, err)) ||
            (needs_repeat && !start_again(run, notices, err)))
            return false;
    }
    return true;
}

sv_status run_dataset(struct run *run)
{
    struct error err = {""};
    if (!(open_run(run, &err) && read_dataset(run, &err) && take_steps(run, conclusion, &err))) {
        job_stop(&run->job, &err);
        return SV_ERROR;
    }
    resume_end(run);
    return run->run_result.failure[0] ? SV_FAIL : SV_PASS;
}

void run_free(struct run *run)
{
    outputs_close(&run->outputs);
    selection_free(run);
    run_result_free(&run->run_result);
    inputs_free(&run->inputs);
    dataset_free(&run->job.dataset);
    json_decref(run->job.baseline);
    sv_options_free(run->job.configured);
}
