/* Decides what only the whole dataset can tell: which records repeat or leak, which are sampled,
 * and which side of a split each is on. A first pass hands it every record's identity, and the pass
 * that reports and writes then asks for their marks. */
#ifndef SRC_DATASET_SELECTOR_H
#define SRC_DATASET_SELECTOR_H

#include "formats/common/identity.h"
#include "src/dataset/decisions.h"
#include "src/dataset/record_index.h"
#include "src/dataset/test_paths.h"

enum {
    RECORD_IS_GOOD = 1,
    RECORD_IS_OF_OTHER_SET =
        2, /* Both sets reach its file, and it belongs to the one not being read. */
};

/* What the first pass makes of one batch. Starts as zeros. */
struct record_hashes {
    struct buffer hashes;
    struct buffer flags; /* A byte of RECORD_ flags for each. */
    struct buffer names; /* As record_index_add takes them. */
    uint64_t first_record;
    struct split_name split;
};

/* What the inputs of a set's records are like. Starts as zeros. */
struct likeness {
    uint32_t fewest_values, most_values;
    uint64_t records, with_fractions;
};

/* Starts as zeros. */
struct selector {
    enum {
        SELECTOR_IDLE,
        SELECTOR_READS_TEST_SET,
        SELECTOR_READS_DATA,
        SELECTOR_HAS_DECIDED,
    } stage;
    const struct job *job;
    struct record_index record_index, test_record_index;
    struct likeness likeness, test_likeness;
    struct decisions decisions;
    struct spill_buckets *digests;
    struct test_paths test_paths;
    enum {
        OUTPUT_KEEPS_FILES,  /* It is a mirror, or there is none. */
        OUTPUT_KEEPS_SPLITS, /* It is shards, with a folder for each split of arrays. */
        OUTPUT_IS_MIXED,     /* It is one file, or --split divides it anew. */
    } output;
    bool has_left_out_test_set;
    uint64_t listed_stamp; /* As in struct dataset, of the first pass. */
    unsigned ranks;        /* A bit for each rank of a split that has occurred. */
    uint64_t test_records, records_outside_test_set;
    bool has_units; /* Of whole games. */

    /* The game whose last record may be yet to come. */
    struct {
        int64_t number;
        const struct input *input;
        bool is_unit; /* It is kept or dropped whole. */
        struct buffer decisions;
        struct digest input_digest, whole_digest;
        bool has_good;
        enum split_rank rank;
    } game;
};

bool selector_begin(struct selector *selector, const struct job *job, struct error *err);
/* From any thread. Fills in all but the identities. `selection` keeps the good records. Returns
 * false without memory. */
bool selector_describe_batch(const struct selector *selector, const struct input *input,
                             const struct batch *batch, const struct selection *selection,
                             struct record_hashes *record_hashes);
/* Batches come in order. `target` is NULL when nothing is written. */
bool selector_take(struct selector *selector, const struct input *input,
                   const struct format *target, const struct record_hashes *record_hashes,
                   struct error *err);
/* Notes go into `scoped_findings`. */
bool selector_decide(struct selector *selector, struct buffer *scoped_findings, struct error *err);

/* From any thread, once it has decided. `before` records of the input precede the batch. */
bool selector_read_decisions(const struct selector *selector, const struct input *input,
                             uint64_t before, size_t count, struct buffer *decisions,
                             struct error *err);
/* Fails unless that is all of its records. */
bool selector_confirm(const struct selector *selector, const struct input *input, uint64_t count,
                      struct error *err);
void selector_describe(const struct selector *selector, const struct input *input, decision value,
                       fault_set fault, struct buffer *out);

static inline fault_set faults_of_decision(decision value)
{
    return (value & (DECIDED_DUPLICATE | DECIDED_CONFLICT | DECIDED_LEAK | DECIDED_UNSAMPLED)) *
           FAULT_DUPLICATE;
}

void selector_free(struct selector *selector);

#endif
