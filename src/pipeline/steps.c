#include "src/pipeline/steps.h"

#include "formats/common/file_names.h"
#include "formats/common/game_options.h"
#include "src/pipeline/checkpoint.h"
#include "src/pipeline/examples.h"

static bool writes_findings(const struct run *run)
{
    return run->pass->outputs && run->pass->outputs->findings.name;
}

bool worker_state_open(struct worker_state *worker, const struct run *run)
{
    *worker = (struct worker_state){
        .checker = {.compute.simd = run->job.simd,
                    .will_decode = run->pass->needs & (NEED_HASHES | NEED_SCORES | NEED_COPIES),
                    .wants_findings = writes_findings(run),
                    .wants_rejects = run->pass->outputs && run->pass->outputs->rejects.name,
                    .selector = run_has_decisions(run) ? run->selector : NULL},
        .bytes = aligned_alloc(4 * KIB, BATCH_CAPACITY)};
    return worker->bytes != NULL;
}

void worker_state_close(struct worker_state *worker)
{
    gpu_queue_close(&worker->gpu_state.queue);
    batch_checker_free(&worker->checker);
    encoder_free(&worker->encoder);
    buffer_free(&worker->scratch);
    buffer_free(&worker->originals);
    buffer_free(&worker->sums.sums);
    buffer_free(&worker->sums.starts);
    workspace_free(&worker->workspace);
    free(worker->bytes);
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

static bool open_input_result(struct run *run, struct input_result *input_result, struct error *err)
{
    struct input *input = input_result->input;
    if (!input_open(input, &run->job, err))
        return false;
    const struct format *target = target_of(run, input);
    struct error cause;
    if (input->format &&
        !filters_suit(&run->job.options->filters, input->format, input->fields, target, &cause))
        return fail(err, "%s: %s", input_title(input).text, cause.message);
    if (!input_result_open(input_result, input, &run->job, target))
        return fail_memory(err);
    if (!target || is_first_pass(run) || !gzip_copy_suits(&run->outputs.destination.files, input))
        return true;
    input_result->copy = calloc(1, sizeof *input_result->copy);
    if (input_result->copy)
        gzip_copy_begin(input_result->copy, input->reader->stream);
    return input_result->copy || fail_memory(err);
}

void close_input_result(struct input_result *input_result)
{
    if (input_result->copy)
        buffer_free(&input_result->copy->sizes);
    free(input_result->copy);
    input_result->copy = NULL;
    input_result_free(input_result);
}

bool claim_batch(struct run *run, struct input_result *input_result, struct batch *batch,
                 struct error *err)
{
    if (!(input_result->stats || open_input_result(run, input_result, err)) ||
        !input_claim(input_result->input, &run->job, batch, err))
        return false;
    if (input_result->copy)
        gzip_copy_after_claim(input_result->copy, input_result->input->reader->stream, batch->last);
    return true;
}

struct batch empty_batch(struct run *run, struct worker_state *worker)
{
    device_before_batch(&run->device, &worker->gpu_state, &worker->checker.compute);
    const struct gpu_queue *gpu = worker->checker.compute.gpu;
    /* With an output, batches have one size on every device, and stay small while they wait. */
    const bool large = gpu && !outputs_are_wanted(&run->outputs) && !run->selector;
    return (struct batch){.bytes = gpu ? gpu->host : worker->bytes,
                          .wanted_size = large ? BATCH_CAPACITY : CPU_BATCH_SIZE,
                          .scratch = &worker->scratch,
                          .workspace = &worker->workspace};
}

static struct conversion conversion_of(const struct run *run, struct worker_state *worker,
                                       const struct input_result *input_result,
                                       const struct batch *batch)
{
    const struct input *input = input_result->input;
    return (struct conversion){
        .source = input->format,
        .target = input_result->target,
        .fields = input->fields,
        .filters = &run->job.options->filters,
        .compute = &worker->checker.compute,
        .selection = {.records = batch_records(batch, input->format),
                      .faults = BUFFER_ITEMS(&worker->checker.faults, fault_set),
                      .dropped = input_result->policy.dropped,
                      .end = batch->count},
        .scratch = worker->encoder.scratch,
        .dataset = &run->job.dataset,
        .score_scale = input->score_scale,
        .sums = worker->sums.sums.size > 0 ? &worker->sums : NULL};
}

/* This function and the next two return false if out of memory. */

static bool hash_batch(const struct run *run, struct worker_state *worker,
                       const struct input_result *input_result, const struct batch *batch,
                       struct record_hashes *record_hashes)
{
    const struct family *family = input_result->input->format->family;
    struct conversion conversion = conversion_of(run, worker, input_result, batch);
    /* A bad record in a test set is still used for testing, so it can leak. */
    if (run->selector->stage == SELECTOR_READS_TEST_SET)
        conversion.selection.dropped = family->faults.undecodable;
    struct record_hash *hashes =
        buffer_reuse(&record_hashes->hashes, batch->count * sizeof *hashes);
    if (!hashes)
        return false;
    record_hashes->looks.size = 0;
    conversion.looks = &record_hashes->looks;
    family->convert->hash_records(&conversion, hashes);
    return !conversion.scratch->failed &&
           selector_describe_batch(run->selector, input_result->input, batch, &conversion.selection,
                                   record_hashes);
}

static bool list_targets(const struct run *run, struct worker_state *worker,
                         const struct input_result *input_result, const struct batch *batch,
                         struct buffer *out)
{
    const struct target_ops *targets = input_result->input->format->family->positions->targets;
    const struct conversion conversion = conversion_of(run, worker, input_result, batch);
    if (run->pass->needs & NEED_SCORES) {
        targets->list_scores(&conversion, out);
        return !out->failed;
    }
    const decision *decisions = BUFFER_ITEMS(&worker->checker.decisions, decision);
    uint64_t *originals = buffer_reuse(&worker->originals, batch->count * sizeof *originals);
    for (size_t i = 0; originals && i < batch->count; i++)
        originals[i] = (decisions[i] & (DECIDED_DUPLICATE | DECIDED_LEAK)) == DECIDED_DUPLICATE
                           ? decision_origin(decisions[i])
                           : NO_ORIGINAL;
    if (originals)
        targets->list_copies(&conversion, originals, out);
    return originals && !out->failed;
}

static bool encode(const struct run *run, struct worker_state *worker,
                   const struct input_result *input_result, const struct batch *batch,
                   struct batch_result *result)
{
    const struct sv_options *options = run->job.options;
    const struct plan *plan = &run->outputs.destination.plan;
    const struct encoding encoding = plan_encoding(plan, input_result->input);
    struct conversion conversion = conversion_of(run, worker, input_result, batch);
    conversion.schema = encoding.schema;
    if (input_result->copy) {
        struct buffer *plain = &worker->encoder.plain;
        if (!encode_records(&worker->encoder, &conversion, NULL, plain))
            return false;
        result->unchanged = batch->count == 0 ? (struct unchanged_batch){0}
                                              : gzip_copy_examine(input_result->copy, batch,
                                                                  conversion.source, plain);
        if (result->unchanged.exists)
            buffer_hand_over(plain, &result->output);
        else if (plain->size > 0)
            encoding.codec->compress(plain->data, plain->size, &result->output);
        return !result->output.failed;
    }
    if (!output_is_split_up(&options->whole))
        return encode_records(&worker->encoder, &conversion, encoding.codec, &result->output);
    const decision *decisions =
        run_has_decisions(run) ? BUFFER_ITEMS(&worker->checker.decisions, decision) : NULL;
    return split_batch(&worker->encoder, &conversion, encoding.codec, &options->whole, decisions,
                       &result->output) &&
           (plan->kind != TO_SHARDS || batch->count == 0 ||
            count_sides(&worker->checker, options, input_result, batch, result));
}

/* A batch that keeps no record may still have output: a file's other content, or the start of a
 * game, which a shuffle needs if the next batch keeps the rest. */
static bool has_output(const struct run *run, const struct input_result *input_result,
                       const struct batch *batch, const struct batch_result *result)
{
    if (!input_result->target || result->is_restored)
        return false;
    return result->kept > 0 || (batch->count == 0 ? batch->is_decoded
                                                  : input_result->target->traits.keeps_games &&
                                                        run->job.options->whole.shuffles);
}

bool fetch_batch(const struct run *run, const struct input_result *input_result, uint64_t ordinal,
                 struct batch *batch, struct batch_result *result, struct error *err)
{
    if (!input_cut(input_result->input, batch, err))
        return false;
    result->key = is_first_pass(run) ? 0 : checkpoint_key(run, input_result->input, ordinal, batch);
    result->is_restored = false;
    return (result->key && checkpoint_restore(run, input_result, batch, result)) ||
           input_fetch(input_result->input, batch, err);
}

static uint64_t wasted_bytes_of(const struct batch_checker *checker,
                                const struct input_result *input_result, const struct batch *batch)
{
    const fault_set *faults = BUFFER_ITEMS(&checker->faults, fault_set);
    for (size_t i = 0; batch->excess_bytes && i < batch->count; i++) {
        if (!(faults[i] & input_result->input->format->family->faults.undecodable))
            return 0;
    }
    return batch->excess_bytes;
}

bool work_on_batch(struct run *run, struct worker_state *worker,
                   const struct input_result *input_result, const struct batch *batch,
                   uint64_t records_before, struct batch_result *result, struct error *err)
{
    struct batch_checker *checker = &worker->checker;
    if (run_has_decisions(run) &&
        !selector_read_decisions(run->selector, input_result->input, records_before, batch->count,
                                 &checker->decisions, err))
        return false;
    if (run->job.options->whole.averages && !is_first_pass(run) &&
        !copy_sums_read(&run->selector->sums,
                        selector_ordinal(run->selector, input_result->input, records_before),
                        batch->count, &worker->sums, err))
        return false;
    bool has_memory =
        result->is_restored || check_batch(checker, run->job.options, input_result,
                                           &run->pass->result->results, batch, result);
    result->wasted_bytes =
        has_memory && !result->is_restored ? wasted_bytes_of(checker, input_result, batch) : 0;
    if (has_memory && options_want_page(run->job.options) && !is_first_pass(run))
        has_memory =
            examples_collect(checker, input_result, &run->pass->result->results, batch, result);
    if (has_memory && !result->is_discarded && run->pass->needs & NEED_HASHES && batch->count > 0)
        has_memory = hash_batch(run, worker, input_result, batch, &result->record_hashes);
    if (has_memory && !result->is_discarded && run->pass->needs & (NEED_SCORES | NEED_COPIES) &&
        batch->count > 0)
        has_memory = list_targets(run, worker, input_result, batch, &result->targets);
    if (has_memory && !result->is_discarded && !is_first_pass(run) &&
        has_output(run, input_result, batch, result))
        has_memory = encode(run, worker, input_result, batch, result);
    if (batch->damage.records)
        result->key = 0;
    has_memory = has_memory && checkpoint_prepare(run, result);
    device_after_batch(&run->device, &worker->gpu_state, &checker->compute);
    workspace_end_batch(&worker->workspace);
    run->job.records_done += result->results.counts.records;
    run->job.bytes_done += batch->stored_bytes;
    return has_memory || fail_memory(err);
}

static bool write_batch(struct outputs *outputs, const struct input_result *input_result,
                        const struct batch_result *result, struct error *err)
{
    buffer_append(&outputs->torn, result->torn.data, result->torn.size);
    return side_file_write(&outputs->findings, &result->lines, err) &&
           side_file_write(&outputs->rejects, &result->rejects, err) &&
           (result->output.size == 0 ||
            (input_result->copy
                 ? gzip_copy_add(input_result->copy, &outputs->destination.files,
                                 input_result->input, result->unchanged, &result->output, err)
                 : destination_write(&outputs->destination, input_result->input, &result->output,
                                     err)));
}

static bool has_bytes_to_write(const struct batch_result *result)
{
    return result->output.size || result->lines.size || result->rejects.size || result->torn.size;
}

bool batch_result_needs_order(const struct batch_result *result)
{
    return has_bytes_to_write(result) || result->record_hashes.hashes.size || result->targets.size;
}

static bool take_targets(struct run *run, const struct buffer *targets, struct error *err)
{
    return run->pass->needs & NEED_COPIES
               ? copy_sums_add(&run->selector->sums, targets, err)
               : score_fit_add(&run->score_fit, targets) || fail_memory(err);
}

bool commit_batch(struct run *run, struct input_result *input_result,
                  const struct batch_result *result, struct error *err)
{
    const struct family *family = result->family;
    const unsigned earlier_findings = input_result->results.kept;
    input_result->wasted_bytes += result->wasted_bytes;
    if (input_result->wasted_bytes > MAX_EXCESS_BYTES)
        return input_refuse_as_bomb(input_result->input, err);
    results_merge(&input_result->results, &result->results);
    bool has_memory = !family || stats_merge(family, input_result->stats, result->stats.data);
    for (unsigned side = 0;
         has_memory && family && side * family->stats->size < result->side_stats.size; side++)
        has_memory = shard_set_count_side(&run->outputs.destination.shards, family, side,
                                          result->side_stats.data + side * family->stats->size);
    if (!has_memory)
        return fail_memory(err);
    if (result->is_restored) {
        checkpoint_commit(run, input_result->input, result);
        return true;
    }
    /* A batch that adds a finding to the report gets no checkpoint, and is checked again. */
    const bool can_be_restored = input_result->results.kept == earlier_findings;
    return (!result->record_hashes.hashes.size ||
            selector_take(run->selector, input_result->input, input_result->target,
                          &result->record_hashes, err)) &&
           (!result->targets.size || take_targets(run, &result->targets, err)) &&
           (!has_bytes_to_write(result) ||
            write_batch(run->pass->outputs, input_result, result, err)) &&
           (!can_be_restored || checkpoint_save(run, result, err));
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

/* A SCOPE_IF_ALTERED notice fails the job if the output differs from the input. Otherwise the
 * notice is removed. */
static bool apply_conditional_notices(const struct run *run,
                                      const struct input_result *input_result, struct error *err)
{
    struct buffer *notices = &input_result->input->notices;
    for (size_t i = notice_count(notices); i-- > 0;) {
        if (notice_at(notices, i)->kind != SCOPE_IF_ALTERED)
            continue;
        if (!is_first_pass(run) && !is_written_unaltered(run, input_result))
            return fail(err, "%s: %s", input_title(input_result->input).text,
                        notice_at(notices, i)->message);
        notice_remove(notices, i);
    }
    return true;
}

/* Reports a text file that is named like binary data, because a trainer would read its letters as
 * records. It is harmless if other programs use the extension too, or if a conversion renames
 * it. */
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
        add_whole_finding(&input->notices, RULE_WRONG_FORMAT,
                          "the file is named as binary data, and holds text in the format %s",
                          input->format->name);
}

bool commit_input(struct run *run, struct input_result *input_result, uint64_t whole_records,
                  struct error *err)
{
    struct input *input = input_result->input;
    const bool can_wait = run->job.options->skips_existing;
    const enum input_change change =
        input->skipped || is_first_pass(run) ? INPUT_UNCHANGED : input_change(input, &run->job);
    if (change == INPUT_REWRITTEN && !can_wait)
        return refuse_changed(input->path, err);
    if (input_result->copy &&
        !gzip_copy_finish(input_result->copy, &run->outputs.destination.files, input, err))
        return false;
    if (run->pass->needs & NEED_SCORES)
        input->score_scale = score_fit_finish(&run->score_fit);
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
    if (!apply_conditional_notices(run, input_result, err))
        return false;
    const struct counts *counts = &input_result->results.counts;
    if (input_result->game_cutter && counts->filtered > counts->framed_unusable)
        add_note(&input->notices,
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
