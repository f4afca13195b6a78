/* Cards are sorted by random keys, of which no two in a lane are equal. */
#include "src/dataset/shuffler.h"

#include "base/digest.h"

struct __attribute__((packed)) head {
    uint64_t key;
    uint32_t size, source;
    uint8_t lane;
};

struct place_in_pile {
    uint64_t key;
    size_t start;
};

struct deal {
    const struct job *job;
    card_taker *take;
    void *context;
    struct buffer bytes, places, counts;
    struct error *err;
};

static bool add_to_pile(struct piles *piles, unsigned depth, struct head head, const uint8_t *bytes,
                        struct error *err)
{
    const size_t pile = pile_of(head.key, depth);
    return piles_add(piles, pile, &head, sizeof head, err) &&
           piles_add(piles, pile, bytes, head.size, err);
}

bool deck_add(struct deck *deck, struct card card, bool follows, struct error *err)
{
    const struct sv_options *options = deck->job->options;
    if (!deck->piles)
        deck->piles = piles_open(options->temp_dir, memory_budget(&options->whole) / 8);
    if (!deck->piles)
        return fail_memory(err);
    if (card.size > UINT32_MAX)
        return fail(err, "a record of over 4 GiB cannot be shuffled");
    deck->begins_unit[card.lane] |= !follows;
    if (card.size == 0)
        return true;
    deck->counts[card.lane] += deck->begins_unit[card.lane];
    deck->begins_unit[card.lane] = false;
    const struct head head = {random_draw(options->whole.seed, DRAW_ORDER, deck->counts[card.lane]),
                              (uint32_t)card.size, card.source, (uint8_t)card.lane};
    return add_to_pile(deck->piles, 0, head, card.bytes, err);
}

static struct head head_at(const struct buffer *bytes, size_t start)
{
    struct head head;
    memcpy(&head, bytes->data + start, sizeof head);
    return head;
}

static bool hand_over(const struct deal *deal, struct head head, const uint8_t *bytes)
{
    return deal->take(deal->context, (struct card){bytes, head.size, head.lane, head.source},
                      deal->err);
}

/* Keys are spread evenly, so their next bits nearly sort them. Equal ones keep their order. */
static bool sort_places(struct deal *deal, unsigned depth)
{
    size_t count = 0;
    for (size_t at = 0; at < deal->bytes.size;
         at += sizeof(struct head) + head_at(&deal->bytes, at).size)
        count++;
    const unsigned shift = 63 - (unsigned)highest_bit(count);
    const size_t bins = (size_t)1 << (64 - shift);
    struct place_in_pile *places = buffer_reuse(&deal->places, count * sizeof *places);
    uint32_t *ends = buffer_reuse(&deal->counts, (bins + 1) * sizeof *ends);
    if (!places || !ends)
        return fail_memory(deal->err);
    memset(ends, 0, deal->counts.size);
    for (size_t at = 0; at < deal->bytes.size;
         at += sizeof(struct head) + head_at(&deal->bytes, at).size)
        ends[(head_at(&deal->bytes, at).key << PILE_BITS * depth >> shift) + 1]++;
    for (size_t bin = 1; bin < bins; bin++)
        ends[bin] += ends[bin - 1];
    for (size_t at = 0; at < deal->bytes.size;
         at += sizeof(struct head) + head_at(&deal->bytes, at).size) {
        const uint64_t key = head_at(&deal->bytes, at).key;
        places[ends[key << PILE_BITS * depth >> shift]++] = (struct place_in_pile){key, at};
    }
    for (size_t i = 1; i < count; i++) {
        const struct place_in_pile place = places[i];
        size_t to = i;
        for (; to > 0 && places[to - 1].key > place.key; to--)
            places[to] = places[to - 1];
        places[to] = place;
    }
    return true;
}

/* `depth` is that of the first bits in which its keys may differ. */
static bool deal_from_memory(struct deal *deal, struct piles *piles, size_t index, unsigned depth)
{
    const size_t ahead = 8;
    uint8_t *bytes = buffer_reuse(&deal->bytes, piles->piles[index].size);
    bool going = (bytes || fail_memory(deal->err)) &&
                 piles_read(piles, index, 0, bytes, deal->bytes.size, deal->err) &&
                 sort_places(deal, depth);
    const struct place_in_pile *places = BUFFER_ITEMS(&deal->places, struct place_in_pile);
    const size_t count = BUFFER_COUNT(&deal->places, struct place_in_pile);
    for (size_t i = 0; going && i < count; i++) {
        __builtin_prefetch(bytes + places[min_u64(i + ahead, count - 1)].start +
                           sizeof(struct head));
        going = hand_over(deal, head_at(&deal->bytes, places[i].start),
                          bytes + places[i].start + sizeof(struct head));
    }
    return going;
}

/* Moves its cards into smaller piles, or without those hands them over as they come. */
static bool pass_on(struct deal *deal, const struct piles *piles, size_t index,
                    struct piles *smaller, unsigned depth)
{
    struct buffer *window = &deal->bytes;
    const uint64_t size = piles->piles[index].size;
    for (uint64_t offset = 0; offset < size;) {
        struct head head;
        if (!piles_read(piles, index, offset, &head, sizeof head, deal->err))
            return false;
        const size_t wanted =
            min_u64(size - offset, max_u64(sizeof head + head.size, piles->memory));
        if (!((buffer_reuse(window, wanted) || fail_memory(deal->err)) &&
              piles_read(piles, index, offset, window->data, wanted, deal->err)))
            return false;
        size_t at = 0;
        for (; at + sizeof head <= wanted &&
               (head = head_at(window, at)).size <= wanted - at - sizeof head;
             at += sizeof head + head.size) {
            const uint8_t *bytes = window->data + at + sizeof head;
            if (!(smaller ? add_to_pile(smaller, depth, head, bytes, deal->err)
                          : hand_over(deal, head, bytes)))
                return false;
        }
        offset += at;
    }
    return true;
}

static bool deal_piles(struct deal *deal, struct piles *piles, unsigned depth)
{
    /* Its index may take more room than its cards. */
    const size_t largest = min_u64(memory_budget(&deal->job->options->whole) / 8, GIB);
    bool going = true;
    for (size_t i = 0; going && i < PILES; i++) {
        const uint64_t size = piles->piles[i].size;
        if (deal->job->stopped) {
            going = fail(deal->err, "interrupted");
        } else if (depth == DEEPEST_PILING) {
            going = pass_on(deal, piles, i, NULL, depth);
        } else if (size > largest) {
            struct piles *smaller = piles_open_below(piles);
            going = (smaller || fail_memory(deal->err)) && pass_on(deal, piles, i, smaller, depth);
            piles_discard(piles, i);
            going = going && deal_piles(deal, smaller, depth + 1);
            piles_close(smaller);
        } else if (size > 0) {
            going = deal_from_memory(deal, piles, i, depth);
        }
        piles_discard(piles, i);
    }
    return going;
}

bool deck_deal(struct deck *deck, card_taker *take, void *context, struct error *err)
{
    struct deal deal = {deck->job, take, context, .err = err};
    const bool dealt = !deck->piles || deal_piles(&deal, deck->piles, 1);
    buffer_free(&deal.bytes);
    buffer_free(&deal.places);
    buffer_free(&deal.counts);
    deck_free(deck);
    return dealt;
}

void deck_free(struct deck *deck)
{
    piles_close(deck->piles);
    deck->piles = NULL;
}
