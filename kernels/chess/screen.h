/* Batches of chess records, on whichever device a worker has. */
#ifndef KERNELS_CHESS_SCREEN_H
#define KERNELS_CHESS_SCREEN_H

#include "kernels/chess/chain.h"
#include "kernels/chess/record.h"
#include "kernels/compute.h"

/* What is kept of an entry that has been judged. */
struct chess_brief {
    uint32_t faults;
    struct chess_targets targets;
    uint8_t turn;
};

static ALWAYS_INLINE struct chess_brief chess_brief_of(const struct chess_chain *chain)
{
    return (struct chess_brief){chain->faults, chain->sample.targets, chain->sample.position.turn};
}

enum {
    CHESS_PREFILTER_GROUP = 64,

    CHESS_FORECAST_GUESSES = 512,
    CHESS_FORECAST_ENTRIES = 24576, /* With so many, it takes no further chain. */
    CHESS_FORECAST_CHAIN = 1024,    /* The most entries of one. */
    CHESS_FORECAST_SHORTEST = 4,    /* The fewest after its stem. */
};

/* A place that looks like the start of a chain, and what a replay from there gives. */
struct chess_guess {
    size_t start, first_brief;
    size_t bits; /* Of the chain, with its stem. 0 if it was given up. */
};

/* Only the replay of a chain shows where the next one starts. To replay several at once, stems are
 * guessed from their looks; a guess is used only if the chain before does end there. */
struct chess_forecast {
    size_t end; /* Where the search for stems goes on. */
    size_t count, next;
    struct chess_guess guesses[CHESS_FORECAST_GUESSES]; /* In the order of their bytes. */
    struct chess_brief briefs[CHESS_FORECAST_ENTRIES + CHESS_FORECAST_CHAIN], spare;
};

/* The vector code. It settles what is ordinary, and leaves the rest to struct chess_kernels. */
struct chess_prefilters {
    /* Takes CHESS_PREFILTER_GROUP records, and returns a bit for each whose faults it cannot tell.
     */
    uint64_t (*prefilter)(enum chess_packing packing, const uint8_t *records, uint64_t *faults);
    /* Replaces the guesses with those from the forecast's end on, of about so many entries. */
    void (*forecast)(const uint8_t *bytes, size_t size, size_t most_entries,
                     struct chess_forecast *forecast);
};

struct chess_kernels {
    void (*find_faults)(enum chess_packing packing, const uint8_t *records, size_t count,
                        uint64_t *faults);
    /* Returns the faults that the sample itself does not show. */
    unsigned (*unpack)(enum chess_packing packing, const uint8_t *record,
                       struct chess_sample *sample);
    unsigned (*sample_faults)(const struct chess_sample *sample);

    /* These three are chain.h's. */
    void (*begin)(struct chess_chain *chain, const uint8_t *stem);
    enum chess_break (*advance)(struct chess_chain *chain, const uint8_t *stem, size_t size);
    enum chess_break (*read_entry)(struct chess_chain *chain, const uint8_t *stem, size_t size);
    /* Gives a brief of each entry from the chain's place on, up to its end or a break. */
    enum chess_break (*replay)(struct chess_chain *chain, const uint8_t *stem, size_t size,
                               struct chess_brief *briefs);
};

extern const struct chess_kernels chess_avx2_kernels;
extern const struct chess_prefilters chess_avx2_prefilters, chess_avx512_prefilters;

const struct chess_kernels *chess_kernels(enum simd_level level);
/* NULL where there are no vectors. */
const struct chess_prefilters *chess_prefilters(enum simd_level level);

/* With vectors or a GPU this is a screen, and a closer look where it asks. */
void chess_find_faults(struct compute *compute, enum chess_packing packing, const uint8_t *records,
                       size_t count, uint64_t *faults);

#endif
