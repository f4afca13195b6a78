#include <stdlib.h>

#include "base/text.h"
#include "src/commands/run.h"
#include "src/discover/discover.h"
#include "src/job/thread_pool.h"
#include "src/output/guard.h"
#include "src/pipeline/prescan.h"
#include "src/pipeline/steps.h"

static bool is_always_needed(const struct job *job)
{
    const struct dataset_options *options = &job->options->whole;
    return options->dedupe || options->against.size ||
           (job->command & WRITING_COMMANDS && (options->side_count || options->sample));
}

bool selection_may_be_needed(const struct job *job)
{
    return is_always_needed(job) || job->options->whole.fits_scores ||
           job->options->whole.matches_near ||
           (job->command & WRITING_COMMANDS && job->options->whole.shuffles);
}

/* A shuffle has to know where games begin. */
static bool is_needed(const struct run *run)
{
    bool has_games = false;
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        const struct format *target = target_of(run, input_at(&run->inputs, i));
        has_games |= target && target->traits.keeps_games;
    }
    return is_always_needed(&run->job) || (run->job.options->whole.shuffles && has_games);
}

static bool lacks_state(const struct format *format)
{
    return format && format->family->positions &&
           format->family->positions->state_fields & ~format->fields;
}

static bool any_lacks_state(const struct run *run)
{
    bool lacks = false;
    for (size_t i = 0; run && i < input_count(&run->inputs); i++) {
        const struct input *input = input_at(&run->inputs, i);
        lacks |= lacks_state(input->format) || lacks_state(target_of(run, input));
    }
    return lacks;
}

/* A test set is read with only the options that locate its values, such as --label. */
struct test_set {
    struct run run;
    struct sv_options options;
};

static bool open_test_set(struct run *run, struct error *err)
{
    const struct job *job = &run->job;
    const struct sv_options *options = job->options;
    const struct array_options *arrays = &options->arrays;
    struct test_set *test = run->test_set = calloc(1, sizeof *test);
    if (!test)
        return fail_memory(err);
    test->options = (struct sv_options){.arrays = {.label = arrays->label,
                                                   .data = arrays->data,
                                                   .id = arrays->id,
                                                   .columns = arrays->columns,
                                                   .dataset_layouts = arrays->dataset_layouts,
                                                   .root = arrays->root}};
    job_begin_side_check(&test->run.job, job, &test->options);
    test->run.job.arguments = BUFFER_ITEMS(&options->whole.against, const char *);
    test->run.job.argument_count = strings_count(&options->whole.against);
    struct error cause = {""};
    if (discover_inputs(&test->run.job, &test->run.inputs, &cause) &&
        device_prepare(&test->run.device, &test->run.job, &cause) &&
        inputs_identify(&test->run.inputs, &test->run.job) &&
        inputs_hold_data(&test->run.inputs, &test->run.job, &cause))
        return outputs_guard_inputs(&run->outputs, &test->run.inputs, err);
    return fail(err, "--against: %s",
                test->run.job.stopped ? test->run.job.error.message : cause.message);
}

static const char *kind_of(const struct input *input)
{
    const struct family *family = input->format ? input->format->family : NULL;
    const struct family *twin =
        family && family->positions ? family->positions->compares_with : NULL;
    return twin ? twin->name : family ? family->name : NULL;
}

/* Fails if the test set has another kind of data, as no leak could then be found. */
static bool can_be_compared(const struct input_list *inputs, const struct input_list *tests,
                            struct error *err)
{
    for (size_t i = 0; i < input_count(inputs); i++) {
        const char *kind = kind_of(input_at(inputs, i));
        bool has_peer = !kind || (i > 0 && kind == kind_of(input_at(inputs, i - 1)));
        for (size_t j = 0; !has_peer && j < input_count(tests); j++)
            has_peer = kind == kind_of(input_at(tests, j));
        if (!has_peer)
            return fail(err, "--against: the test set has no %s data to compare %s with", kind,
                        input_title(input_at(inputs, i)).text);
    }
    return true;
}

static unsigned needs_of_comparing(const struct run *run)
{
    return NEED_HASHES | (run->job.options->whole.matches_near ? NEED_LOOKS : 0);
}

struct job *test_set_job(struct run *run)
{
    return &run->test_set->run.job;
}

static bool read_test_set(struct run *run, struct error *err)
{
    struct run *test = &run->test_set->run;
    if (!can_be_compared(&run->inputs, &test->inputs, err))
        return false;
    test->job.dataset.settles_in_prescan = true;
    struct error cause = {""};
    if (inputs_can_be_reread(&test->inputs) && !prescan_inputs(test, NULL, &cause))
        return fail(err, "--against: %s",
                    test->job.stopped ? test->job.error.message : cause.message);
    test->job.dataset.compares_boards_alone = run->job.dataset.compares_boards_alone;
    test->selector = run->selector;
    run->selector->stage = SELECTOR_READS_TEST_SET;
    const struct pass pass = {.needs = NEEDS_OF_CHECK | needs_of_comparing(run),
                              .inputs = &test->inputs,
                              .result = &test->run_result};
    const bool is_read =
        pipeline_run(test, &pass) || fail(err, "--against: %s", test->job.error.message);
    const struct counts *counts = &test->run_result.results.counts;
    test->selector = NULL;
    if (is_read && counts->bad > 0)
        add_note(&run->inputs.notices,
                 "The test set has %s bad record%s, and what cannot be decoded was not "
                 "compared; check it by itself.",
                 grouped(counts->bad).text, plural(counts->bad));
    return is_read && inputs_confirm_unchanged(&test->inputs, true, err) &&
           selector_end_pass(run->selector, err) &&
           (run->selector->intake.totals.test_records > 0 ||
            fail(err, "--against: the test set has no record of its own"));
}

/* Reads the inputs before the main pass, which will make their findings again. */
static bool read_inputs(struct run *run, unsigned needs)
{
    struct run_result result = {0};
    const struct pass pass = {
        .needs = NEEDS_OF_CHECK | needs, .inputs = &run->inputs, .result = &result};
    const bool is_read = pipeline_run(run, &pass);
    if (is_read && needs & NEED_SCORES)
        score_fit_describe(&run->inputs, &run->inputs.notices);
    for (size_t i = 0; i < input_count(&run->inputs); i++)
        notices_free(&input_at(&run->inputs, i)->notices);
    run_result_free(&result);
    return is_read;
}

static bool decide(void *context, struct error *err)
{
    struct run *run = context;
    return selector_decide(run->selector, &run->inputs.notices, err);
}

static bool hash_records(struct run *run)
{
    run->selector->stage = SELECTOR_READS_DATA;
    const bool is_read = read_inputs(
        run, needs_of_comparing(run) | (run->job.options->whole.fits_scores ? NEED_SCORES : 0));
    run->selector->listed_stamp = run->listed_stamp;
    return is_read;
}

static bool finish_sums(void *context, struct error *err)
{
    return copy_sums_finish(&((struct run *)context)->selector->sums, err);
}

static bool add_up_copies(struct run *run, struct error *err)
{
    return copy_sums_begin(&run->selector->sums, &run->job, run->selector->index.count, err) &&
           read_inputs(run, NEED_COPIES) && run_long_step(&run->job, finish_sums, run, err);
}

bool selection_passes(struct run *run, struct error *err)
{
    const bool has_test_set = run->job.options->whole.against.size > 0;
    const bool averages = run->job.options->whole.averages;
    if (averages && !run->outputs.has_destination)
        return fail(err, "--dedupe=average applies to a conversion to shards; --dedupe=input finds "
                         "the same copies");
    if (run->job.options->whole.matches_near && !run->job.options->whole.dedupe && !has_test_set)
        return fail(err,
                    "--near has nothing to act on: it applies together with --dedupe or --against");
    if (!is_needed(run))
        return !run->job.options->whole.fits_scores || read_inputs(run, NEED_SCORES);
    run->selector = calloc(1, sizeof *run->selector);
    if (!(run->selector || fail_memory(err)) || !selector_begin(run->selector, &run->job, err) ||
        (has_test_set && !open_test_set(run, err)))
        return false;
    const struct plan *plan = &run->outputs.destination.plan;
    if (run->outputs.has_destination)
        run->selector->output = plan->kind == TO_FILE || run->job.options->whole.side_count
                                    ? OUTPUT_IS_MIXED
                                : plan->kind == TO_SHARDS ? OUTPUT_KEEPS_SPLITS
                                                          : OUTPUT_KEEPS_FILES;
    run->job.dataset.compares_boards_alone =
        any_lacks_state(run) || any_lacks_state(has_test_set ? &run->test_set->run : NULL);
    return (!has_test_set || read_test_set(run, err)) && hash_records(run) &&
           run_long_step(&run->job, decide, run, err) && (!averages || add_up_copies(run, err));
}

bool selection_confirm(const struct run *run, struct error *err)
{
    /* A resumed run does not read the files whose records are written already. */
    return !run->selector || run->job.options->whole.resumes ||
           run->selector->listed_stamp == run->listed_stamp ||
           refuse_changed("a file that a table lists", err);
}

void selection_free(struct run *run)
{
    if (run->selector)
        selector_free(run->selector);
    if (run->test_set)
        run_free(&run->test_set->run);
    score_fit_free(&run->score_fit);
    free(run->selector);
    free(run->test_set);
}
