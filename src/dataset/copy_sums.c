/* The amounts spill to buckets by ranges of ordinals. A task sorts each bucket, and joins equal
 * keys whenever its memory is full. If too many distinct keys remain, it keeps the lowest ones, and
 * reads the bucket again for the rest. */
#include "src/dataset/copy_sums.h"

enum {
    DIGIT_BITS = 11,
};

struct spill {
    struct spill_part *part;
    struct buffer listed; /* The task borrows it. */
};

struct reduction {
    size_t bucket, capacity;
    struct spill_part *totals;
    struct buffer items, spare;
};

static size_t bucket_for(const struct copy_sums *sums, uint64_t ordinal)
{
    return ordinal / sums->range;
}

static bool spill_amounts(const void *owner, void *task, struct error *err)
{
    const struct spill *spill = task;
    const struct record_sum *items = BUFFER_ITEMS(&spill->listed, struct record_sum);
    const size_t count = BUFFER_COUNT(&spill->listed, struct record_sum);
    bool going = true;
    for (size_t first = 0, end = 0; going && first < count; first = end) {
        const uint64_t ordinal = items[first].key >> SUM_SLOT_BITS;
        while (end < count && items[end].key >> SUM_SLOT_BITS == ordinal)
            end++;
        going = spill_part_add(spill->part, bucket_for(owner, ordinal), &items[first],
                               (end - first) * sizeof *items, err);
    }
    return going;
}

bool copy_sums_begin(struct copy_sums *sums, const struct job *job, uint64_t records,
                     struct error *err)
{
    static const struct task_ops ops = {.size = sizeof(struct spill), .work = spill_amounts};
    const size_t memory = memory_budget(&job->options->whole);
    sums->job = job;
    sums->range = records / SPILL_BUCKETS + 1;
    sums->spills = task_queue_of(job->tasks, &ops, sums, spill_task_count(job->tasks, memory));
    sums->added = spill_buckets_open(job->options->temp_dir, memory / 8, sums->spills.capacity);
    sums->totals = spill_buckets_open(job->options->temp_dir, memory / 16, sums->spills.capacity);
    return (sums->added && sums->totals) || fail_memory(err);
}

bool copy_sums_add(struct copy_sums *sums, const struct buffer *listed, struct error *err)
{
    struct spill *spill = task_queue_next(&sums->spills, err);
    if (!spill)
        return false;
    *spill = (struct spill){&sums->added->parts[task_queue_next_index(&sums->spills)], *listed};
    return task_queue_submit(&sums->spills, err);
}

/* A radix sort, which skips the bits that all keys share. */
static void sort_by_key(struct reduction *task, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= BUFFER_ITEMS(&task->items, struct record_sum)[i].key ^
                     BUFFER_ITEMS(&task->items, struct record_sum)[0].key;
    while (differing) {
        const int shift = __builtin_ctzll(differing);
        const uint64_t mask = (1U << DIGIT_BITS) - 1;
        const struct buffer unsorted = task->items;
        const struct record_sum *from = BUFFER_ITEMS(&unsorted, struct record_sum);
        size_t starts[(1U << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift & mask) + 1]++;
        for (size_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            BUFFER_ITEMS(&task->spare, struct record_sum)
        [starts[from[i].key >> shift & mask]++] = from[i];
        task->items = task->spare;
        task->spare = unsorted;
        differing &= ~(mask << shift);
    }
}

/* Returns the number of distinct keys, whose totals are then in order. */
static size_t join_equal_keys(struct reduction *task, size_t count)
{
    sort_by_key(task, count);
    struct record_sum *items = BUFFER_ITEMS(&task->items, struct record_sum);
    size_t distinct = count > 0;
    for (size_t i = 1; i < count; i++) {
        if (items[i].key == items[distinct - 1].key)
            items[distinct - 1].amount += items[i].amount;
        else
            items[distinct++] = items[i];
    }
    return distinct;
}

/* Stores the totals of the keys from `*low` on, as far as they fit in memory. It then moves `*low`
 * to the first key that is left, or to UINT64_MAX. */
static bool reduce_from(const struct copy_sums *sums, struct reduction *task, uint64_t *low,
                        struct error *err)
{
    const size_t size = sizeof(struct record_sum), most_kept = task->capacity / 2;
    const uint64_t total = spill_buckets_size(sums->added, task->bucket) / size;
    uint64_t high = UINT64_MAX;
    size_t count = 0;
    for (uint64_t done = 0; done < total;) {
        struct record_sum *items = BUFFER_ITEMS(&task->items, struct record_sum);
        const size_t step = min_u64(total - done, task->capacity - count), end = count + step;
        if (sums->job->stopped)
            return fail(err, "interrupted");
        if (!spill_buckets_read(sums->added, task->bucket, done * size, items + count, step * size,
                                err))
            return false;
        done += step;
        for (size_t i = count; i < end; i++) {
            items[count] = items[i];
            count += items[i].key >= *low && items[i].key < high;
        }
        if (done == total || count > task->capacity / 4 * 3)
            count = join_equal_keys(task, count);
        if (done < total && count > task->capacity / 4 * 3) {
            high = BUFFER_ITEMS(&task->items, struct record_sum)[most_kept].key;
            count = most_kept;
        }
    }
    *low = high;
    return spill_part_add(task->totals, task->bucket, task->items.data, count * size, err);
}

static bool reduce_bucket(const void *owner, void *opaque, struct error *err)
{
    const struct copy_sums *sums = owner;
    struct reduction *task = opaque;
    const size_t size = task->capacity * sizeof(struct record_sum);
    bool going =
        (buffer_reuse(&task->items, size) && buffer_reuse(&task->spare, size)) || fail_memory(err);
    for (uint64_t low = 0; going && low != UINT64_MAX;)
        going = reduce_from(sums, task, &low, err);
    spill_buckets_discard(sums->added, task->bucket);
    return going;
}

static void free_reduction(void *task)
{
    buffer_free(&((struct reduction *)task)->items);
    buffer_free(&((struct reduction *)task)->spare);
}

bool copy_sums_finish(struct copy_sums *sums, struct error *err)
{
    static const struct task_ops ops = {
        .size = sizeof(struct reduction), .work = reduce_bucket, .free = free_reduction};
    const struct job *job = sums->job;
    struct task_queue queue = task_queue_of(job->tasks, &ops, sums, sums->totals->part_count);
    const size_t share = memory_budget(&job->options->whole) / 4 / queue.capacity;
    bool going = task_queue_drain(&sums->spills, err);
    for (size_t i = 0; going && i < SPILL_BUCKETS; i++) {
        const uint64_t size = spill_buckets_size(sums->added, i);
        if (size == 0)
            continue;
        struct reduction *task = task_queue_next(&queue, err);
        if (task)
            *task = (struct reduction){i, min_u64(size, share) / sizeof(struct record_sum),
                                       &sums->totals->parts[task_queue_next_index(&queue)],
                                       task->items, task->spare};
        going = task && task_queue_submit(&queue, err);
    }
    going = going && task_queue_drain(&queue, err);
    task_queue_close(&queue);
    return going;
}

/* Finds the offset of a bucket's first total that is of this record or of a later one. */
static bool find_ordinal(const struct copy_sums *sums, size_t bucket, uint64_t ordinal,
                         uint64_t *offset, struct error *err)
{
    struct record_sum sum;
    uint64_t low = 0, high = spill_buckets_size(sums->totals, bucket) / sizeof sum;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        if (!spill_buckets_read(sums->totals, bucket, middle * sizeof sum, &sum, sizeof sum, err))
            return false;
        if (sum.key >> SUM_SLOT_BITS < ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    *offset = low * sizeof sum;
    return true;
}

bool copy_sums_read(const struct copy_sums *sums, uint64_t first_ordinal, size_t count,
                    struct batch_sums *out, struct error *err)
{
    const uint64_t end_ordinal = first_ordinal + count;
    out->sums.size = 0;
    for (size_t i = bucket_for(sums, first_ordinal);
         i < SPILL_BUCKETS && i * sums->range < end_ordinal; i++) {
        uint64_t start, end;
        if (!find_ordinal(sums, i, first_ordinal, &start, err) ||
            !find_ordinal(sums, i, end_ordinal, &end, err))
            return false;
        void *room = buffer_extend(&out->sums, end - start);
        if (end > start &&
            !(room ? spill_buckets_read(sums->totals, i, start, room, end - start, err)
                   : fail_memory(err)))
            return false;
    }
    uint32_t *starts = buffer_reuse(&out->starts, (count + 1) * sizeof *starts);
    const struct record_sum *items = BUFFER_ITEMS(&out->sums, struct record_sum);
    for (size_t record = 0, i = 0; starts && record <= count; record++) {
        while (i < BUFFER_COUNT(&out->sums, struct record_sum) &&
               items[i].key >> SUM_SLOT_BITS < first_ordinal + record)
            i++;
        starts[record] = (uint32_t)i;
    }
    return starts || fail_memory(err);
}

void copy_sums_free(struct copy_sums *sums)
{
    task_queue_close(&sums->spills);
    spill_buckets_close(sums->added);
    spill_buckets_close(sums->totals);
}
