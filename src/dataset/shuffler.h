/* Shuffles more than memory holds. Each card's place follows from its number and the seed alone. */
#ifndef SRC_DATASET_SHUFFLER_H
#define SRC_DATASET_SHUFFLER_H

#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

struct card {
    const uint8_t *bytes;
    size_t size;
    unsigned lane;   /* Each is shuffled by itself. */
    uint32_t source; /* The caller's. */
};

/* Starts as zeros, but for the job. */
struct deck {
    const struct job *job;
    struct piles *piles;
    uint64_t counts[MOST_SPLITS];  /* By lane. */
    bool begins_unit[MOST_SPLITS]; /* The next card that has bytes. */
};

/* A card that `follows` stays straight after the one before in its lane. An empty one takes no
 * place in the order. */
bool deck_add(struct deck *deck, struct card card, bool follows, struct error *err);

typedef bool card_taker(void *context, struct card card, struct error *err);

/* Empties the deck. */
bool deck_deal(struct deck *deck, card_taker *take, void *context, struct error *err);
void deck_free(struct deck *deck);

#endif
