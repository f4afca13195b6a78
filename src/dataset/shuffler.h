/* Shuffles more than memory holds. Each card's place follows from its number and the seed alone. */
#ifndef SRC_DATASET_SHUFFLER_H
#define SRC_DATASET_SHUFFLER_H

#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

struct item {
    const uint8_t *bytes;
    size_t size;
    unsigned lane;   /* Each is shuffled by itself. */
    uint32_t source; /* The caller's. */
};

/* Starts as zeros, but for the job. */
struct shuffler {
    const struct job *job;
    struct spill_buckets *spill_buckets;
    uint64_t counts[MAX_SPLITS];  /* By lane. */
    bool begins_unit[MAX_SPLITS]; /* The next card that has bytes. */
};

/* A card that `follows` stays straight after the one before in its lane. An empty one takes no
 * place in the order. */
bool shuffler_add(struct shuffler *shuffler, struct item item, bool follows, struct error *err);

typedef bool item_taker(void *context, struct item item, struct error *err);

/* Empties the deck. */
bool shuffler_drain(struct shuffler *shuffler, item_taker *take, void *context, struct error *err);
void shuffler_free(struct shuffler *shuffler);

#endif
