/* What has been decided about each record of a dataset, in a temporary file. A record's ordinal is
 * its place among all of them. */
#ifndef SRC_DATASET_DECISIONS_H
#define SRC_DATASET_DECISIONS_H

#include "src/dataset/spill_buckets.h"

/* Flags, the side of --split, and the ordinal of the record that it repeats. */
typedef uint64_t mark;

enum {
    MARK_DUPLICATE = 1,
    MARK_CONFLICT = 2,
    MARK_LEAK = 4,
    MARK_UNSAMPLED = 8,
    MARK_GOOD = 16,
    MARK_FOLLOWS = 32,    /* It goes wherever the record before it goes. */
    MARK_SPLIT_LEAK = 64, /* A split of a higher rank has it too. It comes with MARK_LEAK. */

    MARK_SIDE_SHIFT = 8,
    MARK_ORIGIN_SHIFT = 16,
    LONGEST_UNIT = 1 << 16, /* Records that go together. */
};

static inline unsigned mark_side(mark value)
{
    return value >> MARK_SIDE_SHIFT & 0xff;
}

static inline uint64_t mark_origin(mark value)
{
    return value >> MARK_ORIGIN_SHIFT;
}

/* Starts as zeros, but for the spool's folder. */
struct marks {
    struct spool spool;
    struct buffer pending;
    uint64_t count;
    struct piles *verdicts; /* By ranges of ordinals. */
};

/* Returns room for so many more, or NULL. It lasts until the next call. */
mark *marks_extend(struct marks *marks, size_t count, struct error *err);
/* Comes after the last of those, and before all that follows. */
bool marks_seal(struct marks *marks, size_t memory, struct error *err);

/* Verdicts come in any order, and take effect in marks_apply. */
bool marks_note(struct marks *marks, uint64_t ordinal, unsigned flag, uint64_t origin,
                struct error *err);
bool marks_apply(struct marks *marks, size_t memory, struct error *err);

/* Lets `edit` see and change each run of records that go together, in order. */
bool marks_edit_units(struct marks *marks, void (*edit)(void *context, mark *unit, size_t count),
                      void *context, struct error *err);

/* For any thread. */
bool marks_read(const struct marks *marks, uint64_t first, size_t count, mark *out,
                struct error *err);
void marks_free(struct marks *marks);

#endif
