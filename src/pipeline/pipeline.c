/* Workers claim batches from the earliest input that has any left, and process them without the
 * lock. A worker that finishes a batch commits all batches that are ready, unless another worker is
 * already doing so.
 *
 * The batches of one input commit in order. A batch with bytes to write also waits until its input
 * is the head, which is the earliest unfinished input. Other batches do not wait, so a check can
 * decompress many large files at once. While the head is being decompressed, idle workers move
 * waiting batches to the backlog, which frees their slots.
 *
 * A commit leaves its heavy work, such as writing, to tasks. Workers run those first. */
#include "src/pipeline/run.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "formats/arrays/family.h"
#include "src/job/thread_pool.h"
#include "src/pipeline/backlog.h"
#include "src/pipeline/steps.h"

enum {
    SLOTS_PER_WORKER = 4,
    WINDOW = 256, /* The most inputs that are active at once. */
};

struct slot {
    struct slot *next;
    struct batch_result result;
    uint64_t first_record, offset, stored_bytes, records_before, ordinal;
    uint64_t last_task; /* Tasks up to this number may still read the result. */
    bool done;
};

/* An input that has been started and is not yet committed. */
struct active_input {
    struct input_result input_result;
    struct waiting_list waiting; /* These batches come before those in slots. */
    struct slot *first, *last;
    unsigned slots;
    bool claiming, exhausted, is_compressed;
    /* For count_in_turn: the batches claimed and counted so far, and their records. */
    uint64_t claimed, counted, whole_records, lost_records;
    uint64_t next_ordinal;
    bool has_discarded; /* No batch is claimed until the reader has been rewound. */
};

struct pipeline {
    struct run *run;
    struct task_pool *tasks;
    unsigned workers;
    pthread_mutex_t lock;
    pthread_cond_t changed, counted;
    struct slot *free_slots;
    unsigned slots_in_use;
    size_t head, started;            /* Indices of inputs. */
    struct active_input *committing; /* The input that a worker is committing, or NULL. */
    struct backlog backlog;
    struct active_input active[WINDOW];
};

static struct active_input *active_input_of(struct pipeline *pipeline, size_t index)
{
    return &pipeline->active[index % WINDOW];
}

/* Waits until the input's earlier batches have been fetched and counted. Returns how many whole
 * records they have. */
static uint64_t count_in_turn(struct pipeline *pipeline, struct active_input *active, uint64_t turn,
                              struct batch *batch)
{
    pthread_mutex_lock(&pipeline->lock);
    while (active->counted < turn && !pipeline->run->job.stopped)
        pthread_cond_wait(&pipeline->counted, &pipeline->lock);
    const uint64_t before = active->whole_records;
    struct reader *reader = active->input_result.input->reader;
    if (reader && reader->add_up && !pipeline->run->job.stopped)
        reader->add_up(reader, batch);
    if (reader && reader->is_numbered_late)
        batch->first_record = before + active->lost_records;
    active->whole_records += batch->count;
    active->lost_records += batch->damage.records;
    active->counted++;
    pthread_cond_broadcast(&pipeline->counted);
    pthread_mutex_unlock(&pipeline->lock);
    return before;
}

static bool process(struct pipeline *pipeline, struct worker_state *worker,
                    struct active_input *active, uint64_t turn, struct batch *batch,
                    struct slot *slot, struct error *err)
{
    struct run *run = pipeline->run;
    struct input *input = active->input_result.input;
    if (!fetch_batch(run, &active->input_result, slot->ordinal, batch, &slot->result, err))
        return false;
    if (run_has_decisions(run) ||
        (input->reader && (input->reader->is_numbered_late || input->reader->add_up)))
        slot->records_before = count_in_turn(pipeline, active, turn, batch);
    return work_on_batch(run, worker, &active->input_result, batch, slot->records_before,
                         &slot->result, err);
}

/* From here down to `work`, functions are entered and left with the lock held. */

static struct slot *remove_first_slot(struct pipeline *pipeline, struct active_input *active)
{
    struct slot *slot = active->first;
    active->first = slot->next;
    active->slots--;
    pipeline->slots_in_use--;
    return slot;
}

static void free_slot(struct pipeline *pipeline, struct slot *slot)
{
    slot->next = pipeline->free_slots;
    pipeline->free_slots = slot;
}

static bool is_finished(const struct active_input *active)
{
    return active->exhausted && !active->first && !active->waiting.first;
}

/* The input's first batch was discarded. Once all of its later batches are done too, this drops
 * them all and rewinds the reader. */
static bool rewind_to(struct pipeline *pipeline, struct active_input *active)
{
    struct job *job = &pipeline->run->job;
    struct reader *reader = active->input_result.input->reader;
    for (const struct slot *slot = active->first; slot; slot = slot->next) {
        if (!slot->done)
            return false;
    }
    reader->rewind_to(reader, active->first->first_record, active->first->offset);
    active->exhausted = active->has_discarded = false;
    active->whole_records = active->first->records_before;
    active->next_ordinal = active->first->ordinal;
    while (active->first) {
        job->records_done -= active->first->result.results.counts.records;
        job->bytes_done -= active->first->stored_bytes;
        free_slot(pipeline, remove_first_slot(pipeline, active));
    }
    return true;
}

static struct active_input *find_ready(struct pipeline *pipeline)
{
    for (size_t i = pipeline->head; i < pipeline->started; i++) {
        struct active_input *active = active_input_of(pipeline, i);
        const struct slot *slot = active->first;
        if (active->waiting.first) {
            if (active->waiting.first->state == BATCH_LOADED)
                return active;
            continue;
        }
        if (slot && slot->done && slot->result.is_discarded) {
            if (rewind_to(pipeline, active))
                pthread_cond_broadcast(&pipeline->changed);
            continue;
        }
        if (i == pipeline->head && is_finished(active))
            return active;
        if (slot && slot->done && (i == pipeline->head || !batch_result_needs_order(&slot->result)))
            return active;
    }
    return NULL;
}

static void commit_first_batch(struct pipeline *pipeline, struct active_input *active)
{
    struct run *run = pipeline->run;
    const struct waiting_batch *waiting = active->waiting.first;
    const struct batch_result *result = waiting ? &waiting->result : &active->first->result;
    const uint64_t earlier_tasks = pipeline->tasks->added;
    struct error err;
    pthread_mutex_unlock(&pipeline->lock);
    if (!commit_batch(run, &active->input_result, result, &err))
        job_stop(&run->job, &err);
    pthread_mutex_lock(&pipeline->lock);
    const uint64_t last_task = pipeline->tasks->added > earlier_tasks ? pipeline->tasks->added : 0;
    if (waiting) {
        backlog_remove(&pipeline->backlog, &active->waiting, last_task);
    } else {
        active->first->last_task = last_task;
        free_slot(pipeline, remove_first_slot(pipeline, active));
    }
    if (is_finished(active) && !active->input_result.input->stays_open)
        input_close(active->input_result.input);
}

static void commit_head(struct pipeline *pipeline, struct active_input *active)
{
    struct error err;
    pthread_mutex_unlock(&pipeline->lock);
    if (!commit_input(pipeline->run, &active->input_result, active->whole_records, &err))
        job_stop(&pipeline->run->job, &err);
    close_input_result(&active->input_result);
    pthread_mutex_lock(&pipeline->lock);
    active->exhausted = active->is_compressed = false;
    active->claimed = active->counted = active->whole_records = active->lost_records = 0;
    active->next_ordinal = 0;
    pipeline->head++;
}

static void commit_all_ready(struct pipeline *pipeline)
{
    if (pipeline->committing)
        return;
    while (!pipeline->run->job.stopped && (pipeline->committing = find_ready(pipeline))) {
        struct active_input *active = pipeline->committing;
        if (is_finished(active))
            commit_head(pipeline, active);
        else
            commit_first_batch(pipeline, active);
        pthread_cond_broadcast(&pipeline->changed);
    }
}

static struct active_input *find_work(struct pipeline *pipeline)
{
    const struct input_list *inputs = pipeline->run->pass->inputs;
    /* Later inputs may use only half of the slots, as only the head can always free its own. */
    const unsigned held_ahead =
        pipeline->slots_in_use - active_input_of(pipeline, pipeline->head)->slots;
    const size_t reach = 2 * held_ahead < SLOTS_PER_WORKER * pipeline->workers ? WINDOW : 1;
    const size_t end = min_u64(input_count(inputs), pipeline->head + reach);

    for (size_t i = pipeline->head; i < end && pipeline->free_slots; i++) {
        struct active_input *active = active_input_of(pipeline, i);
        if (i == pipeline->started)
            active->input_result.input = input_at(inputs, pipeline->started++);
        if (!active->claiming && !active->exhausted && !active->has_discarded)
            return active;
    }
    return NULL;
}

static struct slot *take_slot(struct pipeline *pipeline, struct active_input *active)
{
    /* The latest slot is likely to be in the cache, but tasks may still need it. */
    struct slot **link = &pipeline->free_slots;
    const uint64_t progress = (*link)->last_task ? task_pool_progress(pipeline->tasks) : 0;
    while ((*link)->last_task > progress && (*link)->next)
        link = &(*link)->next;
    struct slot *slot = *link;
    *link = slot->next;
    pipeline->slots_in_use++;
    slot->next = NULL;
    slot->done = false;
    slot->ordinal = active->next_ordinal++;
    *(active->first ? &active->last->next : &active->first) = slot;
    active->last = slot;
    active->slots++;
    return slot;
}

static void do_batch(struct pipeline *pipeline, struct worker_state *worker,
                     struct active_input *active)
{
    struct run *run = pipeline->run;
    struct input_result *input_result = &active->input_result;
    struct slot *slot = take_slot(pipeline, active);
    const uint64_t turn = active->claimed++;
    struct error err;

    active->claiming = true;
    pthread_mutex_unlock(&pipeline->lock);
    if (slot->last_task)
        task_pool_reach(pipeline->tasks, slot->last_task);
    struct batch batch = empty_batch(run, worker);
    if (!claim_batch(run, input_result, &batch, &err))
        job_stop(&run->job, &err);
    const struct reader *reader = input_result->input->reader;
    const bool is_compressed = reader && reader->stream && !stream_is_plain_file(reader->stream);

    pthread_mutex_lock(&pipeline->lock);
    active->claiming = input_result->game_cutter != NULL;
    active->exhausted = batch.last;
    active->is_compressed = is_compressed;
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);

    const double began = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    if (!run->job.stopped && !process(pipeline, worker, active, turn, &batch, slot, &err))
        job_stop(&run->job, &err);
    const double spent = seconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
    pthread_mutex_lock(&pipeline->lock);
    run->job.parallel_seconds += input_result->game_cutter ? 0 : spent;
    active->claiming &= !input_result->game_cutter;
    slot->first_record = batch.first_record;
    slot->offset = batch.offset;
    slot->stored_bytes = batch.stored_bytes;
    slot->done = true;
    active->has_discarded |= slot->result.is_discarded;
    commit_all_ready(pipeline);
}

/* These return false if there is nothing for them to do. */

static bool run_tasks(struct pipeline *pipeline)
{
    if (!pipeline->tasks->waiting)
        return false;
    pthread_mutex_unlock(&pipeline->lock);
    task_pool_run_waiting(pipeline->tasks);
    pthread_mutex_lock(&pipeline->lock);
    return true;
}

static bool load_from_backlog(struct pipeline *pipeline)
{
    struct waiting_batch *spare;
    struct waiting_batch *batch = backlog_next_to_load(
        &pipeline->backlog, &active_input_of(pipeline, pipeline->head)->waiting, pipeline->workers,
        &spare);
    struct error err;
    if (!batch)
        return false;
    pthread_mutex_unlock(&pipeline->lock);
    if (!backlog_load(&pipeline->backlog, batch, spare, &err))
        job_stop(&pipeline->run->job, &err);
    pthread_mutex_lock(&pipeline->lock);
    batch->state = BATCH_LOADED;
    commit_all_ready(pipeline);
    return true;
}

static bool check_next_batch(struct pipeline *pipeline, struct worker_state *worker)
{
    struct active_input *active = find_work(pipeline);
    if (active)
        do_batch(pipeline, worker, active);
    return active != NULL;
}

/* An input stays open while it has waiting batches, so only the next few may have some. */
static struct active_input *find_batch_to_store(struct pipeline *pipeline)
{
    const struct active_input *head = active_input_of(pipeline, pipeline->head);
    if (!head->is_compressed || !head->claiming || !backlog_has_room(&pipeline->backlog))
        return NULL;
    const size_t end = min_u64(pipeline->started, pipeline->head + 2 * (size_t)pipeline->workers);
    for (size_t i = pipeline->head + 1; i < end; i++) {
        struct active_input *active = active_input_of(pipeline, i);
        const struct slot *slot = active->first;
        if (active != pipeline->committing && slot && slot->done && !slot->result.is_discarded &&
            (active->waiting.first || batch_result_needs_order(&slot->result)))
            return active;
    }
    return NULL;
}

static bool store_in_backlog(struct pipeline *pipeline)
{
    struct active_input *active = find_batch_to_store(pipeline);
    struct error err;
    if (!active)
        return false;
    struct waiting_batch *batch =
        backlog_add(&pipeline->backlog, &active->waiting, &active->first->result, &err);
    if (!batch)
        return !job_stop(&pipeline->run->job, &err);
    struct slot *slot = remove_first_slot(pipeline, active);
    pthread_mutex_unlock(&pipeline->lock);
    if (!backlog_store(&pipeline->backlog, batch, &slot->result, &err))
        job_stop(&pipeline->run->job, &err);
    pthread_mutex_lock(&pipeline->lock);
    batch->state = BATCH_STORED;
    free_slot(pipeline, slot);
    pthread_cond_signal(&pipeline->changed);
    return true;
}

static void work(void *context)
{
    struct pipeline *pipeline = context;
    struct run *run = pipeline->run;
    struct worker_state worker;
    if (!worker_state_open(&worker, run))
        job_stop(&run->job, &(struct error){"out of memory"});

    pthread_mutex_lock(&pipeline->lock);
    while (!run->job.stopped && pipeline->head < input_count(run->pass->inputs)) {
        if (!run_tasks(pipeline) && !load_from_backlog(pipeline) &&
            !check_next_batch(pipeline, &worker) && !store_in_backlog(pipeline))
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->changed);
    pthread_cond_broadcast(&pipeline->counted);
    pthread_mutex_unlock(&pipeline->lock);

    /* The last worker to commit gets here afterwards, so no task outlives its slot. */
    task_pool_run_waiting(pipeline->tasks);
    worker_state_close(&worker);
}

static void watch(void *context)
{
    const struct pipeline *pipeline = context;
    struct run *run = pipeline->run;
    device_reconsider(&run->device, &run->job, pipeline->workers);
}

static void wake_worker(void *context)
{
    struct pipeline *pipeline = context;
    pthread_mutex_lock(&pipeline->lock);
    pthread_cond_signal(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

static bool run_workers(struct run *run)
{
    const unsigned useful = useful_threads(&run->job, input_count(run->pass->inputs));
    const unsigned workers = affordable_workers(&run->job.dataset, useful, SLOTS_PER_WORKER);
    const size_t slot_count = (size_t)SLOTS_PER_WORKER * workers;
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    struct slot *slots = calloc(slot_count, sizeof *slots);
    struct error err = {"out of memory"};
    if (!pipeline || !slots) {
        free(pipeline);
        free(slots);
        return job_stop(&run->job, &err);
    }

    pipeline->run = pipeline->backlog.run = run;
    pipeline->workers = workers;
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pipeline->changed = pipeline->counted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pipeline->free_slots = slots;
    for (size_t i = 1; i < slot_count; i++)
        slots[i - 1].next = &slots[i];
    pipeline->tasks = run->job.tasks;
    pipeline->tasks->wake = wake_worker;
    pipeline->tasks->wake_context = pipeline;
    if (!thread_pool_run(&run->job, workers, work, watch, pipeline, &err))
        job_stop(&run->job, &err);
    pipeline->tasks->wake = NULL;

    for (size_t i = pipeline->head; i < pipeline->started; i++) {
        close_input_result(&active_input_of(pipeline, i)->input_result);
        waiting_batches_free(active_input_of(pipeline, i)->waiting.first);
    }
    backlog_free(&pipeline->backlog);
    for (size_t i = 0; i < slot_count; i++)
        batch_result_free(&slots[i].result);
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
