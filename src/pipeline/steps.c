#include "src/pipeline/steps.h"

#include "formats/common/file_names.h"
#include "formats/common/game_options.h"
#include "src/pipeline/checkpoint.h"
#include "src/pipeline/examples.h"

static bool writes_findings(const struct run *run)
{
    return run->pass->outputs && run->pass->outputs->findings.name;
}

bool station_open(struct station *station, const struct run *run)
{
    *station = (struct station){
        .examiner = {.compute.simd = run->job.simd,
                     .wants_identities = run->pass->needs & NEED_HASHES,
                     .wants_findings = writes_findings(run),
                     .wants_rejects = run->pass->outputs && run->pass->outputs->rejects.name,
                     .curator = run_has_marks(run) ? run->curator : NULL},
        .bytes = aligned_alloc(4 * KIB, BATCH_CAPACITY)};
    return station->bytes != NULL;
}

void station_close(struct station *station)
{
    gpu_lane_close(&station->seat.lane);
    examiner_free(&station->examiner);
    encoder_free(&station->encoder);
    buffer_free(&station->scratch);
    workspace_free(&station->workspace);
    free(station->bytes);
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

bool open_account(struct run *run, struct account *account, struct error *err)
{
    struct input *input = account->input;
    if (!input_open(input, &run->job, err))
        return false;
    const struct format *target = target_of(run, input);
    struct error cause;
    if (input->format &&
        !filters_suit(&run->job.options->filters, input->format, input->fields, target, &cause))
        return fail(err, "%s: %s", input_title(input).text, cause.message);
    return account_open(account, input, &run->job, target) || fail_memory(err);
}

struct batch empty_batch(struct run *run, struct station *station)
{
    device_before_batch(&run->device, &station->seat, &station->examiner.compute);
    const struct gpu_lane *gpu = station->examiner.compute.gpu;
    /* What is written is cut the same way on every device, and stays small while it waits. */
    const bool large = gpu && !outputs_are_wanted(&run->outputs) && !run->curator;
    return (struct batch){.bytes = gpu ? gpu->host : station->bytes,
                          .wanted_size = large ? BATCH_CAPACITY : CPU_BATCH_SIZE,
                          .scratch = &station->scratch,
                          .workspace = &station->workspace};
}

static struct conversion conversion_of(const struct run *run, struct station *station,
                                       const struct account *account, const struct batch *batch)
{
    const struct input *input = account->input;
    return (struct conversion){input->format,
                               account->target,
                               input->fields,
                               .filters = &run->job.options->filters,
                               .compute = &station->examiner.compute,
                               .selection = {batch_records(batch, input->format),
                                             BUFFER_ITEMS(&station->examiner.faults, fault_set),
                                             account->policy.dropped, .end = batch->count},
                               .scratch = station->encoder.scratch,
                               .dataset = &run->job.dataset};
}

/* Both of these return false without memory. */

static bool sight(const struct run *run, struct station *station, const struct account *account,
                  const struct batch *batch, struct sightings *sightings)
{
    const struct family *family = account->input->format->family;
    struct conversion conversion = conversion_of(run, station, account, batch);
    /* A model is tested on a bad record too. */
    if (run->curator->stage == CURATOR_READS_TEST_SET)
        conversion.selection.dropped = family->faults.undecodable;
    struct identity *identities =
        buffer_reuse(&sightings->identities, batch->count * sizeof *identities);
    if (!identities)
        return false;
    family->convert->identify(&conversion, identities);
    return !conversion.scratch->failed &&
           curator_describe_batch(run->curator, account->input, batch, &conversion.selection,
                                  sightings);
}

static bool encode(const struct run *run, struct station *station, const struct account *account,
                   const struct batch *batch, struct harvest *harvest)
{
    const struct sv_options *options = run->job.options;
    const struct plan *plan = &run->outputs.destination.plan;
    const struct encoding encoding = plan_encoding(plan, account->input);
    struct conversion conversion = conversion_of(run, station, account, batch);
    conversion.schema = encoding.schema;
    if (!output_is_dealt(&options->whole))
        return encode_records(&station->encoder, &conversion, encoding.codec, &harvest->output);
    const mark *marks = run_has_marks(run) ? BUFFER_ITEMS(&station->examiner.marks, mark) : NULL;
    return deal_records(&station->encoder, &conversion, encoding.codec, &options->whole, marks,
                        &harvest->output) &&
           (plan->kind != TO_SHARDS || batch->count == 0 ||
            examine_sides(&station->examiner, options, account, batch, harvest));
}

/* A batch of no records may hold what a file has beside them, and a shuffle must learn where a game
 * begins whose rest is kept. */
static bool has_output(const struct run *run, const struct account *account,
                       const struct batch *batch, const struct harvest *harvest)
{
    if (!account->target || harvest->is_recalled)
        return false;
    return harvest->kept > 0 || (batch->count == 0 ? batch->is_decoded
                                                   : account->target->traits.keeps_games &&
                                                         run->job.options->whole.shuffles);
}

bool fetch_batch(const struct run *run, const struct account *account, uint64_t ordinal,
                 struct batch *batch, struct harvest *harvest, struct error *err)
{
    harvest->key = is_first_pass(run) ? 0 : recall_key(run, account->input, ordinal, batch);
    harvest->is_recalled = false;
    return (harvest->key && recall_batch(run, account, batch, harvest)) ||
           input_fetch(account->input, batch, err);
}

static uint64_t waste_of(const struct examiner *examiner, const struct account *account,
                         const struct batch *batch)
{
    const fault_set *faults = BUFFER_ITEMS(&examiner->faults, fault_set);
    for (size_t i = 0; batch->swollen_bytes && i < batch->count; i++) {
        if (!(faults[i] & account->input->format->family->faults.undecodable))
            return 0;
    }
    return batch->swollen_bytes;
}

bool work_on_batch(struct run *run, struct station *station, const struct account *account,
                   const struct batch *batch, uint64_t records_before, struct harvest *harvest,
                   struct error *err)
{
    struct examiner *examiner = &station->examiner;
    if (run_has_marks(run) && !curator_read_marks(run->curator, account->input, records_before,
                                                  batch->count, &examiner->marks, err))
        return false;
    bool has_memory =
        harvest->is_recalled || examine_batch(examiner, run->job.options, account,
                                              &run->pass->result->tally, batch, harvest);
    harvest->waste = has_memory && !harvest->is_recalled ? waste_of(examiner, account, batch) : 0;
    if (has_memory && run->job.options->html && !is_first_pass(run))
        has_memory = exhibits_collect(examiner, account, &run->pass->result->tally, batch, harvest);
    if (has_memory && !harvest->is_void && run->pass->needs & NEED_HASHES && batch->count > 0)
        has_memory = sight(run, station, account, batch, &harvest->sightings);
    if (has_memory && !harvest->is_void && !is_first_pass(run) &&
        has_output(run, account, batch, harvest))
        has_memory = encode(run, station, account, batch, harvest);
    if (batch->damage.records)
        harvest->key = 0;
    device_after_batch(&run->device, &station->seat, &examiner->compute);
    run->job.records_done += harvest->tally.counts.records;
    run->job.bytes_done += batch->stored_bytes;
    return has_memory || fail_memory(err);
}

static bool write_batch(struct outputs *outputs, struct input *input, const struct harvest *harvest,
                        struct error *err)
{
    buffer_append(&outputs->torn, harvest->torn.data, harvest->torn.size);
    return side_file_write(&outputs->findings, &harvest->lines, err) &&
           side_file_write(&outputs->rejects, &harvest->rejects, err) &&
           (harvest->output.size == 0 ||
            destination_write(&outputs->destination, input, &harvest->output, err));
}

static bool has_bytes_to_write(const struct harvest *harvest)
{
    return harvest->output.size || harvest->lines.size || harvest->rejects.size ||
           harvest->torn.size;
}

bool harvest_needs_order(const struct harvest *harvest)
{
    return has_bytes_to_write(harvest) || harvest->sightings.identities.size;
}

bool commit_batch(struct run *run, struct account *account, const struct harvest *harvest,
                  struct error *err)
{
    const struct family *family = harvest->family;
    const unsigned earlier_findings = account->tally.kept;
    account->waste += harvest->waste;
    if (account->waste > MOST_WASTE)
        return input_refuse_as_bomb(account->input, err);
    tally_merge(&account->tally, &harvest->tally);
    bool has_memory = !family || stats_merge(family, account->stats, harvest->stats.data);
    for (unsigned side = 0;
         has_memory && family && side * family->stats->size < harvest->side_stats.size; side++)
        has_memory = shard_set_count_side(&run->outputs.destination.shards, family, side,
                                          harvest->side_stats.data + side * family->stats->size);
    if (!has_memory)
        return fail_memory(err);
    if (harvest->is_recalled) {
        recall_commit(run, account->input, harvest);
        return true;
    }
    /* A batch that gives the report a finding is simply done again. */
    const bool can_be_recalled = harvest->key && account->tally.kept == earlier_findings;
    return (!harvest->sightings.identities.size ||
            curator_take(run->curator, account->input, account->target, &harvest->sightings,
                         err)) &&
           (!has_bytes_to_write(harvest) ||
            write_batch(run->pass->outputs, account->input, harvest, err)) &&
           (!can_be_recalled || recall_keep(run, harvest, err));
}

static bool is_written_unaltered(const struct run *run, const struct account *account)
{
    const struct counts *counts = &account->tally.counts;
    bool is_joined = job_is_part(&run->job) && run->outputs.destination.plan.kind != TO_MIRROR;
    for (size_t i = 0; !is_joined && run->outputs.destination.plan.kind != TO_MIRROR &&
                       i < input_count(&run->inputs);
         i++)
        is_joined =
            input_at(&run->inputs, i) != account->input && input_at(&run->inputs, i)->format;
    return good_records(counts) == counts->records && !is_joined &&
           !output_is_dealt(&run->job.options->whole);
}

/* Takes the remarks of the kind REMARK_IF_ALTERED off the input's list. */
static bool heed_conditions(const struct run *run, const struct account *account, struct error *err)
{
    struct buffer *remarks = &account->input->remarks;
    for (size_t i = remark_count(remarks); i-- > 0;) {
        if (remark_at(remarks, i)->kind != REMARK_IF_ALTERED)
            continue;
        if (!is_first_pass(run) && !is_written_unaltered(run, account))
            return fail(err, "%s: %s", input_title(account->input).text,
                        remark_at(remarks, i)->message);
        remark_remove(remarks, i);
    }
    return true;
}

/* Trainers go by the name, and would read the letters as records. An extension that other programs
 * use too says nothing, and a conversion gives the output a name of its own. */
static void judge_name(const struct run *run, const struct account *account)
{
    struct input *input = account->input;
    const struct format *named =
        input->format && input->format->traits.is_text ? format_of_file_name(input->name) : NULL;
    const bool keeps_name =
        !account->target ||
        (run->outputs.destination.plan.kind == TO_MIRROR &&
         !run->outputs.destination.plan.format) ||
        (account->target->traits.is_text && named == format_of_file_name(run->job.output));
    if (named && !named->traits.is_text && is_named_as(named, input->name) && keeps_name &&
        !run->job.options->format &&
        !(named->layout.is_namesake &&
          named->layout.is_namesake(&(struct glimpse){.name = input->name})))
        remark_whole(&input->remarks, RULE_WRONG_FORMAT,
                     "the file is named as binary data, and holds text in the format %s",
                     input->format->name);
}

static bool settle_account(struct run *run, struct account *account, uint64_t whole_records,
                           struct error *err)
{
    struct input *input = account->input;
    const bool can_wait = run->job.options->skips_existing;
    const enum input_change change =
        input->skipped || is_first_pass(run) ? INPUT_UNCHANGED : input_change(input, &run->job);
    if (change == INPUT_REWRITTEN && !can_wait)
        return refuse_changed(input->path, err);
    if (change != INPUT_UNCHANGED)
        account_note_change(account, change, can_wait);
    if (change != INPUT_UNCHANGED && can_wait &&
        !file_set_discard(&run->outputs.destination.files, input, err))
        return false;
    if (run_has_marks(run) && !input->skipped &&
        !curator_confirm(run->curator, input, whole_records, err))
        return false;
    if (!input->skipped && !is_first_pass(run)) {
        file_set_judge(&run->outputs.destination.files, input);
        judge_name(run, account);
    }
    if (!heed_conditions(run, account, err))
        return false;
    const struct counts *counts = &account->tally.counts;
    if (account->trimmer && counts->filtered > counts->framed_unusable)
        remark_note(&input->remarks,
                    "As game-sequence is an error, a game that loses a record ends there, and the "
                    "rest of it is filtered out. --warn game-sequence keeps the rest.");
    struct buffer lines = {0};
    const bool committed =
        (ledger_add(run->pass->result, account, &run->job, writes_findings(run) ? &lines : NULL) ||
         fail_memory(err)) &&
        side_file_write(&run->outputs.findings, &lines, err);
    buffer_free(&lines);
    return committed;
}

bool commit_input(struct run *run, struct account *account, uint64_t whole_records,
                  struct error *err)
{
    const bool is_settled = settle_account(run, account, whole_records, err);
    account_free(account);
    return is_settled;
}
