/* A task sorts one bucket, so that the images with one key form a run: the test set's first, then
 * the splits from the highest rank down, each in its order. An image is compared with those before
 * it in the run that were no copies themselves. The result does not depend on the threads. */
#include "src/dataset/near_copies.h"

#include "base/task_queue.h"

enum {
    AT_ONCE = 4096,
    /* A run keeps only the latest originals, which bounds the time for countless similar images. */
    MAX_ORIGINALS = 256,
    PRIORITY_SHIFT = 56, /* The priority is 0 for the test set. */
};

struct keyed_image {
    uint64_t key;
    uint64_t order; /* Packs the priority, the ordinal, and in the lowest bit `may_leak`. */
};

struct originals {
    struct record_look looks[MAX_ORIGINALS];
    uint64_t orders[MAX_ORIGINALS];
    size_t count; /* It includes those that have been replaced. */
};

struct near_search {
    const struct near_copies *near;
    const struct job *job;
    const struct decisions *decisions;
    size_t bucket, part, memory;
    struct buffer images;
    struct originals sets[2];
    struct error *err;
};

static unsigned priority_of(uint64_t order)
{
    return (unsigned)(order >> PRIORITY_SHIFT);
}

static uint64_t ordinal_of(uint64_t order)
{
    return (order & ((UINT64_C(1) << PRIORITY_SHIFT) - 1)) >> 1;
}

bool near_copies_store(struct near_copies *near, bool is_test_set, const struct record_look *looks,
                       size_t count, struct error *err)
{
    struct spool *spool = &near->looks[is_test_set];
    return looks ? spool_append(spool, looks, count * sizeof *looks, err)
                 : spool_append_hole(spool, count * sizeof *looks, err);
}

bool near_copies_add(struct spill_part *keys, const struct look *look,
                     struct near_candidate candidate, struct error *err)
{
    if (!look->side)
        return true;
    const uint64_t priority = candidate.is_test_set ? 0 : 1 + RANK_TEST - candidate.rank;
    uint64_t own[LOOK_KEYS];
    look_keys(look, own);
    bool going = true;
    for (size_t i = 0; going && i < LOOK_KEYS; i++)
        going = spill_part_add(keys, bucket_of(own[i], 0),
                               &(struct keyed_image){own[i], priority << PRIORITY_SHIFT |
                                                                 candidate.ordinal << 1 |
                                                                 candidate.may_leak},
                               sizeof(struct keyed_image), err);
    return going;
}

/* Returns the place of an original that the look matches, or MAX_ORIGINALS. */
static size_t find_match(const struct originals *originals, const struct record_look *look)
{
    for (size_t i = 0; i < min_u64(originals->count, MAX_ORIGINALS); i++) {
        if (looks_match(&originals->looks[i].look, &look->look))
            return i;
    }
    return MAX_ORIGINALS;
}

/* The search for equal records judges an exact copy, which may have other labels on purpose. */
static bool note(const struct near_search *search, uint64_t order, const struct record_look *look,
                 const struct originals *originals, size_t place, unsigned flags)
{
    return originals->looks[place].pixels == look->pixels ||
           decisions_queue_update(search->decisions, search->part, ordinal_of(order),
                                  DECIDED_NEAR | flags, ordinal_of(originals->orders[place]),
                                  search->err);
}

static bool compare_with_run(struct near_search *search, uint64_t order)
{
    const bool is_test_set = priority_of(order) == 0;
    struct originals *own = &search->sets[is_test_set], *tests = &search->sets[1];
    struct record_look look;
    if (!spool_read(&search->near->looks[is_test_set], ordinal_of(order) * sizeof look, &look,
                    sizeof look, search->err))
        return false;
    const size_t leaked = order & 1 ? find_match(tests, &look) : MAX_ORIGINALS;
    if (leaked < MAX_ORIGINALS && !note(search, order, &look, tests, leaked, DECIDED_LEAK))
        return false;
    if (!is_test_set && !search->job->options->whole.dedupe)
        return true;
    const size_t place = find_match(own, &look);
    if (place < MAX_ORIGINALS)
        return is_test_set || note(search, order, &look, own, place,
                                   priority_of(own->orders[place]) < priority_of(order)
                                       ? DECIDED_LEAK | DECIDED_SPLIT_LEAK
                                       : 0);
    own->looks[own->count % MAX_ORIGINALS] = look;
    own->orders[own->count++ % MAX_ORIGINALS] = order;
    return true;
}

static int compare_images(const void *left, const void *right)
{
    const struct keyed_image *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->order > b->order) - (a->order < b->order);
}

/* Reads the bucket's images whose keys belong to one of `slices` equal shares. */
static bool read_slice(struct near_search *search, uint64_t slice, uint64_t slices)
{
    struct keyed_image batch[AT_ONCE];
    const uint64_t size = spill_buckets_size(search->near->keys, search->bucket);
    search->images.size = 0;
    for (uint64_t offset = 0; offset < size; offset += sizeof batch) {
        const size_t count = min_u64(size - offset, sizeof batch) / sizeof *batch;
        if (!spill_buckets_read(search->near->keys, search->bucket, offset, batch,
                                count * sizeof *batch, search->err))
            return false;
        for (size_t i = 0; i < count; i++) {
            if ((batch[i].key & UINT32_MAX) * slices >> 32 == slice)
                buffer_append(&search->images, &batch[i], sizeof *batch);
        }
    }
    return !search->images.failed || fail_memory(search->err);
}

static bool search_slice(struct near_search *search)
{
    struct keyed_image *images = BUFFER_ITEMS(&search->images, struct keyed_image);
    const size_t count = BUFFER_COUNT(&search->images, struct keyed_image);
    if (count > 1)
        qsort(images, count, sizeof *images, compare_images);
    bool going = true;
    for (size_t i = 0; going && i < count; i++) {
        const bool starts_run = i == 0 || images[i - 1].key != images[i].key;
        if (starts_run)
            search->sets[0].count = search->sets[1].count = 0;
        if (!starts_run || (i + 1 < count && images[i + 1].key == images[i].key))
            going = (!search->job->stopped || fail(search->err, "interrupted")) &&
                    compare_with_run(search, images[i].order);
    }
    return going;
}

static bool search_bucket(const void *owner, void *task, struct error *err)
{
    (void)owner;
    struct near_search *search = task;
    const uint64_t slices =
        spill_buckets_size(search->near->keys, search->bucket) / (search->memory / 4) + 1;
    bool going = true;
    search->err = err;
    for (uint64_t slice = 0; going && slice < slices; slice++)
        going = read_slice(search, slice, slices) && search_slice(search);
    spill_buckets_discard(search->near->keys, search->bucket);
    return going;
}

static void free_search(void *task)
{
    buffer_free(&((struct near_search *)task)->images);
}

bool near_copies_find(struct near_copies *near, const struct job *job,
                      const struct decisions *decisions, struct error *err)
{
    static const struct task_ops ops = {
        .size = sizeof(struct near_search), .work = search_bucket, .free = free_search};
    struct task_queue queue = task_queue_of(job->tasks, &ops, NULL, decisions->updates->part_count);
    bool going = true;
    for (size_t i = 0; going && i < SPILL_BUCKETS; i++) {
        struct near_search *search = task_queue_next(&queue, err);
        if (search) {
            search->near = near;
            search->job = job;
            search->decisions = decisions;
            search->bucket = i;
            search->part = task_queue_next_index(&queue);
            search->memory = memory_budget(&job->options->whole) / queue.capacity;
        }
        going = search && task_queue_submit(&queue, err);
    }
    going = going && task_queue_drain(&queue, err);
    task_queue_close(&queue);
    return going;
}

void near_copies_free(struct near_copies *near)
{
    spool_close(&near->looks[0]);
    spool_close(&near->looks[1]);
    spill_buckets_close(near->keys);
    *near = (struct near_copies){0};
}
