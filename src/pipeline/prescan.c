#include "src/pipeline/prescan.h"

enum {
    /* One correction may lead to another: a column's type decides which column is the label, and
     * only then are the values of that column counted. */
    MAX_CORRECTIONS = 8,
};

static bool settle(struct run *run, const struct run_result *result, bool is_prescan,
                   struct schema_review *review, struct error *err)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const struct prescan_ops *prescan = all_families[i]->prescan;
        if (result->stats[i] && prescan &&
            !prescan->settle(&run->job.dataset, result->stats[i], is_prescan, review, err))
            return false;
    }
    run->corrections += review->is_needed;
    return run->corrections <= MAX_CORRECTIONS ||
           fail(err,
                "the records suggest other fields or types each time that they are read; state "
                "them with --label, --columns and --expect");
}

static bool apply(struct dataset *dataset, const struct run_result *result, bool is_prescan,
                  bool *needs_repeat, struct error *err)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        const struct prescan_ops *prescan = all_families[i]->prescan;
        if (result->stats[i] && prescan &&
            !prescan->apply(dataset, result->stats[i], is_prescan, needs_repeat, err))
            return false;
    }
    return true;
}

void forget_prescan(struct run *run)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (all_families[i]->prescan)
            all_families[i]->prescan->forget(&run->job.dataset);
    }
}

/* `inputs` holds shallow copies of some of the run's inputs. */
static bool scan(struct run *run, const struct input_list *inputs, struct schema_review *review,
                 struct error *err)
{
    struct run_result result = {0};
    const struct pass pass = {.needs = NEEDS_OF_PRESCAN, .inputs = inputs, .result = &result};
    run->inputs.partition.prescan_names_classes = !run->job.dataset.class_numbers;
    const bool is_done =
        pipeline_run(run, &pass) && settle(run, &result, true, review, err) &&
        (review->is_needed || apply(&run->job.dataset, &result, true, &(bool){false}, err));
    for (size_t i = 0; i < input_count(inputs); i++) {
        input_close(input_at(inputs, i));
        notices_free(&input_at(inputs, i)->notices);
    }
    /* A part keeps the statistics, so that merge can come to the same conclusions. */
    for (size_t i = 0; job_is_part(&run->job) && !review->is_needed && i < FAMILY_COUNT; i++) {
        run->inputs.partition.prescan[i] = result.stats[i];
        result.stats[i] = NULL;
    }
    run_result_free(&result);
    return is_done;
}

bool prescan_inputs(struct run *run, const struct format *only, struct error *err)
{
    struct input_list chosen = {0};
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        const struct input *input = input_at(&run->inputs, i);
        /* A known schema has no labels, so only shards need anything from it. */
        if (input->format && input->format->family->prescan && (!only || input->format == only) &&
            !(input->format->traits.has_known_schema && run->job.dataset.purpose == PURPOSE_COPY))
            buffer_append(&chosen.items, input, sizeof *input);
    }
    run->has_prescanned = true;
    bool going = !chosen.items.failed || fail_memory(err);
    for (bool is_needed = input_count(&chosen) > 0; going && is_needed;) {
        struct schema_review review = {0};
        going = scan(run, &chosen, &review, err);
        is_needed = review.is_needed;
    }
    buffer_free(&chosen.items);
    return going;
}

bool find_norms_first(struct run *run, struct error *err)
{
    struct dataset *dataset = &run->job.dataset;
    if (!dataset->settles_in_prescan ||
        !(dataset->has_masks ? !job_is_part(&run->job) : dataset->has_self_play) ||
        !inputs_can_be_reread(&run->inputs))
        return true;
    struct run_result result = {0};
    bool going = pipeline_run(
        run, &(struct pass){.needs = NEEDS_OF_CHECK, .inputs = &run->inputs, .result = &result});
    for (size_t i = 0; going && i < FAMILY_COUNT; i++) {
        const struct prescan_ops *prescan = all_families[i]->prescan;
        going = !result.stats[i] || !prescan ||
                prescan->find_norms(dataset, result.stats[i], &(bool){false}, err);
    }
    for (size_t i = 0; i < input_count(&run->inputs); i++)
        notices_free(&input_at(&run->inputs, i)->notices);
    run_result_free(&result);
    return going;
}

bool review_pass(struct run *run, bool *needs_repeat, struct error *err)
{
    struct schema_review review = {.is_last_pass = !inputs_can_be_reread(&run->inputs)};
    *needs_repeat = false;
    if (run->job.dataset.settles_in_prescan)
        return true;
    if (!settle(run, &run->run_result, false, &review, err))
        return false;
    if (review.is_last_pass) {
        if (review.is_needed)
            add_whole_finding(&run->inputs.notices, RULE_SCHEMA_MISMATCH, "%s",
                              review.text.message);
        return true;
    }
    *needs_repeat = review.is_needed;
    return *needs_repeat || run->has_prescanned ||
           apply(&run->job.dataset, &run->run_result, false, needs_repeat, err);
}

bool pipeline_run_until_settled(struct run *run, const struct pass *pass, struct error *err)
{
    for (bool needs_repeat = true; needs_repeat;) {
        if (!pipeline_run(run, pass) || !review_pass(run, &needs_repeat, err))
            return false;
        if (needs_repeat)
            run_result_free(&run->run_result);
    }
    return true;
}
