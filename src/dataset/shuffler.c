/* Gives each item a random key, and spills it to the key's bucket. */
#include "src/dataset/shuffler.h"

#include "base/digest.h"
#include "formats/shards/rows.h"

/* The task for one batch. */
struct spill {
    struct spill_part *part;
    struct buffer items, row;
    struct section_rows rows;
};

static bool spill_unit(const struct shuffler *shuffler, struct spill_part *part, struct item item,
                       uint64_t number, struct error *err)
{
    if (item.size > UINT32_MAX)
        return fail(err, "a record of over 4 GiB cannot be shuffled");
    const struct item_head head = {
        .key = random_draw(shuffler->job->options->whole.seed, DRAW_ORDER, number),
        .size = (uint32_t)item.size,
        .source = item.source,
        .lane = (uint8_t)item.lane};
    const size_t bucket = bucket_of(head.key, 0);
    return spill_part_add(part, bucket, &head, sizeof head, err) &&
           spill_part_add(part, bucket, item.bytes, item.size, err);
}

static bool spill_records(const struct shuffler *shuffler, struct spill *spill,
                          const struct numbered_item *numbered, struct error *err)
{
    const struct item *all = &numbered->item;
    struct item one = {.size = all->size / all->records, .lane = all->lane};
    bool going = !all->schema ||
                 section_rows_begin(&spill->rows, all->schema, all->bytes, all->records) ||
                 fail_memory(err);
    for (size_t i = 0; going && i < all->records; i++) {
        if (all->schema) {
            one.size = section_rows_next_size(&spill->rows);
            if (one.size >= spill->row.capacity && !buffer_reuse(&spill->row, one.size + 1))
                return fail_memory(err);
            section_rows_take(&spill->rows, spill->row.data);
        }
        one.bytes = all->schema ? spill->row.data : all->bytes + i * one.size;
        going = spill_unit(shuffler, spill->part, one, numbered->number + i, err);
    }
    return going;
}

static bool spill_batch(const void *owner, void *task, struct error *err)
{
    struct spill *spill = task;
    const struct numbered_item *items = BUFFER_ITEMS(&spill->items, struct numbered_item);
    bool going = true;
    for (size_t i = 0; going && i < BUFFER_COUNT(&spill->items, struct numbered_item); i++)
        going = items[i].item.records
                    ? spill_records(owner, spill, &items[i], err)
                    : spill_unit(owner, spill->part, items[i].item, items[i].number, err);
    return going;
}

static void free_spill(void *task)
{
    struct spill *spill = task;
    buffer_free(&spill->items);
    buffer_free(&spill->row);
    section_rows_free(&spill->rows);
}

static bool open_buckets(struct shuffler *shuffler, struct error *err)
{
    static const struct task_ops ops = {
        .size = sizeof(struct spill), .work = spill_batch, .free = free_spill};
    const struct job *job = shuffler->job;
    const size_t memory = memory_budget(&job->options->whole);
    shuffler->spills =
        task_queue_of(job->tasks, &ops, shuffler, spill_task_count(job->tasks, memory));
    shuffler->buckets =
        spill_buckets_open(job->options->temp_dir, memory / 8, shuffler->spills.capacity + 1);
    return shuffler->buckets || fail_memory(err);
}

/* The pieces of a unit that spans batches go to the last part, which no task has. */
static bool spill_in_order(struct shuffler *shuffler, struct numbered_item numbered,
                           struct error *err)
{
    return spill_unit(shuffler, &shuffler->buckets->parts[shuffler->spills.capacity], numbered.item,
                      numbered.number, err);
}

bool shuffler_add(struct shuffler *shuffler, struct item item, bool follows, struct error *err)
{
    struct lane *lane = &shuffler->lanes[item.lane];
    if (!shuffler->buckets && !open_buckets(shuffler, err))
        return false;
    lane->begins_unit |= !follows;
    if (item.size == 0 && item.records == 0)
        return true;
    shuffler->largest_item = max_u64(shuffler->largest_item, item.size / max_u64(item.records, 1));
    if (!lane->begins_unit)
        return spill_in_order(shuffler, (struct numbered_item){item, lane->units}, err);
    const struct numbered_item numbered = {item, lane->units + 1};
    lane->units += max_u64(item.records, 1);
    lane->begins_unit = false;
    if (item.records) {
        lane->schema = item.schema;
        lane->record_size = item.schema ? 0 : item.size / item.records;
        buffer_append(&shuffler->batch, &numbered, sizeof numbered);
        return true;
    }
    if (lane->latest.number)
        buffer_append(&shuffler->batch, &lane->latest, sizeof lane->latest);
    lane->latest = numbered;
    return true;
}

bool shuffler_end_batch(struct shuffler *shuffler, struct error *err)
{
    for (struct lane *lane = shuffler->lanes;
         shuffler->buckets && lane < shuffler->lanes + MAX_SPLITS; lane++) {
        if (lane->latest.number && !spill_in_order(shuffler, lane->latest, err))
            return false;
        lane->latest.number = 0;
    }
    if (shuffler->batch.failed)
        return fail_memory(err);
    if (shuffler->batch.size == 0)
        return true;
    struct spill *spill = task_queue_next(&shuffler->spills, err);
    if (!spill)
        return false;
    spill->part = &shuffler->buckets->parts[task_queue_next_index(&shuffler->spills)];
    buffer_hand_over(&shuffler->batch, &spill->items);
    return task_queue_submit(&shuffler->spills, err);
}

void shuffler_free(struct shuffler *shuffler)
{
    task_queue_close(&shuffler->spills);
    spill_buckets_close(shuffler->buckets);
    shuffler->buckets = NULL;
    buffer_free(&shuffler->batch);
}
