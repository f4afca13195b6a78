/* Finds the records whose digest an earlier one has, or a test set. */
#ifndef SRC_DATASET_REPEATS_H
#define SRC_DATASET_REPEATS_H

#include "base/digest.h"
#include "src/dataset/marks.h"
#include "src/job.h"

enum {
    SIGHTING_SHIFT = 8,
    IN_TEST_SET = 128,
};

struct sighted {
    struct digest digest;
    /* Its ordinal, and below SIGHTING_SHIFT the marks that it can get, or IN_TEST_SET. */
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

/* Empties the piles, and notes its verdicts among the marks. */
bool repeats_find(struct piles *piles, const struct job *job, struct marks *marks,
                  struct error *err);

#endif
