#include "src/output/outputs.h"

#include "src/output/guard.h"

#define FINDINGS_START "{\"path\": "

bool outputs_open(struct outputs *outputs, const struct job *job, const struct input_list *inputs,
                  struct error *err)
{
    const struct sv_options *options = job->options;
    struct staging *const places[] = {outputs->destination.stagings, &outputs->findings.staging,
                                      &outputs->rejects.staging};
    outputs->has_destination = job->command & WRITING_COMMANDS;
    if ((outputs->has_destination &&
         !destination_locate(&outputs->destination, job, inputs, err)) ||
        !side_file_locate(&outputs->findings, options->findings, FINDINGS_START, job, inputs,
                          err) ||
        !side_file_locate(&outputs->rejects, options->rejects, NULL, job, inputs, err))
        return false;
    outputs->findings.is_logged_json = !outputs->findings.staging.target;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        for (size_t j = 0; j < COUNT_OF(places); j++) {
            if (i != j && !guard_apart(places[i], places[j], err))
                return false;
        }
    }
    return (!outputs->has_destination || destination_begin(&outputs->destination, err)) &&
           side_file_open(&outputs->findings, err) && side_file_open(&outputs->rejects, err);
}

bool outputs_guard_inputs(const struct outputs *outputs, const struct input_list *inputs,
                          struct error *err)
{
    const struct destination *destination = &outputs->destination;
    bool going =
        (!outputs->findings.staging.target ||
         guard_inputs(&outputs->findings.staging, inputs, err)) &&
        (!outputs->rejects.staging.target || guard_inputs(&outputs->rejects.staging, inputs, err));
    for (size_t i = 0; going && i < destination->staging_count; i++)
        going = guard_inputs(&destination->stagings[i], inputs, err);
    return going;
}

static bool keeps_destination(const struct outputs *outputs, const struct run_result *result)
{
    return outputs->has_destination && !result->failure[0];
}

bool outputs_finish(struct outputs *outputs, const struct input_list *inputs,
                    const struct run_result *result, struct error *err)
{
    return side_file_write(&outputs->rejects, &outputs->torn, err) &&
           side_file_finish(&outputs->findings, err) && side_file_finish(&outputs->rejects, err) &&
           (!keeps_destination(outputs, result) ||
            destination_finish(&outputs->destination, inputs, result, err));
}

bool outputs_publish(struct outputs *outputs, const struct run_result *result, struct error *err)
{
    return side_file_publish(&outputs->findings, err) &&
           side_file_publish(&outputs->rejects, err) &&
           (!keeps_destination(outputs, result) || destination_publish(&outputs->destination, err));
}

void outputs_close(struct outputs *outputs)
{
    if (outputs->has_destination)
        destination_close(&outputs->destination);
    side_file_close(&outputs->findings);
    side_file_close(&outputs->rejects);
    buffer_free(&outputs->torn);
}
