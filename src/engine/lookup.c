#include "src/engine/lookup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "src/engine/crew.h"
#include "src/engine/survey.h"

#define STEP_SIZE (512 * KIB)

static bool choose_input(struct lookup *lookup, struct error *err)
{
    struct input *chosen = NULL;
    for (size_t i = 0; i < input_count(&lookup->inputs); i++) {
        struct input *input = input_at(&lookup->inputs, i);
        if (chosen && !input->skipped)
            return fail(err, "%s holds several inputs; name one, such as %s",
                        lookup->job.arguments[0], chosen->path);
        chosen = input->skipped ? chosen : input;
    }
    if (!chosen)
        return inputs_hold_data(&lookup->inputs, &lookup->job, err);
    if (chosen->damage)
        return fail(err, "%s: %s", path_for_people(chosen->path), chosen->damage->message);
    return input_open(chosen, &lookup->job, err) &&
           (account_open(&lookup->account, chosen, &lookup->job, NULL) || fail_memory(err));
}

/* Claiming a plain file's batch reads nothing, so a far record is as quick as a near one. */
static bool claim_holder(struct lookup *lookup, struct batch *batch, struct error *err)
{
    struct input *input = lookup->account.input;
    const struct batch blank = *batch;
    while (!lookup->job.stopped) {
        *batch = blank;
        if (!input_claim(input, batch, err))
            return false;
        const uint64_t end = batch->first_record + batch->count +
                             (batch->damage.is_stray ? 0 : batch->damage.records);
        if (lookup->record < end)
            return true;
        if (batch->last)
            return fail(err, "%s: there is no record %" PRIu64 "; it has %s, numbered from 0",
                        path_for_people(input->path), lookup->record, grouped(end).text);
        lookup->job.records_done = end;
        lookup->job.bytes_done += batch->stored_bytes;
    }
    return false;
}

static bool inspect(struct lookup *lookup, const struct batch *batch, struct error *err)
{
    const struct format *format = lookup->account.input->format;
    const struct records records = batch_records(batch, format);
    const size_t index = lookup->record - batch->first_record;
    if (index < batch->count) {
        lookup->offset = batch_record_offset(batch, &records, index);
        lookup->values = format->show(format, &records, index);
    } else {
        lookup->offset = batch->damage.offset;
        lookup->values = json_object();
    }

    struct examiner examiner = {.compute.simd = lookup->job.simd};
    const bool examined = examine_one(&examiner, lookup->job.options, &lookup->account, batch,
                                      index, &lookup->harvest);
    examiner_free(&examiner);
    return (examined && lookup->values) || fail_memory(err);
}

static void look(void *context)
{
    struct lookup *lookup = context;
    struct buffer scratch = {0};
    uint8_t *bytes = malloc(BATCH_CAPACITY);
    struct batch batch = {.bytes = bytes, .wanted_size = STEP_SIZE, .scratch = &scratch};
    struct error err = {"out of memory"};
    if (!bytes || !choose_input(lookup, &err) || !claim_holder(lookup, &batch, &err) ||
        !input_fetch(lookup->account.input, &batch, &err) || !inspect(lookup, &batch, &err))
        job_stop(&lookup->job, &err);
    buffer_free(&scratch);
    free(bytes);
}

static void watch(void *context)
{
    job_report_progress(&((struct lookup *)context)->job, false);
}

bool lookup_run(struct lookup *lookup)
{
    struct job *job = &lookup->job;
    struct error err = {""};
    if (!survey_inputs(job, &lookup->inputs, &err) || !inputs_identify(&lookup->inputs, job) ||
        !crew_run(1, look, watch, lookup, &err))
        job_stop(job, &err);
    return !job->stopped;
}

void lookup_free(struct lookup *lookup)
{
    json_decref(lookup->values);
    harvest_free(&lookup->harvest);
    account_free(&lookup->account);
    inputs_free(&lookup->inputs);
}
