/* Workers claim batches from the earliest input that has one to give, and work on them unlocked.
 * Whichever worker finishes then commits all that is ready, unless another is already at it.
 *
 * Batches commit in order within their input. Those with bytes to write also wait until their
 * input is the head, the earliest that is not finished. The others need not, which lets a check
 * decompress many large files at once. */
#include "src/pipeline/pipeline.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/job/thread_pool.h"
#include "src/pipeline/steps.h"

enum {
    SLOTS_PER_WORKER = 4,
    WINDOW = 256, /* The most inputs under way. */
};

struct slot {
    struct slot *next;
    struct harvest harvest;
    uint64_t first_record, offset, stored_bytes, records_before, ordinal; /* Of its batch. */
    bool done;
};

/* An input under way. */
struct flow {
    struct account account;
    struct slot *first, *last;
    unsigned slots;
    bool claiming, exhausted;
    /* Where batches have to be counted in turn: how many have been, and what they hold. */
    uint64_t claimed, counted, whole_records, lost_records;
    uint64_t next_ordinal;
    bool has_void; /* Nothing is claimed until its reader has gone back. */
};

struct pipeline {
    struct run *run;
    unsigned workers;
    pthread_mutex_t lock;
    pthread_cond_t changed, counted;
    struct slot *free_slots;
    unsigned slots_in_use;
    size_t head, started; /* Indices of inputs. */
    bool committing;
    struct flow flows[WINDOW];
};

struct worker {
    struct pipeline *pipeline;
    struct station station;
};

static struct flow *flow_of(struct pipeline *pipeline, size_t index)
{
    return &pipeline->flows[index % WINDOW];
}

/* Waits until the batches before this one have been fetched, and so counted. Returns how many whole
 * records they have. */
static uint64_t count_in_turn(struct pipeline *pipeline, struct flow *flow, uint64_t turn,
                              struct batch *batch)
{
    pthread_mutex_lock(&pipeline->lock);
    while (flow->counted < turn && !pipeline->run->job.stopped)
        pthread_cond_wait(&pipeline->counted, &pipeline->lock);
    const uint64_t before = flow->whole_records;
    if (flow->account.input->reader && flow->account.input->reader->is_numbered_late)
        batch->first_record = before + flow->lost_records;
    flow->whole_records += batch->count;
    flow->lost_records += batch->damage.records;
    flow->counted++;
    pthread_cond_broadcast(&pipeline->counted);
    pthread_mutex_unlock(&pipeline->lock);
    return before;
}

static bool process(struct worker *worker, struct flow *flow, uint64_t turn, struct batch *batch,
                    struct slot *slot, struct error *err)
{
    struct run *run = worker->pipeline->run;
    struct input *input = flow->account.input;
    if (!fetch_batch(run, &flow->account, slot->ordinal, batch, &slot->harvest, err))
        return false;
    if (run_has_marks(run) || (input->reader && input->reader->is_numbered_late))
        slot->records_before = count_in_turn(worker->pipeline, flow, turn, batch);
    return work_on_batch(run, &worker->station, &flow->account, batch, slot->records_before,
                         &slot->harvest, err);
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
    if (flow->exhausted && !flow->first && !flow->account.input->stays_open)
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
    flow->whole_records = flow->first->records_before;
    flow->next_ordinal = flow->first->ordinal;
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
        if (slot && slot->done && (i == pipeline->head || !harvest_needs_order(&slot->harvest)))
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
        if (!(slot ? commit_batch(run, &flow->account, &slot->harvest, &err)
                   : commit_input(run, &flow->account, flow->whole_records, &err)))
            job_stop(&run->job, &err);
        pthread_mutex_lock(&pipeline->lock);
        if (slot) {
            release_first_slot(pipeline, flow);
        } else {
            flow->exhausted = false;
            flow->claimed = flow->counted = flow->whole_records = flow->lost_records = 0;
            flow->next_ordinal = 0;
            pipeline->head++;
        }
        pthread_cond_broadcast(&pipeline->changed);
    }
    pipeline->committing = false;
}

static struct flow *find_work(struct pipeline *pipeline)
{
    const struct input_list *inputs = pipeline->run->pass->inputs;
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
    slot->ordinal = flow->next_ordinal++;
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
    struct batch batch = empty_batch(run, &worker->station);
    if (!(account->stats || open_account(run, account, &err)) ||
        !input_claim(account->input, &run->job, &batch, &err))
        job_stop(&run->job, &err);

    pthread_mutex_lock(&pipeline->lock);
    flow->claiming = account->trimmer != NULL;
    flow->exhausted = batch.last;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);

    if (!run->job.stopped && !process(worker, flow, turn, &batch, slot, &err))
        job_stop(&run->job, &err);
    pthread_mutex_lock(&pipeline->lock);
    flow->claiming &= !account->trimmer;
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
    struct worker worker = {.pipeline = pipeline};
    if (!station_open(&worker.station, run))
        job_stop(&run->job, &(struct error){"out of memory"});

    pthread_mutex_lock(&pipeline->lock);
    while (!run->job.stopped && pipeline->head < input_count(run->pass->inputs)) {
        struct flow *flow = find_work(pipeline);
        if (flow)
            do_batch(&worker, flow);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->changed);
    pthread_cond_broadcast(&pipeline->counted);
    pthread_mutex_unlock(&pipeline->lock);

    station_close(&worker.station);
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
    const uint64_t batches = input_count(run->pass->inputs) + run->job.total_bytes / CPU_BATCH_SIZE;
    return run->job.total_bytes ? (unsigned)min_u64(run->job.threads, batches) : run->job.threads;
}

static bool run_workers(struct run *run)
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
    pipeline->changed = pipeline->counted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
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

bool pipeline_run(struct run *run, const struct pass *pass)
{
    run->pass = pass;
    run->job.dataset.needs = pass->needs;
    run->job.records_done = run->job.bytes_done = 0;
    run->listed_stamp = 0;
    const bool is_done = run_workers(run);
    run->job.dataset.needs = NEEDS_OF_CHECK;
    run->pass = NULL;
    return is_done;
}
