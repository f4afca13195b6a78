/* Equal digests lie in one pile, in the order of their records. Each pile is run through a hash
 * table, and is cut into smaller ones if it has too many different digests for that. Where there
 * are several splits, that is done for one rank after another, from the highest. */
#include "src/dataset/repeats.h"

#include "base/clock.h"
#include "formats/common/splits.h"

enum {
    AT_ONCE = 2048,
    AHEAD = 8,
};

struct search {
    const struct job *job;
    struct marks *marks;
    unsigned ranks;
    struct buffer table;
    size_t room; /* For more digests. */
    unsigned shift;
    uint64_t salt; /* So that no input can be made to crowd the table. No verdict depends on it. */
    struct error *err;
};

static bool clear_table(struct search *search, uint64_t count)
{
    const size_t most = memory_budget(&search->job->options->whole) / 4 / sizeof(struct sighted);
    const unsigned bits =
        (unsigned)highest_bit(min_u64(3 * count + 4 * AT_ONCE, max_u64(most, 4 * AT_ONCE)));
    if (!buffer_reuse(&search->table, sizeof(struct sighted) << bits))
        return fail_memory(search->err);
    memset(search->table.data, 0, search->table.size);
    search->shift = 64 - bits;
    search->room = ((size_t)1 << bits) / 4 * 3;
    return true;
}

static struct sighted *home_of(const struct search *search, uint64_t low)
{
    return &BUFFER_ITEMS(&search->table, struct sighted)[low * search->salt >> search->shift];
}

/* The slot that has the digest from that set, or else a free one. */
static struct sighted *slot_of(const struct search *search, struct digest digest, unsigned set)
{
    struct sighted *first = BUFFER_ITEMS(&search->table, struct sighted);
    struct sighted *slot = home_of(search, digest.low);
    while (slot->ordinal && (slot->digest.low != digest.low || slot->digest.high != digest.high ||
                             (slot->ordinal & IN_TEST_SET) != set))
        slot = slot + 1 < first + BUFFER_COUNT(&search->table, struct sighted) ? slot + 1 : first;
    return slot;
}

static bool note(const struct search *search, const struct sighted *later, unsigned flag,
                 const struct sighted *earlier)
{
    return marks_note(search->marks, later->ordinal >> SIGHTING_SHIFT, flag,
                      earlier->ordinal >> SIGHTING_SHIFT, search->err);
}

static unsigned rank_of(const struct sighted *sighted)
{
    return sighted->ordinal >> SPLIT_RANK_SHIFT & 3;
}

static bool look_up(struct search *search, const struct sighted *sighted)
{
    const unsigned questions = sighted->ordinal & 0xff & ~(3U << SPLIT_RANK_SHIFT);
    const struct sighted *in_test =
        questions & MARK_LEAK ? slot_of(search, sighted->digest, IN_TEST_SET) : NULL;
    if (in_test && in_test->ordinal && !note(search, sighted, MARK_LEAK, in_test))
        return false;
    if (questions == MARK_LEAK)
        return true;
    struct sighted *first = slot_of(search, sighted->digest, questions & IN_TEST_SET);
    if (!first->ordinal) {
        *first = *sighted;
        search->room--;
        return true;
    }
    if (rank_of(first) > rank_of(sighted))
        return note(search, sighted, MARK_LEAK | MARK_SPLIT_LEAK, first);
    const bool conflicts =
        questions & MARK_CONFLICT && first->label && first->label != sighted->label;
    return (!(questions & MARK_DUPLICATE) || note(search, sighted, MARK_DUPLICATE, first)) &&
           (!conflicts || note(search, sighted, MARK_CONFLICT, first));
}

/* With `smaller` it only moves the pile there. Otherwise it looks up the records of one rank, and
 * stops once the table is full. */
static bool run_through(struct search *search, const struct piles *piles, size_t index,
                        struct piles *smaller, unsigned depth, unsigned rank)
{
    struct sighted batch[AT_ONCE];
    const uint64_t size = piles->piles[index].size;
    bool going = true;
    for (uint64_t offset = 0; going && offset < size && (smaller || search->room > 0);
         offset += sizeof batch) {
        const size_t count = min_u64(size - offset, sizeof batch) / sizeof *batch;
        going = (!search->job->stopped || fail(search->err, "interrupted")) &&
                piles_read(piles, index, offset, batch, count * sizeof *batch, search->err);
        for (size_t i = 0; going && smaller && i < count; i++)
            going = piles_add(smaller, pile_of(batch[i].digest.high, depth), &batch[i],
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

static bool search_piles(struct search *search, struct piles *piles, unsigned depth)
{
    bool going = true;
    for (size_t i = 0; going && i < PILES; i++) {
        if (piles->piles[i].size == 0)
            continue;
        going = clear_table(search, piles->piles[i].size / sizeof(struct sighted));
        for (unsigned rank = RANK_TEST; going && rank >= RANK_TRAINING; rank--)
            going =
                !(search->ranks >> rank & 1) || run_through(search, piles, i, NULL, depth, rank);
        /* The verdicts so far are given again, which changes nothing. */
        if (going && search->room == 0) {
            struct piles *smaller = depth < DEEPEST_PILING ? piles_open_below(piles) : NULL;
            going = (smaller || fail_memory(search->err)) &&
                    run_through(search, piles, i, smaller, depth, RANK_UNKNOWN) &&
                    search_piles(search, smaller, depth + 1);
            piles_close(smaller);
        }
        piles_discard(piles, i);
    }
    return going;
}

bool repeats_find(struct piles *piles, unsigned ranks, const struct job *job, struct marks *marks,
                  struct error *err)
{
    struct search search = {job, marks, ranks,
                            .salt = scramble((uint64_t)(1e9 * clock_seconds())) | 1, .err = err};
    const bool found = search_piles(&search, piles, 1);
    buffer_free(&search.table);
    return found;
}
