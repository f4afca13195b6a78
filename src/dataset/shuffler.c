/* Items are sorted by random keys. Within a lane, only the items of one unit share a key. */
#include "src/dataset/shuffler.h"

#include "base/digest.h"

struct __attribute__((packed)) head {
    uint64_t key;
    uint32_t size, source;
    uint8_t lane;
};

struct place_in_bucket {
    uint64_t key;
    size_t start;
};

struct drain {
    const struct job *job;
    item_taker *take;
    void *context;
    struct buffer bytes, places, counts;
    struct error *err;
};

static bool add_to_bucket(struct spill_buckets *buckets, unsigned depth, struct head head,
                          const uint8_t *bytes, struct error *err)
{
    const size_t bucket = bucket_of(head.key, depth);
    return spill_buckets_add(buckets, bucket, &head, sizeof head, err) &&
           spill_buckets_add(buckets, bucket, bytes, head.size, err);
}

bool shuffler_add(struct shuffler *shuffler, struct item item, bool follows, struct error *err)
{
    const struct sv_options *options = shuffler->job->options;
    if (!shuffler->buckets)
        shuffler->buckets =
            spill_buckets_open(options->temp_dir, memory_budget(&options->whole) / 8);
    if (!shuffler->buckets)
        return fail_memory(err);
    if (item.size > UINT32_MAX)
        return fail(err, "a record of over 4 GiB cannot be shuffled");
    shuffler->begins_unit[item.lane] |= !follows;
    if (item.size == 0)
        return true;
    shuffler->counts[item.lane] += shuffler->begins_unit[item.lane];
    shuffler->begins_unit[item.lane] = false;
    const struct head head = {
        .key = random_draw(options->whole.seed, DRAW_ORDER, shuffler->counts[item.lane]),
        .size = (uint32_t)item.size,
        .source = item.source,
        .lane = (uint8_t)item.lane};
    return add_to_bucket(shuffler->buckets, 0, head, item.bytes, err);
}

static struct head head_at(const struct buffer *bytes, size_t start)
{
    struct head head;
    memcpy(&head, bytes->data + start, sizeof head);
    return head;
}

static bool emit_item(const struct drain *drain, struct head head, const uint8_t *bytes)
{
    return drain->take(
        drain->context,
        (struct item){.bytes = bytes, .size = head.size, .lane = head.lane, .source = head.source},
        drain->err);
}

/* A stable sort. The keys are uniform, so a counting sort on their next bits nearly orders them,
 * and an insertion sort finishes. */
static bool sort_places(struct drain *drain, unsigned depth)
{
    size_t count = 0;
    for (size_t at = 0; at < drain->bytes.size;
         at += sizeof(struct head) + head_at(&drain->bytes, at).size)
        count++;
    const unsigned shift = 63 - (unsigned)highest_bit(count);
    const size_t bins = (size_t)1 << (64 - shift);
    struct place_in_bucket *places = buffer_reuse(&drain->places, count * sizeof *places);
    uint32_t *ends = buffer_reuse(&drain->counts, (bins + 1) * sizeof *ends);
    if (!places || !ends)
        return fail_memory(drain->err);
    memset(ends, 0, drain->counts.size);
    for (size_t at = 0; at < drain->bytes.size;
         at += sizeof(struct head) + head_at(&drain->bytes, at).size)
        ends[(head_at(&drain->bytes, at).key << BUCKET_BITS * depth >> shift) + 1]++;
    for (size_t bin = 1; bin < bins; bin++)
        ends[bin] += ends[bin - 1];
    for (size_t at = 0; at < drain->bytes.size;
         at += sizeof(struct head) + head_at(&drain->bytes, at).size) {
        const uint64_t key = head_at(&drain->bytes, at).key;
        places[ends[key << BUCKET_BITS * depth >> shift]++] = (struct place_in_bucket){key, at};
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

/* The bucket's keys are equal in their first `depth` bytes. */
static bool drain_from_memory(struct drain *drain, struct spill_buckets *buckets, size_t index,
                              unsigned depth)
{
    const size_t ahead = 8;
    uint8_t *bytes = buffer_reuse(&drain->bytes, buckets->items[index].size);
    bool going = (bytes || fail_memory(drain->err)) &&
                 spill_buckets_read(buckets, index, 0, bytes, drain->bytes.size, drain->err) &&
                 sort_places(drain, depth);
    const struct place_in_bucket *places = BUFFER_ITEMS(&drain->places, struct place_in_bucket);
    const size_t count = BUFFER_COUNT(&drain->places, struct place_in_bucket);
    for (size_t i = 0; going && i < count; i++) {
        __builtin_prefetch(bytes + places[min_u64(i + ahead, count - 1)].start +
                           sizeof(struct head));
        going = emit_item(drain, head_at(&drain->bytes, places[i].start),
                          bytes + places[i].start + sizeof(struct head));
    }
    return going;
}

/* Moves the bucket's items into `smaller`. If that is NULL, it emits them in their stored order. */
static bool stream_bucket(struct drain *drain, const struct spill_buckets *buckets, size_t index,
                          struct spill_buckets *smaller, unsigned depth)
{
    struct buffer *window = &drain->bytes;
    const uint64_t size = buckets->items[index].size;
    for (uint64_t offset = 0; offset < size;) {
        struct head head;
        if (!spill_buckets_read(buckets, index, offset, &head, sizeof head, drain->err))
            return false;
        const size_t wanted =
            min_u64(size - offset, max_u64(sizeof head + head.size, buckets->memory));
        if (!((buffer_reuse(window, wanted) || fail_memory(drain->err)) &&
              spill_buckets_read(buckets, index, offset, window->data, wanted, drain->err)))
            return false;
        size_t at = 0;
        for (; at + sizeof head <= wanted &&
               (head = head_at(window, at)).size <= wanted - at - sizeof head;
             at += sizeof head + head.size) {
            const uint8_t *bytes = window->data + at + sizeof head;
            if (!(smaller ? add_to_bucket(smaller, depth, head, bytes, drain->err)
                          : emit_item(drain, head, bytes)))
                return false;
        }
        offset += at;
    }
    return true;
}

static bool drain_spill_buckets(struct drain *drain, struct spill_buckets *buckets, unsigned depth)
{
    /* The share is small because the sorting index may be larger than the items. */
    const size_t largest = min_u64(memory_budget(&drain->job->options->whole) / 8, GIB);
    bool going = true;
    for (size_t i = 0; going && i < SPILL_BUCKETS; i++) {
        const uint64_t size = buckets->items[i].size;
        if (drain->job->stopped) {
            going = fail(drain->err, "interrupted");
        } else if (depth == MAX_BUCKET_DEPTH) {
            going = stream_bucket(drain, buckets, i, NULL, depth);
        } else if (size > largest) {
            struct spill_buckets *smaller = spill_buckets_open_below(buckets);
            going = (smaller || fail_memory(drain->err)) &&
                    stream_bucket(drain, buckets, i, smaller, depth);
            spill_buckets_discard(buckets, i);
            going = going && drain_spill_buckets(drain, smaller, depth + 1);
            spill_buckets_close(smaller);
        } else if (size > 0) {
            going = drain_from_memory(drain, buckets, i, depth);
        }
        spill_buckets_discard(buckets, i);
    }
    return going;
}

bool shuffler_drain(struct shuffler *shuffler, item_taker *take, void *context, struct error *err)
{
    struct drain drain = {.job = shuffler->job, .take = take, .context = context, .err = err};
    const bool drained = !shuffler->buckets || drain_spill_buckets(&drain, shuffler->buckets, 1);
    buffer_free(&drain.bytes);
    buffer_free(&drain.places);
    buffer_free(&drain.counts);
    shuffler_free(shuffler);
    return drained;
}

void shuffler_free(struct shuffler *shuffler)
{
    spill_buckets_close(shuffler->buckets);
    shuffler->buckets = NULL;
}
