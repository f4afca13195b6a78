/* Equal digests land in one bucket, and a task searches each bucket with a hash table. It first
 * finds the original of each digest, which is the earliest record in the split of the highest rank.
 * It then compares every record with its original. A bucket that has too many distinct digests for
 * the table is divided further. */
#include "src/dataset/repeats.h"

#include "base/clock.h"
#include "base/task_queue.h"
#include "formats/common/splits.h"

enum {
    AT_ONCE = 2048,
    AHEAD = 8,
};

/* The task for one bucket. */
struct search {
    const struct job *job;
    const struct decisions *decisions;
    struct spill_buckets *buckets;
    size_t index;
    size_t part;   /* The part of the updates that it adds to. */
    size_t memory; /* Its share of the job's budget. */
    uint64_t salt; /* Prevents crafted collisions. It does not affect results. */

    struct buffer table;
    size_t room; /* How many more digests the table takes. */
    unsigned shift;
    bool needs_comparison;
    struct spill_part *smaller;
    unsigned depth;
    struct error *err;
};

static bool clear_table(struct search *search, uint64_t count)
{
    const size_t most = search->memory / 4 / sizeof(struct hashed_record);
    const unsigned bits = (unsigned)highest_bit(max_u64(min_u64(3 * count + 16, most), 16));
    if (!buffer_reuse(&search->table, sizeof(struct hashed_record) << bits))
        return fail_memory(search->err);
    memset(search->table.data, 0, search->table.size);
    search->shift = 64 - bits;
    search->room = ((size_t)1 << bits) / 4 * 3;
    search->needs_comparison = false;
    return true;
}

static struct hashed_record *home_of(const struct search *search, uint64_t low)
{
    return &BUFFER_ITEMS(&search->table, struct hashed_record)[low * search->salt >> search->shift];
}

/* Returns the slot that holds the digest for that set, or else a free slot. */
static struct hashed_record *slot_of(const struct search *search, struct digest digest,
                                     unsigned set)
{
    struct hashed_record *first = BUFFER_ITEMS(&search->table, struct hashed_record);
    struct hashed_record *slot = home_of(search, digest.low);
    while (slot->ordinal && (slot->digest.low != digest.low || slot->digest.high != digest.high ||
                             (slot->ordinal & IN_TEST_SET) != set))
        slot = slot + 1 < first + BUFFER_COUNT(&search->table, struct hashed_record) ? slot + 1
                                                                                     : first;
    return slot;
}

static bool note(const struct search *search, const struct hashed_record *later, unsigned flag,
                 const struct hashed_record *earlier)
{
    return decisions_queue_update(search->decisions, search->part, later->ordinal >> ORDINAL_SHIFT,
                                  flag, earlier->ordinal >> ORDINAL_SHIFT, search->err);
}

static unsigned rank_of(const struct hashed_record *record)
{
    return record->ordinal >> SPLIT_RANK_SHIFT & 3;
}

static unsigned tests_of(const struct hashed_record *record)
{
    return record->ordinal & 0xff & ~(3U << SPLIT_RANK_SHIFT);
}

/* It returns false, with no error, once the table is full. */
static bool find_original(struct search *search, const struct hashed_record *record)
{
    search->needs_comparison |= tests_of(record) & IN_TEST_SET;
    if (tests_of(record) == DECIDED_LEAK)
        return true;
    struct hashed_record *first = slot_of(search, record->digest, tests_of(record) & IN_TEST_SET);
    search->needs_comparison |= first->ordinal != 0;
    search->room -= !first->ordinal;
    if (!first->ordinal || rank_of(record) > rank_of(first) ||
        (rank_of(record) == rank_of(first) && record->ordinal < first->ordinal))
        *first = *record;
    return search->room > 0;
}

static bool compare(struct search *search, const struct hashed_record *record)
{
    const unsigned tests = tests_of(record);
    const struct hashed_record *in_test =
        tests & DECIDED_LEAK ? slot_of(search, record->digest, IN_TEST_SET) : NULL;
    if (in_test && in_test->ordinal && !note(search, record, DECIDED_LEAK, in_test))
        return false;
    if (tests == DECIDED_LEAK || tests == IN_TEST_SET)
        return true;
    const struct hashed_record *first = slot_of(search, record->digest, 0);
    if (first->ordinal == record->ordinal)
        return true;
    if (rank_of(first) > rank_of(record))
        return note(search, record, DECIDED_LEAK | DECIDED_SPLIT_LEAK, first);
    const bool conflicts =
        tests & DECIDED_CONFLICT && first->label && first->label != record->label;
    return (!(tests & DECIDED_DUPLICATE) || note(search, record, DECIDED_DUPLICATE, first)) &&
           (!conflicts || note(search, record, DECIDED_CONFLICT, first));
}

static bool move_to_smaller(struct search *search, const struct hashed_record *record)
{
    return spill_part_add(search->smaller, bucket_of(record->digest.high, search->depth), record,
                          sizeof *record, search->err);
}

static ALWAYS_INLINE bool scan_bucket(struct search *search, const struct spill_buckets *buckets,
                                      size_t index,
                                      bool (*visit)(struct search *, const struct hashed_record *))
{
    struct hashed_record batch[AT_ONCE];
    const uint64_t size = spill_buckets_size(buckets, index);
    bool going = true;
    for (uint64_t offset = 0; going && offset < size; offset += sizeof batch) {
        const size_t count = min_u64(size - offset, sizeof batch) / sizeof *batch;
        going =
            (!search->job->stopped || fail(search->err, "interrupted")) &&
            spill_buckets_read(buckets, index, offset, batch, count * sizeof *batch, search->err);
        for (size_t i = 0; going && i < count; i++) {
            __builtin_prefetch(home_of(search, batch[min_u64(i + AHEAD, count - 1)].digest.low));
            going = visit(search, &batch[i]);
        }
    }
    return going;
}

static bool search_bucket(struct search *search, struct spill_buckets *buckets, size_t index,
                          unsigned depth)
{
    const uint64_t count = spill_buckets_size(buckets, index) / sizeof(struct hashed_record);
    if (count == 0)
        return true;
    if (!clear_table(search, count))
        return false;
    bool going = scan_bucket(search, buckets, index, find_original) &&
                 (!search->needs_comparison || scan_bucket(search, buckets, index, compare));
    if (search->room == 0) {
        struct spill_buckets *smaller =
            depth < MAX_BUCKET_DEPTH
                ? spill_buckets_open(search->job->options->temp_dir, search->memory / 8 >> depth, 1)
                : NULL;
        search->smaller = smaller ? smaller->parts : NULL;
        search->depth = depth;
        going = (smaller || fail_memory(search->err)) &&
                scan_bucket(search, buckets, index, move_to_smaller);
        for (size_t i = 0; going && i < SPILL_BUCKETS; i++)
            going = search_bucket(search, smaller, i, depth + 1);
        spill_buckets_close(smaller);
    }
    spill_buckets_discard(buckets, index);
    return going;
}

static bool run_search(const void *owner, void *task, struct error *err)
{
    (void)owner;
    struct search *search = task;
    search->err = err;
    return search_bucket(search, search->buckets, search->index, 1);
}

static void free_search(void *task)
{
    buffer_free(&((struct search *)task)->table);
}

bool repeats_find(struct spill_buckets *buckets, const struct job *job,
                  const struct decisions *decisions, struct error *err)
{
    static const struct task_ops ops = {
        .size = sizeof(struct search), .work = run_search, .free = free_search};
    struct task_queue queue = task_queue_of(job->tasks, &ops, NULL, decisions->updates->part_count);
    const uint64_t salt = scramble((uint64_t)(1e9 * clock_seconds())) | 1;
    bool going = true;
    for (size_t i = 0; going && i < SPILL_BUCKETS; i++) {
        if (spill_buckets_size(buckets, i) == 0)
            continue;
        struct search *search = task_queue_next(&queue, err);
        if (search)
            *search =
                (struct search){.job = job,
                                .decisions = decisions,
                                .buckets = buckets,
                                .index = i,
                                .part = task_queue_next_index(&queue),
                                .memory = memory_budget(&job->options->whole) / queue.capacity,
                                .salt = salt,
                                .table = search->table};
        going = search && task_queue_submit(&queue, err);
    }
    going = going && task_queue_drain(&queue, err);
    task_queue_close(&queue);
    return going;
}
