/* Makes the decisions that need the whole dataset: which records are duplicates or leaks, which are
 * sampled, and which side of --split each goes to. A first pass gives the selector every record's
 * hashes. The main pass then reads its decisions. */
#ifndef SRC_DATASET_SELECTOR_H
#define SRC_DATASET_SELECTOR_H

#include "base/task_queue.h"
#include "src/dataset/copy_sums.h"
#include "src/dataset/intake.h"
#include "src/dataset/record_index.h"
#include "src/dataset/test_paths.h"

/* What the first pass computes for one batch. Start with a zeroed struct. */
struct record_hashes {
    struct buffer hashes;
    struct buffer looks; /* A record_look for each record, or empty. */
    struct buffer flags; /* One byte of RECORD_ flags for each record. */
    struct buffer names; /* As record_index_add takes them. */
    uint64_t first_record;
    struct split_name split;
};

/* Start with a zeroed struct. */
struct selector {
    enum {
        SELECTOR_IDLE,
        SELECTOR_READS_TEST_SET,
        SELECTOR_READS_DATA,
        SELECTOR_HAS_DECIDED,
    } stage;
    const struct job *job;
    struct record_index index, test_index;
    struct decisions decisions;
    struct spill_buckets *digests;
    struct near_copies near; /* Its keys are NULL without --near. */
    struct test_paths test_paths;
    enum {
        OUTPUT_KEEPS_FILES,  /* The output is a mirror, or there is none. */
        OUTPUT_KEEPS_SPLITS, /* Shards, with a folder for each split of arrays. */
        OUTPUT_IS_MIXED,     /* One file, or new splits that --split makes. */
    } output;
    uint64_t listed_stamp; /* The first pass's value; see struct dataset. */
    /* Tasks take the middle of each batch. This intake takes the games at its ends, and small
     * batches. Its totals include those of the finished tasks. */
    struct intake intake;
    struct task_queue intakes;
    struct copy_sums sums; /* Only --dedupe=average uses them. */
};

bool selector_begin(struct selector *selector, const struct job *job, struct error *err);
/* Fills in all members but `hashes`. `selection` keeps the good records. Any thread may call this.
 * Returns false if out of memory. */
bool selector_describe_batch(const struct selector *selector, const struct input *input,
                             const struct batch *batch, const struct selection *selection,
                             struct record_hashes *hashed);
/* Batches must come in order. `target` is NULL when nothing is written. `hashed` must last until
 * the tasks that this adds have ended. */
bool selector_take(struct selector *selector, const struct input *input,
                   const struct format *target, const struct record_hashes *hashed,
                   struct error *err);
/* Finishes the tasks of selector_take. */
bool selector_end_pass(struct selector *selector, struct error *err);
/* Call this once, after the last batch. */
bool selector_decide(struct selector *selector, struct buffer *notices, struct error *err);

/* Reads the decisions of a batch that follows `before` records of its input. Any thread may call
 * this after selector_decide. */
bool selector_read_decisions(const struct selector *selector, const struct input *input,
                             uint64_t before, size_t count, struct buffer *decisions,
                             struct error *err);
static inline uint64_t selector_ordinal(const struct selector *selector, const struct input *input,
                                        uint64_t before)
{
    return record_index_start_of(&selector->index, input) + before;
}
/* Fails unless the first pass saw `count` records in the input too. */
bool selector_confirm(const struct selector *selector, const struct input *input, uint64_t count,
                      struct error *err);
/* Words a finding, and returns the record that it names. */
struct origin selector_describe(const struct selector *selector, const struct input *input,
                                decision value, fault_set fault, struct buffer *out);

static inline fault_set faults_of_decision(decision value)
{
    return (value & (DECIDED_DUPLICATE | DECIDED_CONFLICT | DECIDED_LEAK | DECIDED_UNSAMPLED)) *
               FAULT_DUPLICATE |
           ((value & (DECIDED_NEAR | DECIDED_LEAK)) == DECIDED_NEAR ? FAULT_NEAR_DUPLICATE : 0);
}

void selector_free(struct selector *selector);

#endif
