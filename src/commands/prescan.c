#include "src/commands/run.h"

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

/* `inputs` holds shallow copies of some of the run's inputs. */
static bool scan(struct run *run, const struct input_list *inputs, struct error *err)
{
    struct run_result result = {0};
    const struct pass pass = {.needs = NEEDS_OF_PRESCAN, .inputs = inputs, .result = &result};
    run->inputs.partition.prescan_names_classes = !run->job.dataset.class_numbers;
    const bool is_done =
        pipeline_run(run, &pass) && apply(&run->job.dataset, &result, true, &(bool){false}, err);
    for (size_t i = 0; i < input_count(inputs); i++) {
        input_close(input_at(inputs, i));
        notices_free(&input_at(inputs, i)->notices);
    }
    /* A part keeps the statistics, so that merge can come to the same conclusions. */
    for (size_t i = 0; job_is_part(&run->job) && i < FAMILY_COUNT; i++) {
        run->inputs.partition.prescan[i] = result.stats[i];
        result.stats[i] = NULL;
    }
    run_result_free(&result);
    return is_done;
}

bool prescan_pass(struct run *run, struct error *err)
{
    struct input_list chosen = {0};
    for (size_t i = 0; i < input_count(&run->inputs); i++) {
        const struct input *input = input_at(&run->inputs, i);
        if (input->format && input->format->family->prescan)
            buffer_append(&chosen.items, input, sizeof *input);
    }
    const bool is_done = chosen.items.failed ? fail_memory(err)
                                             : input_count(&chosen) == 0 || scan(run, &chosen, err);
    buffer_free(&chosen.items);
    return is_done;
}

bool prescan_after_pass(struct run *run, bool *needs_repeat, struct error *err)
{
    return apply(&run->job.dataset, &run->run_result, false, needs_repeat, err);
}
