#include "formats/arrays/histogram.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 32,
};

static struct bin *find_slot(const struct histogram *histogram, int64_t value)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    size_t at = (uint64_t)value * golden >> (64 - trailing_zeros(histogram->capacity));
    while (histogram->slots[at].count && histogram->slots[at].value != value)
        at = (at + 1) & (histogram->capacity - 1);
    return &histogram->slots[at];
}

static bool grow(struct histogram *histogram)
{
    struct histogram larger = *histogram;
    larger.capacity = histogram->capacity ? 2 * histogram->capacity : FIRST_CAPACITY;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    histogram->failed |= !larger.slots;
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < histogram->capacity; i++) {
        if (histogram->slots[i].count)
            *find_slot(&larger, histogram->slots[i].value) = histogram->slots[i];
    }
    free(histogram->slots);
    *histogram = larger;
    return true;
}

void histogram_add(struct histogram *histogram, int64_t value, uint64_t count)
{
    const bool is_full = histogram->used == MAX_BINS;
    if (count == 0 || (!is_full && 2 * histogram->used >= histogram->capacity && !grow(histogram)))
        return;
    struct bin *slot = find_slot(histogram, value);
    if (!slot->count && is_full) {
        histogram->is_partial = true;
        return;
    }
    histogram->used += !slot->count;
    *slot = (struct bin){.value = value, .count = slot->count + count};
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    into->is_partial |= from->is_partial;
    into->failed |= from->failed;
    /* Grow first. Inserted in the order of a larger histogram's slots, the values would all collide
     * at one end of a smaller one. */
    while (into->capacity < from->capacity && grow(into))
        continue;
    for (size_t i = 0; i < from->capacity; i++)
        histogram_add(into, from->slots[i].value, from->slots[i].count);
}

uint64_t histogram_count(const struct histogram *histogram, int64_t value)
{
    return histogram->capacity ? find_slot(histogram, value)->count : 0;
}

static int compare_bins(const void *left, const void *right)
{
    const int64_t a = ((const struct bin *)left)->value;
    const int64_t b = ((const struct bin *)right)->value;
    return (a > b) - (a < b);
}

void histogram_list(const struct histogram *histogram, struct buffer *bins)
{
    for (size_t i = 0; i < histogram->capacity; i++) {
        if (histogram->slots[i].count)
            buffer_append(bins, &histogram->slots[i], sizeof(struct bin));
    }
    bins->failed |= histogram->failed;
    if (bins->size > 0)
        qsort(bins->data, BUFFER_COUNT(bins, struct bin), sizeof(struct bin), compare_bins);
}

void histogram_free(struct histogram *histogram)
{
    free(histogram->slots);
    *histogram = (struct histogram){0};
}

bool histogram_quantile(const struct histogram *histogram, double share, int64_t *value)
{
    struct buffer list = {0};
    histogram_list(histogram, &list);
    const struct bin *bins = BUFFER_ITEMS(&list, struct bin);
    const size_t count = BUFFER_COUNT(&list, struct bin);
    uint64_t total = 0, below = 0;
    for (size_t i = 0; i < count; i++)
        total += bins[i].count;
    *value = 0;
    for (size_t i = 0; i < count && (i == 0 || (double)below < share * (double)total); i++) {
        *value = bins[i].value;
        below += bins[i].count;
    }
    const bool has_memory = !list.failed;
    buffer_free(&list);
    return has_memory;
}
