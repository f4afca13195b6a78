/* Stores a decision for each record of a dataset in a temporary file. A record's ordinal is its
 * position among all records of all inputs. */
#ifndef SRC_DATASET_DECISIONS_H
#define SRC_DATASET_DECISIONS_H

#include "src/dataset/spill_buckets.h"
#include "src/job/job.h"

/* Packs the flags below, the side of --split, and the origin: the ordinal of the record that this
 * one repeats. */
typedef uint64_t decision;

enum {
    DECIDED_DUPLICATE = 1,
    DECIDED_CONFLICT = 2,
    DECIDED_LEAK = 4,
    DECIDED_UNSAMPLED = 8,
    DECIDED_GOOD = 16,
    DECIDED_FOLLOWS = 32,    /* It forms a unit, such as a game, with the record before it. */
    DECIDED_SPLIT_LEAK = 64, /* A higher-ranked split has it too. DECIDED_LEAK is also set. */
    /* Its image only looks like the origin's. Without DECIDED_LEAK it is a near duplicate. */
    DECIDED_NEAR = 128,

    DECISION_SIDE_SHIFT = 8,
    DECISION_ORIGIN_SHIFT = 16,
    MAX_UNIT = 1 << 16, /* The most records in one unit. */
};

static inline unsigned decision_side(decision value)
{
    return value >> DECISION_SIDE_SHIFT & 0xff;
}

static inline uint64_t decision_origin(decision value)
{
    return value >> DECISION_ORIGIN_SHIFT;
}

/* Set the spool's folder, and zero the rest. */
struct decisions {
    struct spool spool;
    uint64_t count;
    struct spill_buckets *updates; /* Grouped by ranges of ordinals. */
};

/* Makes room for `count` more decisions, which any thread may then write. */
bool decisions_extend(struct decisions *decisions, size_t count, struct error *err);
bool decisions_write(const struct decisions *decisions, uint64_t first, size_t count,
                     const decision *values, struct error *err);
/* Call this once all decisions are written, and before any of the functions below. */
bool decisions_seal(struct decisions *decisions, const struct job *job, struct error *err);

/* Queues an update in a part of `updates`. Updates may come in any order, and take effect in
 * decisions_apply. */
bool decisions_queue_update(const struct decisions *decisions, size_t part, uint64_t ordinal,
                            unsigned flag, uint64_t origin, struct error *err);
bool decisions_apply(struct decisions *decisions, const struct job *job, struct error *err);

/* Calls `edit` for each unit in order, and stores its changes. */
bool decisions_edit_units(struct decisions *decisions,
                          void (*edit)(void *context, decision *unit, size_t count), void *context,
                          struct error *err);

/* Any thread may call this. */
bool decisions_read(const struct decisions *decisions, uint64_t first, size_t count, decision *out,
                    struct error *err);
void decisions_free(struct decisions *decisions);

/* sampling.c implements --sample, as a uniform choice among the records that would be written. It
 * flags all other records as unsampled. `unit` is "record" or "game", for use in a note. */
bool take_sample(struct decisions *decisions, const struct sv_options *options, const char *unit,
                 struct buffer *notices, struct error *err);

#endif
