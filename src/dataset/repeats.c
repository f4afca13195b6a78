/* Equal digests land in one bucket, in the order of their records. Each bucket is run through a
 * hash table, and is divided further if it has too many distinct digests for the table. With
 * several splits, the ranks are looked up one after another, starting with the highest. */
#include "src/dataset/repeats.h"

#include "base/clock.h"
#include "formats/common/splits.h"

enum {
    AT_ONCE = 2048,
    AHEAD = 8,
};

struct search {
    const struct job *job;
    struct decisions *decisions;
    unsigned ranks;
    struct buffer table;
    size_t room; /* How many more digests the table takes. */
    unsigned shift;
    uint64_t salt; /* Prevents crafted collisions. It does not affect results. */
    struct error *err;
};

static bool clear_table(struct search *search, uint64_t count)
{
    const size_t most =
        memory_budget(&search->job->options->whole) / 4 / sizeof(struct hashed_record);
    const unsigned bits =
        (unsigned)highest_bit(min_u64(3 * count + 4 * AT_ONCE, max_u64(most, 4 * AT_ONCE)));
    if (!buffer_reuse(&search->table, sizeof(struct hashed_record) << bits))
        return fail_memory(search->err);
    memset(search->table.data, 0, search->table.size);
    search->shift = 64 - bits;
    search->room = ((size_t)1 << bits) / 4 * 3;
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
    return decisions_queue_update(search->decisions, later->ordinal >> ORDINAL_SHIFT, flag,
                                  earlier->ordinal >> ORDINAL_SHIFT, search->err);
}

static unsigned rank_of(const struct hashed_record *record)
{
    return record->ordinal >> SPLIT_RANK_SHIFT & 3;
}

static bool look_up(struct search *search, const struct hashed_record *record)
{
    const unsigned tests = record->ordinal & 0xff & ~(3U << SPLIT_RANK_SHIFT);
    const struct hashed_record *in_test =
        tests & DECIDED_LEAK ? slot_of(search, record->digest, IN_TEST_SET) : NULL;
    if (in_test && in_test->ordinal && !note(search, record, DECIDED_LEAK, in_test))
        return false;
    if (tests == DECIDED_LEAK)
        return true;
    struct hashed_record *first = slot_of(search, record->digest, tests & IN_TEST_SET);
    if (!first->ordinal) {
        *first = *record;
        search->room--;
        return true;
    }
    if (rank_of(first) > rank_of(record))
        return note(search, record, DECIDED_LEAK | DECIDED_SPLIT_LEAK, first);
    const bool conflicts =
        tests & DECIDED_CONFLICT && first->label && first->label != record->label;
    return (!(tests & DECIDED_DUPLICATE) || note(search, record, DECIDED_DUPLICATE, first)) &&
           (!conflicts || note(search, record, DECIDED_CONFLICT, first));
}

/* Moves the bucket's records into `smaller`. If that is NULL, it instead looks up the records of
 * one rank, and stops when the table is full. */
static bool scan_bucket(struct search *search, const struct spill_buckets *buckets, size_t index,
                        struct spill_buckets *smaller, unsigned depth, unsigned rank)
{
    struct hashed_record batch[AT_ONCE];
    const uint64_t size = buckets->items[index].size;
    bool going = true;
    for (uint64_t offset = 0; going && offset < size && (smaller || search->room > 0);
         offset += sizeof batch) {
        const size_t count = min_u64(size - offset, sizeof batch) / sizeof *batch;
        going =
            (!search->job->stopped || fail(search->err, "interrupted")) &&
            spill_buckets_read(buckets, index, offset, batch, count * sizeof *batch, search->err);
        for (size_t i = 0; going && smaller && i < count; i++)
            going = spill_buckets_add(smaller, bucket_of(batch[i].digest.high, depth), &batch[i],
                                      sizeof *batch, search->err);
        for (size_t i = 0; going && !smaller && i < count && search->room > 0; i++) {
            __builtin_prefetch(home_of(search, batch[min_u64(i + AHEAD, count - 1)].digest.low));
            const bool is_due = batch[i].ordinal & IN_TEST_SET ? search->ranks >> rank == 1
                                                               : rank_of(&batch[i]) == rank;
            going = !is_due || look_up(search, &batch[i]);
        }
    }
    return going;
}

static bool search_spill_buckets(struct search *search, struct spill_buckets *buckets,
                                 unsigned depth)
{
    bool going = true;
    for (size_t i = 0; going && i < SPILL_BUCKETS; i++) {
        if (buckets->items[i].size == 0)
            continue;
        going = clear_table(search, buckets->items[i].size / sizeof(struct hashed_record));
        for (unsigned rank = RANK_TEST; going && rank >= RANK_TRAINING; rank--)
            going =
                !(search->ranks >> rank & 1) || scan_bucket(search, buckets, i, NULL, depth, rank);
        /* The table overflowed. Starting again repeats some updates, which is harmless. */
        if (going && search->room == 0) {
            struct spill_buckets *smaller =
                depth < MAX_BUCKET_DEPTH ? spill_buckets_open_below(buckets) : NULL;
            going = (smaller || fail_memory(search->err)) &&
                    scan_bucket(search, buckets, i, smaller, depth, RANK_UNKNOWN) &&
                    search_spill_buckets(search, smaller, depth + 1);
            spill_buckets_close(smaller);
        }
        spill_buckets_discard(buckets, i);
    }
    return going;
}

bool repeats_find(struct spill_buckets *buckets, unsigned ranks, const struct job *job,
                  struct decisions *decisions, struct error *err)
{
    struct search search = {.job = job,
                            .decisions = decisions,
                            .ranks = ranks,
                            .salt = scramble((uint64_t)(1e9 * clock_seconds())) | 1,
                            .err = err};
    const bool found = search_spill_buckets(&search, buckets, 1);
    buffer_free(&search.table);
    return found;
}
