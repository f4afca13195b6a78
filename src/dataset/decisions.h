/* What has been decided about each record of a dataset, in a temporary file. A record's ordinal is
 * its place among all of them. */
#ifndef SRC_DATASET_DECISIONS_H
#define SRC_DATASET_DECISIONS_H

#include "src/dataset/spill_buckets.h"

/* Flags, the side of --split, and the ordinal of the record that it repeats. */
typedef uint64_t decision;

enum {
    DECIDED_DUPLICATE = 1,
    DECIDED_CONFLICT = 2,
    DECIDED_LEAK = 4,
    DECIDED_UNSAMPLED = 8,
    DECIDED_GOOD = 16,
    DECIDED_FOLLOWS = 32,    /* It goes wherever the record before it goes. */
    DECIDED_SPLIT_LEAK = 64, /* A split of a higher rank has it too. It comes with DECIDED_LEAK. */

    DECISION_SIDE_SHIFT = 8,
    DECISION_ORIGIN_SHIFT = 16,
    MAX_UNIT = 1 << 16, /* Records that go together. */
};

static inline unsigned decision_side(decision value)
{
    return value >> DECISION_SIDE_SHIFT & 0xff;
}

static inline uint64_t decision_origin(decision value)
{
    return value >> DECISION_ORIGIN_SHIFT;
}

/* Starts as zeros, but for the spool's folder. */
struct decisions {
    struct spool spool;
    struct buffer pending;
    uint64_t count;
    struct spill_buckets *verdicts; /* By ranges of ordinals. */
};

/* Returns room for so many more, or NULL. It lasts until the next call. */
decision *decisions_extend(struct decisions *decisions, size_t count, struct error *err);
/* Comes after the last of those, and before all that follows. */
bool decisions_seal(struct decisions *decisions, size_t memory, struct error *err);

/* Verdicts come in any order, and take effect in decisions_apply. */
bool decisions_note(struct decisions *decisions, uint64_t ordinal, unsigned flag, uint64_t origin,
                    struct error *err);
bool decisions_apply(struct decisions *decisions, size_t memory, struct error *err);

/* Lets `edit` see and change each run of records that go together, in order. */
bool decisions_edit_units(struct decisions *decisions,
                          void (*edit)(void *context, decision *unit, size_t count), void *context,
                          struct error *err);

/* For any thread. */
bool decisions_read(const struct decisions *decisions, uint64_t first, size_t count, decision *out,
                    struct error *err);
void decisions_free(struct decisions *decisions);

#endif
