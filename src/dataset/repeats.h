/* Finds the records whose digest an earlier one has, or a test set. */
#ifndef SRC_DATASET_REPEATS_H
#define SRC_DATASET_REPEATS_H

#include "base/digest.h"
#include "src/dataset/decisions.h"
#include "src/job/job.h"

enum {
    SIGHTING_SHIFT = 8,
    SPLIT_RANK_SHIFT = 3, /* It takes two bits. */
    IN_TEST_SET = 128,
};

struct sighted {
    struct digest digest;
    /* Its ordinal, and below SIGHTING_SHIFT the marks that it can get and its split's rank, or
     * IN_TEST_SET. */
    uint64_t ordinal;
    uint64_t label;
};

/* Those of a test set come first, and then the others by their ordinals. */
static inline bool repeats_add(struct piles *piles, struct digest digest, uint64_t ordinal,
                               unsigned questions, uint64_t label, struct error *err)
{
    const struct sighted sighted = {digest, ordinal << SIGHTING_SHIFT | questions, label};
    return piles_add(piles, pile_of(digest.high, 0), &sighted, sizeof sighted, err);
}

/* Empties the piles, and notes its verdicts among the marks. `ranks` has a bit for each rank of a
 * split that occurs. */
bool repeats_find(struct piles *piles, unsigned ranks, const struct job *job, struct marks *marks,
                  struct error *err);

#endif
