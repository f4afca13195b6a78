#include "src/engine/census.h"

#include "src/engine/pipeline.h"

static bool learn(struct run *run, bool *is_news, struct error *err)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const struct family *family = all_families[i];
        if (run->ledger.stats[i] && family->learn &&
            !family->learn(&run->job.dataset, run->ledger.stats[i], is_news, err))
            return false;
    }
    return true;
}

static void start_afresh(struct run *run)
{
    ledger_free(&run->ledger);
    run->job.records_done = run->job.bytes_done = 0;
}

/* Runs the pipeline on copies of some inputs, with nothing to write. */
static bool count(struct run *run, struct buffer counted, struct error *err)
{
    struct job *job = &run->job;
    const struct buffer all = run->inputs.items;
    const struct sv_options *options = job->options;
    struct sv_options quiet = *options;
    quiet.findings = quiet.rejects = NULL;
    quiet.part_count = 0;
    run->inputs.share.census_names_classes = !job->dataset.class_numbers;

    run->inputs.items = counted;
    job->options = &quiet;
    job->dataset.is_census = true;
    const bool learnt = pipeline_run(run) && learn(run, &(bool){false}, err);
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        input_close(input_at(&run->inputs, i));
        remarks_free(&input_at(&run->inputs, i)->remarks);
    }
    job->dataset.is_census = false;
    job->options = options;
    run->inputs.items = all;
    /* Merge learns the same from them. */
    for (size_t i = 0; job_is_part(job) && i < FAMILY_COUNT; i++) {
        run->inputs.share.census[i] = run->ledger.stats[i];
        run->ledger.stats[i] = NULL;
    }
    start_afresh(run);
    return learnt;
}

bool census_take(struct run *run, struct error *err)
{
    struct buffer counted = {0};
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        const struct input *input = input_at(&run->inputs, i);
        if (input->format && input->format->family->learn)
            buffer_append(&counted, input, sizeof *input);
    }
    const bool taken =
        counted.failed ? fail_memory(err) : counted.size == 0 || count(run, counted, err);
    buffer_free(&counted);
    return taken;
}

bool census_review(struct run *run, struct error *err)
{
    bool is_news = false;
    if (outputs_are_wanted(&run->outputs) || job_is_part(&run->job) ||
        !inputs_can_be_reread(&run->inputs))
        return true;
    if (!learn(run, &is_news, err))
        return false;
    if (!is_news)
        return true;
    start_afresh(run);
    run->listed_stamp = 0;
    return pipeline_run(run);
}
