#include "src/pipeline/steps.h"

#include "formats/common/file_names.h"
#include "formats/common/game_options.h"
#include "src/pipeline/checkpoint.h"
#include "src/pipeline/examples.h"

static bool writes_findings(const struct run *run)
{
    return run->pass->outputs && run->pass->outputs->findings.name;
}

bool worker_state_open(struct worker_state *worker_state, const struct run *run)
{
    *worker_state = (struct worker_state){
        .batch_checker = {.compute.simd = run->job.simd,
                          .wants_hashes = run->pass->needs & NEED_HASHES,
                          .wants_findings = writes_findings(run),
                          .wants_rejects = run->pass->outputs && run->pass->outputs->rejects.name,
                          .selector = run_has_decisions(run) ? run->selector : NULL},
        .bytes = aligned_alloc(4 * KIB, BATCH_CAPACITY)};
    return worker_state->bytes != NULL;
}

void worker_state_close(struct worker_state *worker_state)
{
    gpu_queue_close(&worker_state->seat.queue);
    batch_checker_free(&worker_state->batch_checker);
    encoder_free(&worker_state->encoder);
    buffer_free(&worker_state->scratch);
    workspace_free(&worker_state->workspace);
    free(worker_state->bytes);
}

static bool is_first_pass(const struct run *run)
{
    return !(run->pass->needs & NEED_OUTPUT);
}

const struct format *target_of(const struct run *run, const struct input *input)
{
    return run->outputs.has_destination && input->format
               ? plan_encoding(&run->outputs.destination.plan, input).target
               : NULL;
}

bool open_input_result(struct run *run, struct input_result *input_result, struct error *err)
{
    struct input *input = input_result->input;
    if (!input_open(input, &run->job, err))
        return false;
    const struct format *target = target_of(run, input);
    struct error cause;
    if (input->format &&
        !filters_suit(&run->job.options->filters, input->format, input->fields, target, &cause))
        return fail(err, "%s: %s", input_title(input).text, cause.message);
    return input_result_open(input_result, input, &run->job, target) || fail_memory(err);
}

struct batch empty_batch(struct run *run, struct worker_state *worker_state)
{
    device_before_batch(&run->device, &worker_state->seat, &worker_state->batch_checker.compute);
    const struct gpu_queue *gpu = worker_state->batch_checker.compute.gpu;
    /* What is written is cut the same way on every device, and stays small while it waits. */
    const bool large = gpu && !outputs_are_wanted(&run->outputs) && !run->selector;
    return (struct batch){.bytes = gpu ? gpu->host : worker_state->bytes,
                          .wanted_size = large ? BATCH_CAPACITY : CPU_BATCH_SIZE,
                          .scratch = &worker_state->scratch,
                          .workspace = &worker_state->workspace};
}

static struct conversion conversion_of(const struct run *run, struct worker_state *worker_state,
                                       const struct input_result *input_result,
                                       const struct batch *batch)
{
    const struct input *input = input_result->input;
    return (struct conversion){
        input->format,
        input_result->target,
        input->fields,
        .filters = &run->job.options->filters,
        .compute = &worker_state->batch_checker.compute,
        .selection = {batch_records(batch, input->format),
                      BUFFER_ITEMS(&worker_state->batch_checker.faults, fault_set),
                      input_result->policy.dropped, .end = batch->count},
        .scratch = worker_state->encoder.scratch,
        .dataset = &run->job.dataset};
}

/* Both of these return false without memory. */

static bool hash_batch(const struct run *run, struct worker_state *worker_state,
                       const struct input_result *input_result, const struct batch *batch,
                       struct record_hashes *record_hashes)
{
    const struct family *family = input_result->input->format->family;
    struct conversion conversion = conversion_of(run, worker_state, input_result, batch);
    /* A model is tested on a bad record too. */
    if (run->selector->stage == SELECTOR_READS_TEST_SET)
        conversion.selection.dropped = family->faults.undecodable;
    struct record_hash *hashes =
        buffer_reuse(&record_hashes->hashes, batch->count * sizeof *hashes);
    if (!hashes)
        return false;
    family->convert->hash_records(&conversion, hashes);
    return !conversion.scratch->failed &&
           selector_describe_batch(run->selector, input_result->input, batch, &conversion.selection,
                                   record_hashes);
}

static bool encode(const struct run *run, struct worker_state *worker_state,
                   const struct input_result *input_result, const struct batch *batch,
                   struct batch_result *batch_result)
{
    const struct sv_options *options = run->job.options;
    const struct plan *plan = &run->outputs.destination.plan;
    const struct encoding encoding = plan_encoding(plan, input_result->input);
    struct conversion conversion = conversion_of(run, worker_state, input_result, batch);
    conversion.schema = encoding.schema;
    if (!output_is_split_up(&options->whole))
        return encode_records(&worker_state->encoder, &conversion, encoding.codec,
                              &batch_result->output);
    const decision *decisions = run_has_decisions(run)
                                    ? BUFFER_ITEMS(&worker_state->batch_checker.decisions, decision)
                                    : NULL;
    return split_batch(&worker_state->encoder, &conversion, encoding.codec, &options->whole,
                       decisions, &batch_result->output) &&
           (plan->kind != TO_SHARDS || batch->count == 0 ||
            count_sides(&worker_state->batch_checker, options, input_result, batch, batch_result));
}

/* A batch of no records may hold what a file has beside them, and a shuffle must learn where a game
 * begins whose rest is kept. */
static bool has_output(const struct run *run, const struct input_result *input_result,
                       const struct batch *batch, const struct batch_result *batch_result)
{
    if (!input_result->target || batch_result->is_restored)
        return false;
    return batch_result->kept > 0 ||
           (batch->count == 0
                ? batch->is_decoded
                : input_result->target->traits.keeps_games && run->job.options->whole.shuffles);
}

bool fetch_batch(const struct run *run, const struct input_result *input_result, uint64_t ordinal,
                 struct batch *batch, struct batch_result *batch_result, struct error *err)
{
    batch_result->key =
        is_first_pass(run) ? 0 : checkpoint_key(run, input_result->input, ordinal, batch);
    batch_result->is_restored = false;
    return (batch_result->key && checkpoint_restore(run, input_result, batch, batch_result)) ||
           input_fetch(input_result->input, batch, err);
}

static uint64_t wasted_bytes_of(const struct batch_checker *batch_checker,
                                const struct input_result *input_result, const struct batch *batch)
{
    const fault_set *faults = BUFFER_ITEMS(&batch_checker->faults, fault_set);
    for (size_t i = 0; batch->excess_bytes && i < batch->count; i++) {
        if (!(faults[i] & input_result->input->format->family->faults.undecodable))
            return 0;
    }
    return batch->excess_bytes;
}

bool work_on_batch(struct run *run, struct worker_state *worker_state,
                   const struct input_result *input_result, const struct batch *batch,
                   uint64_t records_before, struct batch_result *batch_result, struct error *err)
{
    struct batch_checker *batch_checker = &worker_state->batch_checker;
    if (run_has_decisions(run) &&
        !selector_read_decisions(run->selector, input_result->input, records_before, batch->count,
                                 &batch_checker->decisions, err))
        return false;
    bool has_memory =
        batch_result->is_restored || check_batch(batch_checker, run->job.options, input_result,
                                                 &run->pass->result->results, batch, batch_result);
    batch_result->wasted_bytes = has_memory && !batch_result->is_restored
                                     ? wasted_bytes_of(batch_checker, input_result, batch)
                                     : 0;
    if (has_memory && run->job.options->html && !is_first_pass(run))
        has_memory = examples_collect(batch_checker, input_result, &run->pass->result->results,
                                      batch, batch_result);
    if (has_memory && !batch_result->is_discarded && run->pass->needs & NEED_HASHES &&
        batch->count > 0)
        has_memory =
            hash_batch(run, worker_state, input_result, batch, &batch_result->record_hashes);
    if (has_memory && !batch_result->is_discarded && !is_first_pass(run) &&
        has_output(run, input_result, batch, batch_result))
        has_memory = encode(run, worker_state, input_result, batch, batch_result);
    if (batch->damage.records)
        batch_result->key = 0;
    device_after_batch(&run->device, &worker_state->seat, &batch_checker->compute);
    run->job.records_done += batch_result->results.counts.records;
    run->job.bytes_done += batch->stored_bytes;
    return has_memory || fail_memory(err);
}

static bool write_batch(struct outputs *outputs, struct input *input,
                        const struct batch_result *batch_result, struct error *err)
{
    buffer_append(&outputs->torn, batch_result->torn.data, batch_result->torn.size);
    return side_file_write(&outputs->findings, &batch_result->lines, err) &&
           side_file_write(&outputs->rejects, &batch_result->rejects, err) &&
           (batch_result->output.size == 0 ||
            destination_write(&outputs->destination, input, &batch_result->output, err));
}

static bool has_bytes_to_write(const struct batch_result *batch_result)
{
    return batch_result->output.size || batch_result->lines.size || batch_result->rejects.size ||
           batch_result->torn.size;
}

bool batch_result_needs_order(const struct batch_result *batch_result)
{
    return has_bytes_to_write(batch_result) || batch_result->record_hashes.hashes.size;
}

bool commit_batch(struct run *run, struct input_result *input_result,
                  const struct batch_result *batch_result, struct error *err)
{
    const struct family *family = batch_result->family;
    const unsigned earlier_findings = input_result->results.kept;
    input_result->wasted_bytes += batch_result->wasted_bytes;
    if (input_result->wasted_bytes > MAX_EXCESS_BYTES)
        return input_refuse_as_bomb(input_result->input, err);
    results_merge(&input_result->results, &batch_result->results);
    bool has_memory = !family || stats_merge(family, input_result->stats, batch_result->stats.data);
    for (unsigned side = 0;
         has_memory && family && side * family->stats->size < batch_result->side_stats.size; side++)
        has_memory =
            shard_set_count_side(&run->outputs.destination.shards, family, side,
                                 batch_result->side_stats.data + side * family->stats->size);
    if (!has_memory)
        return fail_memory(err);
    if (batch_result->is_restored) {
        checkpoint_commit(run, input_result->input, batch_result);
        return true;
    }
    /* A batch that gives the report a finding is simply done again. */
    const bool can_be_restored =
        batch_result->key && input_result->results.kept == earlier_findings;
    return (!batch_result->record_hashes.hashes.size ||
            selector_take(run->selector, input_result->input, input_result->target,
                          &batch_result->record_hashes, err)) &&
           (!has_bytes_to_write(batch_result) ||
            write_batch(run->pass->outputs, input_result->input, batch_result, err)) &&
           (!can_be_restored || checkpoint_save(run, batch_result, err));
}

static bool is_written_unaltered(const struct run *run, const struct input_result *input_result)
{
    const struct counts *counts = &input_result->results.counts;
    bool is_joined = job_is_part(&run->job) && run->outputs.destination.plan.kind != TO_MIRROR;
    for (size_t i = 0; !is_joined && run->outputs.destination.plan.kind != TO_MIRROR &&
                       i < input_count(&run->inputs);
         i++)
        is_joined =
            input_at(&run->inputs, i) != input_result->input && input_at(&run->inputs, i)->format;
    return good_records(counts) == counts->records && !is_joined &&
           !output_is_split_up(&run->job.options->whole);
}

/* Takes the remarks of the kind SCOPE_IF_ALTERED off the input's list. */
static bool heed_conditions(const struct run *run, const struct input_result *input_result,
                            struct error *err)
{
    struct buffer *scoped_findings = &input_result->input->scoped_findings;
    for (size_t i = scoped_finding_count(scoped_findings); i-- > 0;) {
        if (scoped_finding_at(scoped_findings, i)->kind != SCOPE_IF_ALTERED)
            continue;
        if (!is_first_pass(run) && !is_written_unaltered(run, input_result))
            return fail(err, "%s: %s", input_title(input_result->input).text,
                        scoped_finding_at(scoped_findings, i)->message);
        scoped_finding_remove(scoped_findings, i);
    }
    return true;
}

/* Trainers go by the name, and would read the letters as records. An extension that other programs
 * use too says nothing, and a conversion gives the output a name of its own. */
static void check_name(const struct run *run, const struct input_result *input_result)
{
    struct input *input = input_result->input;
    const struct format *named =
        input->format && input->format->traits.is_text ? format_of_file_name(input->name) : NULL;
    const bool keeps_name =
        !input_result->target ||
        (run->outputs.destination.plan.kind == TO_MIRROR &&
         !run->outputs.destination.plan.format) ||
        (input_result->target->traits.is_text && named == format_of_file_name(run->job.output));
    if (named && !named->traits.is_text && is_named_as(named, input->name) && keeps_name &&
        !run->job.options->format &&
        !(named->layout.is_unrelated_file &&
          named->layout.is_unrelated_file(&(struct probe_data){.name = input->name})))
        add_whole_finding(&input->scoped_findings, RULE_WRONG_FORMAT,
                          "the file is named as binary data, and holds text in the format %s",
                          input->format->name);
}

static bool finish_input(struct run *run, struct input_result *input_result, uint64_t whole_records,
                         struct error *err)
{
    struct input *input = input_result->input;
    const bool can_wait = run->job.options->skips_existing;
    const enum input_change change =
        input->skipped || is_first_pass(run) ? INPUT_UNCHANGED : input_change(input, &run->job);
    if (change == INPUT_REWRITTEN && !can_wait)
        return refuse_changed(input->path, err);
    if (change != INPUT_UNCHANGED)
        input_result_note_change(input_result, change, can_wait);
    if (change != INPUT_UNCHANGED && can_wait &&
        !file_set_discard(&run->outputs.destination.files, input, err))
        return false;
    if (run_has_decisions(run) && !input->skipped &&
        !selector_confirm(run->selector, input, whole_records, err))
        return false;
    if (!input->skipped && !is_first_pass(run)) {
        file_set_check(&run->outputs.destination.files, input);
        check_name(run, input_result);
    }
    if (!heed_conditions(run, input_result, err))
        return false;
    const struct counts *counts = &input_result->results.counts;
    if (input_result->game_cutter && counts->filtered > counts->framed_unusable)
        add_scoped_note(
            &input->scoped_findings,
            "As game-sequence is an error, a game that loses a record ends there, and the "
            "rest of it is filtered out. --warn game-sequence keeps the rest.");
    struct buffer lines = {0};
    const bool committed = (run_result_add(run->pass->result, input_result, &run->job,
                                           writes_findings(run) ? &lines : NULL) ||
                            fail_memory(err)) &&
                           side_file_write(&run->outputs.findings, &lines, err);
    buffer_free(&lines);
    return committed;
}

bool commit_input(struct run *run, struct input_result *input_result, uint64_t whole_records,
                  struct error *err)
{
    const bool is_settled = finish_input(run, input_result, whole_records, err);
    input_result_free(input_result);
    return is_settled;
}
