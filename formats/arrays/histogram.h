/* Counts how often each whole number occurs. */
#ifndef FORMATS_ARRAYS_HISTOGRAM_H
#define FORMATS_ARRAYS_HISTOGRAM_H

#include "base/buffer.h"

enum {
    MAX_BINS = 1 << 18,
};

struct bin {
    int64_t value;
    uint64_t count;
};

/* A histogram starts as zeros. A lack of memory sets `failed`, which then stays set. */
struct histogram {
    struct bin *slots;
    size_t capacity, used;
    bool is_partial; /* Values beyond the first MAX_BINS different ones were left out. */
    bool failed;
};

void histogram_add(struct histogram *histogram, int64_t value, uint64_t count);
void histogram_merge(struct histogram *into, const struct histogram *from);
uint64_t histogram_count(const struct histogram *histogram, int64_t value);
/* Appends the bins in the order of their values. */
void histogram_list(const struct histogram *histogram, struct buffer *bins);
/* Gives the lowest value that `share` of the counts do not exceed. Returns false without memory. */
bool histogram_quantile(const struct histogram *histogram, double share, int64_t *value);
void histogram_free(struct histogram *histogram);

#endif
