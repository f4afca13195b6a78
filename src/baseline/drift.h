/* How a report differs from its baseline: a pure function of the two documents. */
#ifndef SRC_BASELINE_DRIFT_H
#define SRC_BASELINE_DRIFT_H

#include "base/json.h"
#include "src/options/measures.h"

enum {
    WORDED_CASES = 4,
};

/* Starts as zeros. */
struct drift {
    struct buffer messages[MEASURES]; /* Empty for a measure that holds. */
    size_t cases[MEASURES];
    struct buffer notes; /* Strings. Its `failed` also tells of any other lack of memory. */
};

/* Reads `records`, `games`, `written`, `rules`, `stats` and `run.options`. The baseline has been
 * through baseline_read. */
void drift_measure(struct drift *drift, const json_t *report, const json_t *baseline,
                   const struct thresholds *thresholds);
void drift_free(struct drift *drift);

#endif
