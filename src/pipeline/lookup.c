#include "src/pipeline/lookup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/arrays/csv/csv.h"
#include "src/discover/discover.h"
#include "src/job/thread_pool.h"
#include "src/pipeline/examples.h"
#include "src/pipeline/prescan.h"

#define STEP_SIZE (512 * KIB)

/* True if --member names the input, or one of its splits as MEMBER/SPLIT or as SPLIT. */
static bool is_meant(struct lookup *lookup, const struct input *input, bool is_alone)
{
    const char *wanted = lookup->job.options->member;
    const size_t length = strlen(input->name);
    if (!wanted || strcmp(wanted, input->name) == 0 ||
        (input->member && strcmp(wanted, input->member) == 0))
        return true;
    const bool is_inside = text_starts_with(wanted, input->name) && wanted[length] == '/';
    if (is_inside || is_alone)
        lookup->search.split = is_inside ? wanted + length + 1 : wanted;
    return is_inside || is_alone;
}

/* Sets the input of `lookup->search.input_result`. */
static bool choose_input(struct lookup *lookup, struct error *err)
{
    const char *argument = display_path(lookup->job.arguments[0]);
    size_t count = 0;
    for (size_t i = 0; i < input_count(&lookup->inputs); i++)
        count += !input_at(&lookup->inputs, i)->skipped;
    struct input *chosen = NULL;
    for (size_t i = 0; i < input_count(&lookup->inputs); i++) {
        struct input *input = input_at(&lookup->inputs, i);
        if (input->skipped || !is_meant(lookup, input, count == 1))
            continue;
        if (chosen)
            return fail(err, "%s holds several inputs; name one, such as --member %s", argument,
                        chosen->name);
        chosen = input;
    }
    if (!chosen)
        return inputs_hold_data(&lookup->inputs, &lookup->job, err) &&
               fail(err, "%s has no member %s", argument, lookup->job.options->member);
    lookup->search.input_result.input = chosen;
    return !chosen->damage ||
           fail(err, "%s: %s", input_title(chosen).text, chosen->damage->message);
}

/* A schema that is inferred depends on all records, so they are read first, as `check` would. */
static bool settle_schema(struct lookup *lookup, struct error *err)
{
    struct job *job = &lookup->job;
    const struct input *input = lookup->search.input_result.input;
    const bool is_inferred = input->has_inferred_schema || input->format == &csv_format ||
                             input->format->traits.has_late_schema;
    if (!is_inferred || !inputs_can_be_reread(&lookup->inputs))
        return true;
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return fail_memory(err);
    struct sv_options options = *job->options;
    job_begin_side_check(&run->job, job, &options);
    run->inputs = lookup->inputs;
    run->job.total_bytes = job->total_bytes;
    run->job.dataset = job->dataset;
    run->job.dataset.cancelled = &run->job.stopped;
    run->job.dataset.settles_in_prescan = true;
    const bool is_settled = device_prepare(&run->device, &run->job, err) &&
                            prescan_inputs(run, input->format, err) &&
                            (!run->job.dataset.has_self_play || find_norms_first(run, err));
    if (run->job.stopped)
        *err = run->job.error;
    job->dataset = run->job.dataset;
    job->dataset.cancelled = &job->stopped;
    free(run);
    return is_settled;
}

static bool open_input(struct record_search *search, struct error *err)
{
    struct input *input = search->input_result.input;
    return input_open(input, search->job, err) &&
           (input_result_open(&search->input_result, input, search->job, NULL) || fail_memory(err));
}

static bool claim_batch_with_record(struct record_search *search, struct batch *batch,
                                    struct error *err)
{
    struct input *input = search->input_result.input;
    const struct batch blank = *batch;
    uint64_t known = 0;
    while (!search->job->stopped) {
        *batch = blank;
        if (!input_claim(input, search->job, batch, err))
            return false;
        const uint64_t end = batch->first_record + batch->count +
                             (batch->damage.is_stray ? 0 : batch->damage.records);
        const bool is_in_split =
            !search->split || (batch->split && strcmp(batch->split, search->split) == 0);
        if (is_in_split && search->record >= batch->first_record && search->record < end)
            return true;
        known = is_in_split ? max_u64(known, end) : known;
        if (batch->last && search->split && known == 0)
            return fail(err, "%s has no member or split %s", input_title(input).text,
                        search->split);
        if (batch->last)
            return fail(err, "%s: there is no record %" PRIu64 "; it has %s, numbered from 0",
                        input_title(input).text, search->record, grouped(known).text);
        if (!search->is_for_page) {
            search->job->records_done = known;
            search->job->bytes_done += batch->stored_bytes;
        }
    }
    return false;
}

static bool check_found_record(struct record_search *search, const struct batch *batch,
                               struct error *err)
{
    const struct format *format = search->input_result.input->format;
    const struct records records = batch_records(batch, format);
    const size_t index = search->record - batch->first_record;
    search->split = batch->split;
    struct batch_checker batch_checker = {.compute.simd = search->job->simd};
    const bool is_checked =
        check_one_record(&batch_checker, search->job->options, &search->input_result, batch, index,
                         &search->batch_result);
    batch_checker_free(&batch_checker);
    const bool is_there = is_checked && index < batch->count;
    search->offset = is_there ? batch_locate(batch, format, index, 0).offset : batch->damage.offset;
    search->values = is_there ? (search->is_for_page ? example_record : format->records->show)(
                                    format, &records, index)
                              : json_object();
    return (is_checked && search->values) || fail_memory(err);
}

static bool find_record(struct record_search *search, struct error *err)
{
    struct buffer scratch = {0};
    uint8_t *bytes = malloc(BATCH_CAPACITY);
    struct workspace workspace = {0};
    struct batch batch = {.bytes = bytes,
                          .wanted_size = STEP_SIZE,
                          .scratch = &scratch,
                          .workspace = &workspace,
                          .forbids_speculation = true};
    const bool is_found = (bytes || fail_memory(err)) && open_input(search, err) &&
                          claim_batch_with_record(search, &batch, err) &&
                          input_fetch(search->input_result.input, &batch, err) &&
                          check_found_record(search, &batch, err);
    buffer_free(&scratch);
    workspace_free(&workspace);
    free(bytes);
    return is_found;
}

static void record_search_free(struct record_search *search)
{
    json_decref(search->values);
    batch_result_free(&search->batch_result);
    input_result_free(&search->input_result);
}

/* The search has a copy of the input, because a writer may still use the input's own reader. */
bool fetch_thumbnail(struct job *job, const struct record_place *place, json_t **thumbnail,
                     struct error *err)
{
    struct input input = *place->input;
    input.reader = NULL;
    input.notices = (struct buffer){0};
    struct record_search search = {.job = job,
                                   .record = place->record,
                                   .split = place->split.text[0] ? place->split.text : NULL,
                                   .is_for_page = true,
                                   .input_result.input = &input};
    const bool is_found = find_record(&search, err);
    *thumbnail = json_incref(json_object_get(search.values, "thumbnail"));
    record_search_free(&search);
    input_close(&input);
    notices_free(&input.notices);
    return is_found;
}

static void look(void *context)
{
    struct record_search *search = context;
    struct error err = {""};
    if (!find_record(search, &err))
        job_stop(search->job, &err);
}

bool lookup_run(struct lookup *lookup)
{
    struct job *job = &lookup->job;
    struct error err = {""};
    lookup->search.job = job;
    if (!discover_inputs(job, &lookup->inputs, &err) || !inputs_identify(&lookup->inputs, job) ||
        !choose_input(lookup, &err) || !settle_schema(lookup, &err) ||
        !thread_pool_run(job, 1, look, NULL, &lookup->search, &err))
        job_stop(job, &err);
    return !job->stopped;
}

void lookup_free(struct lookup *lookup)
{
    record_search_free(&lookup->search);
    inputs_free(&lookup->inputs);
    dataset_free(&lookup->job.dataset);
}
