/* Tasks sort the shuffler's buckets by their items' keys. A bucket that is too large for that is
 * first divided into smaller ones. */
#include "formats/shards/rows.h"
#include "src/dataset/shuffler.h"

#define MIN_TASK_SIZE MIB

struct place_in_bucket {
    uint64_t key;
    size_t start;
};

struct drain {
    const struct shuffler *shuffler;
    item_taker *take;
    void *context;
    size_t largest; /* The size of the largest bucket that is sorted in memory. */
    struct task_queue sorts, divisions;
};

/* The task for a run of buckets, whose keys are equal in their first `depth` bytes. */
struct sort {
    struct spill_buckets *buckets;
    size_t first, end;
    unsigned depth;
    struct buffer bytes, places, counts;
    struct buffer units, starts[MAX_SPLITS]; /* The sorted items: whole ones, and records. */
    struct buffer joined[MAX_SPLITS];
    struct section_rows rows;
};

/* The task that moves one part of a bucket into smaller buckets. */
struct division {
    const struct spill_part *from;
    struct spill_part *to;
    size_t index;
    unsigned depth;
    struct buffer window;
};

static struct item_head head_at(const struct buffer *bytes, size_t start)
{
    struct item_head head;
    memcpy(&head, bytes->data + start, sizeof head);
    return head;
}

static size_t after_item(const struct buffer *bytes, size_t start)
{
    return start + sizeof(struct item_head) + head_at(bytes, start).size;
}

/* A stable sort of the items from `start` to `end`. The keys are uniform, so a counting sort on
 * their next bits nearly orders them, and an insertion sort finishes. */
static bool sort_places(struct sort *sort, size_t start, size_t end)
{
    const struct buffer *bytes = &sort->bytes;
    size_t count = 0;
    for (size_t at = start; at < end; at = after_item(bytes, at))
        count++;
    const unsigned shift = 63 - (unsigned)highest_bit(count);
    const unsigned used_bits = BUCKET_BITS * sort->depth % 64;
    const size_t bins = (size_t)1 << (64 - shift);
    struct place_in_bucket *places = buffer_reuse(&sort->places, count * sizeof *places);
    uint32_t *ends = buffer_reuse(&sort->counts, (bins + 1) * sizeof *ends);
    if (!places || !ends)
        return false;
    memset(ends, 0, sort->counts.size);
    for (size_t at = start; at < end; at = after_item(bytes, at))
        ends[(head_at(bytes, at).key << used_bits >> shift) + 1]++;
    for (size_t bin = 1; bin < bins; bin++)
        ends[bin] += ends[bin - 1];
    for (size_t at = start; at < end; at = after_item(bytes, at)) {
        const uint64_t key = head_at(bytes, at).key;
        places[ends[key << used_bits >> shift]++] = (struct place_in_bucket){key, at};
    }
    for (size_t i = 1; i < count; i++) {
        const struct place_in_bucket place = places[i];
        size_t to = i;
        for (; to > 0 && places[to - 1].key > place.key; to--)
            places[to] = places[to - 1];
        places[to] = place;
    }
    return true;
}

static bool has_records(const struct lane *lane)
{
    return lane->schema || lane->record_size;
}

/* Appends where each item starts to the list of its lane, or to that of whole units. */
static void list_sorted(const struct shuffler *shuffler, struct sort *sort)
{
    const size_t ahead = 8;
    const struct place_in_bucket *places = BUFFER_ITEMS(&sort->places, struct place_in_bucket);
    const size_t count = BUFFER_COUNT(&sort->places, struct place_in_bucket);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(sort->bytes.data + places[min_u64(i + ahead, count - 1)].start +
                           offsetof(struct item_head, lane));
        const unsigned lane = head_at(&sort->bytes, places[i].start).lane;
        const uint8_t *start = sort->bytes.data + places[i].start + sizeof(struct item_head);
        buffer_append(has_records(&shuffler->lanes[lane]) ? &sort->starts[lane] : &sort->units,
                      &start, sizeof start);
    }
}

static bool join_records(const struct lane *lane, struct sort *sort, size_t index)
{
    const uint8_t *const *starts = BUFFER_ITEMS(&sort->starts[index], const uint8_t *);
    const size_t count = BUFFER_COUNT(&sort->starts[index], const uint8_t *);
    struct buffer *joined = &sort->joined[index];
    joined->size = 0;
    if (count == 0 || sort->starts[index].failed)
        return !sort->starts[index].failed;
    if (lane->schema)
        return section_rows_join(&sort->rows, lane->schema, starts, count, joined);
    uint8_t *records = buffer_extend(joined, count * lane->record_size);
    for (size_t i = 0; records && i < count; i++)
        memcpy(records + i * lane->record_size, starts[i], lane->record_size);
    return records != NULL;
}

static bool sort_buckets(const void *owner, void *task, struct error *err)
{
    const struct shuffler *shuffler = ((const struct drain *)owner)->shuffler;
    struct sort *sort = task;
    sort->units.size = 0;
    for (size_t i = 0; i < MAX_SPLITS; i++)
        sort->starts[i].size = 0;
    for (size_t i = sort->first, at = 0; i < sort->end; i++) {
        const size_t size = spill_buckets_size(sort->buckets, i);
        if (size == 0)
            continue;
        if (!spill_buckets_read(sort->buckets, i, 0, sort->bytes.data + at, size, err) ||
            !(sort_places(sort, at, at + size) || fail_memory(err)))
            return false;
        list_sorted(shuffler, sort);
        spill_buckets_discard(sort->buckets, i);
        at += size;
    }
    bool has_memory = !sort->units.failed;
    for (size_t i = 0; has_memory && i < MAX_SPLITS; i++)
        has_memory = join_records(&shuffler->lanes[i], sort, i);
    return has_memory || fail_memory(err);
}

static bool emit_sorted(void *owner, void *task, struct error *err)
{
    const struct drain *drain = owner;
    const struct sort *sort = task;
    bool going = true;
    for (size_t i = 0; going && i < BUFFER_COUNT(&sort->units, const uint8_t *); i++) {
        const uint8_t *start = BUFFER_ITEMS(&sort->units, const uint8_t *)[i];
        const struct item_head head =
            head_at(&sort->bytes, (size_t)(start - sort->bytes.data) - sizeof head);
        going = drain->take(
            drain->context,
            (struct item){
                .bytes = start, .size = head.size, .lane = head.lane, .source = head.source},
            err);
    }
    for (unsigned i = 0; going && i < MAX_SPLITS; i++) {
        const struct item item = {.bytes = sort->joined[i].data,
                                  .size = sort->joined[i].size,
                                  .lane = i,
                                  .records = BUFFER_COUNT(&sort->starts[i], const uint8_t *)};
        going = item.records == 0 || drain->take(drain->context, item, err);
    }
    return going;
}

static void free_sort(void *task)
{
    struct sort *sort = task;
    buffer_free(&sort->bytes);
    buffer_free(&sort->places);
    buffer_free(&sort->counts);
    buffer_free(&sort->units);
    for (size_t i = 0; i < MAX_SPLITS; i++) {
        buffer_free(&sort->starts[i]);
        buffer_free(&sort->joined[i]);
    }
    section_rows_free(&sort->rows);
}

static bool divide_part(const void *owner, void *task, struct error *err)
{
    (void)owner;
    struct division *division = task;
    struct buffer *window = &division->window;
    const uint64_t size = division->from->items[division->index].size;
    for (uint64_t offset = 0; offset < size;) {
        struct item_head head;
        if (!spill_part_read(division->from, division->index, offset, &head, sizeof head, err))
            return false;
        const size_t wanted = min_u64(
            size - offset, max_u64(sizeof head + head.size, 4 * division->from->chunk_size));
        if (!(buffer_reuse(window, wanted) || fail_memory(err)) ||
            !spill_part_read(division->from, division->index, offset, window->data, wanted, err))
            return false;
        size_t at = 0;
        for (; at + sizeof head <= wanted && after_item(window, at) <= wanted;
             at = after_item(window, at)) {
            if (!spill_part_add(division->to, bucket_of(head_at(window, at).key, division->depth),
                                window->data + at, after_item(window, at) - at, err))
                return false;
        }
        offset += at;
    }
    return true;
}

static void free_division(void *task)
{
    buffer_free(&((struct division *)task)->window);
}

static bool divide_bucket(struct drain *drain, const struct spill_buckets *buckets, size_t index,
                          unsigned depth, struct spill_buckets *smaller, struct error *err)
{
    for (size_t i = 0; i < buckets->part_count; i++) {
        struct division *division = task_queue_next(&drain->divisions, err);
        if (!division)
            return false;
        *division = (struct division){&buckets->parts[i], &smaller->parts[i], index, depth,
                                      division->window};
        if (!task_queue_submit(&drain->divisions, err))
            return false;
    }
    return task_queue_drain(&drain->divisions, err);
}

/* Submits the bucket at `*index`, with further ones if it is small, and moves on past them. */
static bool submit_sort(struct drain *drain, struct spill_buckets *buckets, size_t *index,
                        unsigned depth, struct error *err)
{
    const size_t first = (*index)++;
    uint64_t size = spill_buckets_size(buckets, first);
    for (; *index < SPILL_BUCKETS &&
           size + spill_buckets_size(buckets, *index) <= min_u64(MIN_TASK_SIZE, drain->largest);
         ++*index)
        size += spill_buckets_size(buckets, *index);
    if (size == 0)
        return true;
    struct sort *sort = task_queue_next(&drain->sorts, err);
    if (!sort || !(buffer_reuse(&sort->bytes, size) || fail_memory(err)))
        return false;
    sort->buckets = buckets;
    sort->first = first;
    sort->end = *index;
    sort->depth = depth;
    return task_queue_submit(&drain->sorts, err);
}

static bool drain_buckets(struct drain *drain, struct spill_buckets *buckets, unsigned depth,
                          struct error *err)
{
    const struct job *job = drain->shuffler->job;
    bool going = true;
    for (size_t i = 0; going && i < SPILL_BUCKETS;) {
        /* At the greatest depth, a bucket has no more than one unit of each lane. */
        if (job->stopped) {
            going = fail(err, "interrupted");
        } else if (spill_buckets_size(buckets, i) <= drain->largest || depth == MAX_BUCKET_DEPTH) {
            going = submit_sort(drain, buckets, &i, depth, err);
        } else {
            struct spill_buckets *smaller = spill_buckets_open(
                job->options->temp_dir, buckets->memory / 2, buckets->part_count);
            going = (smaller || fail_memory(err)) &&
                    divide_bucket(drain, buckets, i, depth, smaller, err);
            task_pool_reach(job->tasks, job->tasks->added);
            spill_buckets_discard(buckets, i++);
            going = going && drain_buckets(drain, smaller, depth + 1, err);
            spill_buckets_close(smaller);
        }
    }
    /* The caller frees the buckets, which a task may still be reading after a failure too. */
    task_pool_reach(job->tasks, drain->sorts.latest);
    return going;
}

bool shuffler_drain(struct shuffler *shuffler, item_taker *take, void *context, struct error *err)
{
    static const struct task_ops sorts = {sizeof(struct sort), sort_buckets, emit_sorted,
                                          free_sort};
    static const struct task_ops divisions = {
        .size = sizeof(struct division), .work = divide_part, .free = free_division};
    if (!shuffler->buckets)
        return true;
    const struct job *job = shuffler->job;
    const size_t tasks = shuffler->spills.capacity;
    /* A task needs about three times its bucket, for the index and for the joined records. */
    const size_t share = min_u64(memory_budget(&job->options->whole) / max_u64(12, 6 * tasks), GIB);
    struct drain drain = {.shuffler = shuffler,
                          .take = take,
                          .context = context,
                          .largest =
                              max_u64(share, shuffler->largest_item + sizeof(struct item_head))};
    drain.sorts = task_queue_of(job->tasks, &sorts, &drain, tasks);
    drain.divisions = task_queue_of(job->tasks, &divisions, &drain, tasks);
    const bool drained = task_queue_drain(&shuffler->spills, err) &&
                         drain_buckets(&drain, shuffler->buckets, 1, err) &&
                         task_queue_drain(&drain.sorts, err);
    task_queue_close(&drain.sorts);
    task_queue_close(&drain.divisions);
    shuffler_free(shuffler);
    return drained;
}
