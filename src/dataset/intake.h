/* Takes the hashes of consecutive records in the first pass. It gives each record its first
 * decision, which has its side of --split, and adds its digests to the buckets. */
#ifndef SRC_DATASET_INTAKE_H
#define SRC_DATASET_INTAKE_H

#include "formats/common/record_hash.h"
#include "formats/common/splits.h"
#include "src/dataset/near_copies.h"
#include "src/discover/input.h"

enum {
    RECORD_IS_GOOD = 1,
    RECORD_IS_OF_OTHER_SET = 2, /* Both sets include its file, and the other set owns it. */
};

/* The sizes and kinds of value in a set's records, which show whether two sets are comparable. */
struct value_profile {
    uint32_t min_values, max_values;
    uint64_t records, with_fractions;
};

struct intake_totals {
    struct value_profile profile, test_profile;
    uint64_t test_records, records_outside_test_set;
    bool has_left_out_test_set, has_looks;
    bool has_units; /* Some games are kept or dropped whole. */
};

struct hashed_batch {
    const struct input *input;
    const struct record_hash *hashes;
    const struct record_look *looks; /* Or NULL. */
    const uint8_t *flags;            /* The RECORD_ flags of each record. */
    uint64_t first_ordinal;          /* Records of the test set are numbered apart. */
    bool is_test_set;
    bool keeps_games;
    enum split_rank rank;
    /* The output keeps a record of the test set apart from the training data from this rank on. */
    unsigned min_rank_kept_apart;
};

/* Set the first four members, and zero the rest. */
struct intake {
    const struct dataset_options *options;
    const struct decisions *stored;
    struct spill_part *digests;
    struct spill_part *near_keys; /* NULL without --near. */

    struct intake_totals totals;
    struct buffer decisions; /* These decisions are not stored yet. */
    uint64_t first_ordinal;  /* This is the ordinal of the first unstored decision. */
    /* The current game, which may continue in the next batch. */
    struct {
        size_t length; /* The last `length` decisions belong to this game. */
        int64_t number;
        const struct input *input;
        bool is_unit; /* It is kept or dropped whole. */
        struct digest input_digest, whole_digest;
        bool has_good;
        enum split_rank rank;
    } game;
};

/* Tells whether a record is sure to share no game with the one before it. `index` may be `count`.
 */
bool intake_can_cut_at(const struct intake *intake, const struct hashed_batch *batch, size_t count,
                       size_t index);
/* Unless the intake has just been flushed, the records must follow its earlier ones. */
bool intake_take(struct intake *intake, const struct hashed_batch *batch, size_t first, size_t end,
                 struct error *err);
/* Ends the current game, and stores all decisions. */
bool intake_flush(struct intake *intake, struct error *err);
void intake_totals_add(struct intake_totals *sum, const struct intake_totals *totals);

#endif
