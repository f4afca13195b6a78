/* Workers claim batches from the earliest input that has one to give, and work on them unlocked.
 * Whichever worker finishes then commits all that is ready, unless another is already at it.
 *
 * Batches commit in order within their input. Those with bytes to write also wait until their
 * input is the head, the earliest that is not finished. The others need not, which lets a check
 * decompress many large files at once. */
#include "src/engine/pipeline.h"

#include <pthread.h>
#include <stdlib.h>

#include "formats/games/filters.h"
#include "src/engine/crew.h"
#include "src/engine/examine.h"

/* Stays in a core's own cache from reading to checking. */
#define CPU_BATCH_SIZE (512 * KIB)

enum {
    SLOTS_PER_WORKER = 4,
    WINDOW = 256, /* The most inputs under way. */
};

struct slot {
    struct slot *next;
    struct harvest harvest;
    uint64_t first_record, offset, stored_bytes; /* Of its batch. */
    bool done;
};

/* An input under way. */
struct flow {
    struct account account;
    struct slot *first, *last;
    unsigned slots;
    bool claiming, exhausted;
    uint64_t claimed, numbered,
        next_record; /* Batches, and records, for a reader that numbers late. */
    bool has_void;   /* Nothing is claimed until its reader has gone back. */
};

struct pipeline {
    struct run *run;
    unsigned workers;
    pthread_mutex_t lock;
    pthread_cond_t changed, numbered;
    struct slot *free_slots;
    unsigned slots_in_use;
    size_t head, started; /* Indices of inputs. */
    bool committing;
    struct flow flows[WINDOW];
};

struct worker {
    struct pipeline *pipeline;
    struct examiner examiner;
    struct encoder encoder;
    struct device_seat seat;
    uint8_t *bytes;
    struct buffer scratch;
    struct workspace workspace;
};

static struct flow *flow_of(struct pipeline *pipeline, size_t index)
{
    return &pipeline->flows[index % WINDOW];
}

static bool open_account(struct run *run, struct account *account, struct error *err)
{
    struct input *input = account->input;
    if (!input_open(input, &run->job, err))
        return false;
    const struct format *target = run->outputs.has_destination && input->format
                                      ? plan_encoding(&run->outputs.destination.plan, input).target
                                      : NULL;
    struct error cause;
    if (input->format &&
        !filters_suit(&run->job.options->filters, input->format, input->fields, target, &cause))
        return fail(err, "%s: %s", input_title(input).text, cause.message);
    return account_open(account, input, &run->job, target) || fail_memory(err);
}

static struct batch empty_batch(struct worker *worker)
{
    struct run *run = worker->pipeline->run;
    device_before_batch(&run->device, &worker->seat, &worker->examiner.compute);
    const struct gpu_lane *gpu = worker->examiner.compute.gpu;
    /* What is written is cut the same way on every device, and stays small while it waits. */
    const bool large = gpu && !outputs_are_wanted(&run->outputs);
    return (struct batch){.bytes = gpu ? gpu->host : worker->bytes,
                          .wanted_size = large ? BATCH_CAPACITY : CPU_BATCH_SIZE,
                          .scratch = &worker->scratch,
                          .workspace = &worker->workspace};
}

/* Waits until the batches before this one have been fetched, and so counted. */
static void number_in_turn(struct pipeline *pipeline, struct flow *flow, uint64_t turn,
                           struct batch *batch)
{
    pthread_mutex_lock(&pipeline->lock);
    while (flow->numbered < turn && !pipeline->run->job.stopped)
        pthread_cond_wait(&pipeline->numbered, &pipeline->lock);
    batch->first_record = flow->next_record;
    flow->next_record += batch->count + batch->damage.records;
    flow->numbered++;
    pthread_cond_broadcast(&pipeline->numbered);
    pthread_mutex_unlock(&pipeline->lock);
}

static bool process(struct worker *worker, struct flow *flow, uint64_t turn, struct batch *batch,
                    struct harvest *harvest, struct error *err)
{
    struct run *run = worker->pipeline->run;
    const struct account *account = &flow->account;
    if (!input_fetch(account->input, batch, err))
        return false;
    if (account->input->reader && account->input->reader->is_numbered_late)
        number_in_turn(worker->pipeline, flow, turn, batch);
    if (!examine_batch(&worker->examiner, run->job.options, account, &run->ledger.tally, batch,
                       harvest))
        return fail_memory(err);
    /* A batch of no records may hold what a file has beside them. */
    const bool has_output =
        harvest->kept > 0 || (account->target && batch->is_decoded && batch->count == 0);
    if (has_output && !run->job.dataset.is_census && !harvest->is_void) {
        const struct encoding encoding =
            plan_encoding(&run->outputs.destination.plan, account->input);
        struct conversion conversion = {
            account->input->format,
            encoding.target,
            account->input->fields,
            encoding.schema,
            &run->job.options->filters,
            &worker->examiner.compute,
            .selection = {batch_records(batch, account->input->format),
                          BUFFER_ITEMS(&worker->examiner.faults, fault_set),
                          account->policy.dropped}};
        if (!encode_records(&worker->encoder, &conversion, encoding.codec, &harvest->output))
            return fail_memory(err);
    }
    device_after_batch(&run->device, &worker->seat, &worker->examiner.compute);
    run->job.records_done += harvest->tally.counts.records;
    run->job.bytes_done += batch->stored_bytes;
    return true;
}

static bool has_bytes_to_write(const struct harvest *harvest)
{
    return harvest->output.size || harvest->lines.size || harvest->rejects.size ||
           harvest->torn.size;
}

static bool commit_slot(struct run *run, struct flow *flow, const struct harvest *harvest,
                        struct error *err)
{
    struct account *account = &flow->account;
    tally_merge(&account->tally, &harvest->tally);
    if (harvest->family && !harvest->family->merge_stats(account->stats, harvest->stats.data))
        return fail_memory(err);
    return !has_bytes_to_write(harvest) ||
           outputs_write(&run->outputs, account->input, harvest, err);
}

static bool commit_input(struct run *run, struct flow *flow, struct error *err)
{
    struct input *input = flow->account.input;
    const bool has_grown = !input->skipped && !run->job.dataset.is_census && input_has_grown(input);
    if (has_grown)
        account_note_growth(&flow->account, run->job.options->skips_existing);
    if (has_grown && run->job.options->skips_existing &&
        !destination_discard(&run->outputs.destination, input, err))
        return false;
    struct buffer lines = {0};
    const bool committed = (ledger_add(&run->ledger, &flow->account, &run->job,
                                       run->job.options->findings ? &lines : NULL) ||
                            fail_memory(err)) &&
                           side_file_write(&run->outputs.findings, &lines, err);
    buffer_free(&lines);
    account_free(&flow->account);
    return committed;
}

/* From here down to `work`, functions are entered and left with the lock held. */

static void release_first_slot(struct pipeline *pipeline, struct flow *flow)
{
    struct slot *slot = flow->first;
    flow->first = slot->next;
    flow->slots--;
    slot->next = pipeline->free_slots;
    pipeline->free_slots = slot;
    pipeline->slots_in_use--;
    if (flow->exhausted && !flow->first)
        input_close(flow->account.input);
}

/* Once a void batch is the first and none is under way, drops them all. */
static bool go_back(struct pipeline *pipeline, struct flow *flow)
{
    struct job *job = &pipeline->run->job;
    struct reader *reader = flow->account.input->reader;
    for (const struct slot *slot = flow->first; slot; slot = slot->next) {
        if (!slot->done)
            return false;
    }
    reader->go_back(reader, flow->first->first_record, flow->first->offset);
    flow->exhausted = flow->has_void = false;
    while (flow->first) {
        job->records_done -= flow->first->harvest.tally.counts.records;
        job->bytes_done -= flow->first->stored_bytes;
        release_first_slot(pipeline, flow);
    }
    return true;
}

static struct flow *find_ready(struct pipeline *pipeline)
{
    for (size_t i = pipeline->head; i < pipeline->started; i++) {
        struct flow *flow = flow_of(pipeline, i);
        const struct slot *slot = flow->first;
        if (slot && slot->done && slot->harvest.is_void) {
            if (go_back(pipeline, flow))
                pthread_cond_broadcast(&pipeline->changed);
            continue;
        }
        if (i == pipeline->head && !slot && flow->exhausted)
            return flow;
        if (slot && slot->done && (i == pipeline->head || !has_bytes_to_write(&slot->harvest)))
            return flow;
    }
    return NULL;
}

static void commit_all_ready(struct pipeline *pipeline)
{
    struct run *run = pipeline->run;
    struct flow *flow;
    struct error err;
    pipeline->committing = true;
    while (!run->job.stopped && (flow = find_ready(pipeline))) {
        const struct slot *slot = flow->first;
        pthread_mutex_unlock(&pipeline->lock);
        if (!(slot ? commit_slot(run, flow, &slot->harvest, &err) : commit_input(run, flow, &err)))
            job_stop(&run->job, &err);
        pthread_mutex_lock(&pipeline->lock);
        if (slot) {
            release_first_slot(pipeline, flow);
        } else {
            flow->exhausted = false;
            flow->claimed = flow->numbered = flow->next_record = 0;
            pipeline->head++;
        }
        pthread_cond_broadcast(&pipeline->changed);
    }
    pipeline->committing = false;
}

static struct flow *find_work(struct pipeline *pipeline)
{
    const struct input_list *inputs = &pipeline->run->inputs;
    /* Later inputs leave half of the slots to the head, which alone can always free them. */
    const unsigned held_ahead = pipeline->slots_in_use - flow_of(pipeline, pipeline->head)->slots;
    const size_t reach = 2 * held_ahead < SLOTS_PER_WORKER * pipeline->workers ? WINDOW : 1;
    const size_t end = min_u64(input_count(inputs), pipeline->head + reach);

    for (size_t i = pipeline->head; i < end && pipeline->free_slots; i++) {
        struct flow *flow = flow_of(pipeline, i);
        if (i == pipeline->started)
            flow->account.input = input_at(inputs, pipeline->started++);
        if (!flow->claiming && !flow->exhausted && !flow->has_void)
            return flow;
    }
    return NULL;
}

static struct slot *take_slot(struct pipeline *pipeline, struct flow *flow)
{
    struct slot *slot = pipeline->free_slots;
    pipeline->free_slots = slot->next;
    pipeline->slots_in_use++;
    slot->next = NULL;
    slot->done = false;
    *(flow->first ? &flow->last->next : &flow->first) = slot;
    flow->last = slot;
    flow->slots++;
    return slot;
}

static void do_batch(struct worker *worker, struct flow *flow)
{
    struct pipeline *pipeline = worker->pipeline;
    struct run *run = pipeline->run;
    struct account *account = &flow->account;
    struct slot *slot = take_slot(pipeline, flow);
    const uint64_t turn = flow->claimed++;
    struct error err;

    flow->claiming = true;
    pthread_mutex_unlock(&pipeline->lock);
    struct batch batch = empty_batch(worker);
    if (!(account->stats || open_account(run, account, &err)) ||
        !input_claim(account->input, &run->job, &batch, &err))
        job_stop(&run->job, &err);

    pthread_mutex_lock(&pipeline->lock);
    flow->claiming = false;
    flow->exhausted = batch.last;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);

    if (!run->job.stopped && !process(worker, flow, turn, &batch, &slot->harvest, &err))
        job_stop(&run->job, &err);
    pthread_mutex_lock(&pipeline->lock);
    slot->first_record = batch.first_record;
    slot->offset = batch.offset;
    slot->stored_bytes = batch.stored_bytes;
    slot->done = true;
    flow->has_void |= slot->harvest.is_void;
    if (!pipeline->committing)
        commit_all_ready(pipeline);
}

static void work(void *context)
{
    struct pipeline *pipeline = context;
    struct run *run = pipeline->run;
    struct worker worker = {.pipeline = pipeline,
                            .examiner.compute.simd = run->job.simd,
                            .bytes = aligned_alloc(4 * KIB, BATCH_CAPACITY)};
    if (!worker.bytes)
        job_stop(&run->job, &(struct error){"out of memory"});

    pthread_mutex_lock(&pipeline->lock);
    while (!run->job.stopped && pipeline->head < input_count(&run->inputs)) {
        struct flow *flow = find_work(pipeline);
        if (flow)
            do_batch(&worker, flow);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->changed);
    pthread_cond_broadcast(&pipeline->numbered);
    pthread_mutex_unlock(&pipeline->lock);

    gpu_lane_close(&worker.seat.lane);
    examiner_free(&worker.examiner);
    encoder_free(&worker.encoder);
    buffer_free(&worker.scratch);
    workspace_free(&worker.workspace);
    free(worker.bytes);
}

static void watch(void *context)
{
    const struct pipeline *pipeline = context;
    struct run *run = pipeline->run;
    if (job_report_progress(&run->job, false))
        device_reconsider(&run->device, &run->job, pipeline->workers);
}

/* A small job is done before more threads could start. */
static unsigned useful_workers(const struct run *run)
{
    const uint64_t batches = input_count(&run->inputs) + run->job.total_bytes / CPU_BATCH_SIZE;
    return run->job.total_bytes ? (unsigned)min_u64(run->job.threads, batches) : run->job.threads;
}

bool pipeline_run(struct run *run)
{
    const unsigned workers = useful_workers(run);
    const size_t slot_count = (size_t)SLOTS_PER_WORKER * workers;
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    struct slot *slots = calloc(slot_count, sizeof *slots);
    struct error err = {"out of memory"};
    if (!pipeline || !slots) {
        free(pipeline);
        free(slots);
        return job_stop(&run->job, &err);
    }

    pipeline->run = run;
    pipeline->workers = workers;
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pipeline->changed = pipeline->numbered = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pipeline->free_slots = slots;
    for (size_t i = 1; i < slot_count; i++)
        slots[i - 1].next = &slots[i];
    if (!crew_run(workers, work, watch, pipeline, &err))
        job_stop(&run->job, &err);

    for (size_t i = pipeline->head; i < pipeline->started; i++)
        account_free(&flow_of(pipeline, i)->account);
    for (size_t i = 0; i < slot_count; i++)
        harvest_free(&slots[i].harvest);
    free(slots);
    free(pipeline);
    return !run->job.stopped;
}
