/* Checks batches of chess records on the worker's CPU.
 *
 * A fast prefilter finds the faults of ordinary records, and the full check of sample.h runs only
 * on the records that the prefilter cannot decide. */
#ifndef KERNELS_CHESS_PREFILTER_H
#define KERNELS_CHESS_PREFILTER_H

#include "kernels/chess/chain.h"
#include "kernels/chess/games.h"
#include "kernels/chess/marlin.h"
#include "kernels/chess/record.h"
#include "kernels/chess/row.h"
#include "kernels/compute.h"

/* What is kept of a binpack entry after it has been checked. */
struct chess_entry_result {
    uint32_t faults;
    struct chess_targets targets;
    uint8_t turn;
};

static ALWAYS_INLINE struct chess_entry_result
chess_entry_result_of(const struct chess_chain *chain)
{
    return (struct chess_entry_result){.faults = chain->faults,
                                       .targets = chain->sample.targets,
                                       .turn = chain->sample.position.turn};
}

enum {
    CHESS_PREFILTER_GROUP = 64,

    CHESS_MAX_GUESSES = 512,
    CHESS_SPECULATION_ENTRIES = 24576, /* No further chain is begun after this many entries. */
    CHESS_MAX_GUESS_LENGTH = 1024,     /* The most entries that one chain can have. */
    CHESS_MIN_GUESS_LENGTH = 4,        /* The fewest entries that must follow the stem. */
};

/* An offset at which a chain seems to start, and the result of replaying it from there. */
struct chess_guessed_chain {
    size_t start, first_result;
    size_t bits; /* The chain's length with its stem, or 0 if the replay was abandoned. */
};

/* Holds chains that were replayed speculatively. The start of a chain is known only once the
 * previous chain has been replayed. To replay several at once, the vector code guesses where stems
 * are. A guess is used only if the previous chain does end there. */
struct chess_speculation {
    size_t end; /* The offset at which the search for stems continues. */
    size_t count, next;
    struct chess_guessed_chain guesses[CHESS_MAX_GUESSES]; /* Sorted by `start`. */
    struct chess_entry_result entry_results[CHESS_SPECULATION_ENTRIES + CHESS_MAX_GUESS_LENGTH],
        spare;
};

/* The vector kernels. They handle ordinary records, and leave the rest to struct chess_kernels. */
struct chess_prefilters {
    /* These two write the faults of CHESS_PREFILTER_GROUP records, and return a bit for each
     * undecided one. */
    uint64_t (*prefilter)(enum chess_packing packing, const uint8_t *records, uint64_t *faults);
    uint64_t (*prefilter_rows)(const struct chess_row *rows, uint64_t *faults);
    /* Replaces the guesses with new ones from `end` on, which total about `most_entries`
     * entries. */
    void (*speculation)(const uint8_t *bytes, size_t size, size_t most_entries,
                        struct chess_speculation *speculation);
};

struct chess_kernels {
    void (*find_faults)(enum chess_packing packing, const uint8_t *records, size_t count,
                        uint64_t *faults);
    /* Returns the faults of the encoding, which sample_faults cannot see. */
    unsigned (*unpack)(enum chess_packing packing, const uint8_t *record,
                       struct chess_sample *sample);
    unsigned (*sample_faults)(const struct chess_sample *sample);
    unsigned (*unpack_marlin)(const uint8_t *record, struct chess_sample *sample);

    /* These two are the functions of games.h. */
    unsigned (*step)(struct chess_position *position, unsigned move);
    struct chess_played (*play_san)(struct chess_position *position, const struct chess_san *san);

    /* These three are the chess_chain_ functions of chain.h. */
    void (*begin)(struct chess_chain *chain, const uint8_t *stem);
    enum chess_break (*advance)(struct chess_chain *chain, const uint8_t *stem, size_t size);
    enum chess_break (*read_entry)(struct chess_chain *chain, const uint8_t *stem, size_t size);
    /* Writes the result of each entry from the current one on, until the chain ends or breaks. */
    enum chess_break (*replay)(struct chess_chain *chain, const uint8_t *stem, size_t size,
                               struct chess_entry_result *entry_results);
};

extern const struct chess_kernels chess_avx2_kernels;
extern const struct chess_prefilters chess_avx2_prefilters, chess_avx512_prefilters;

const struct chess_kernels *chess_kernels(enum simd_level level);
/* Returns NULL for SIMD_PORTABLE. */
const struct chess_prefilters *chess_prefilters(enum simd_level level);

/* Writes the faults of each record. It uses a vector prefilter if the level has one. */
void chess_find_faults(enum simd_level level, enum chess_packing packing, const uint8_t *records,
                       size_t count, uint64_t *faults);

#endif
