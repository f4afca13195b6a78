/* Measures how a report differs from its baseline. It looks only at the two JSON documents. */
#ifndef SRC_BASELINE_DRIFT_H
#define SRC_BASELINE_DRIFT_H

#include "base/error.h"
#include "base/json.h"
#include "src/options/measures.h"

enum {
    MAX_DESCRIBED_CASES = 4, /* A finding describes this many differences, and counts the rest. */
};

/* Zero-initialise it. */
struct drift {
    struct buffer messages[MEASURES]; /* Empty for a measure that has not drifted. */
    size_t cases[MEASURES];
    struct buffer notes; /* A list of strings. Its `failed` is set if any allocation failed. */
};

/* Reads `records`, `games`, `written`, `rules`, `stats` and `run.options`. The baseline must come
 * from baseline_read. */
void drift_measure(struct drift *drift, const json_t *report, const json_t *baseline,
                   const struct thresholds *thresholds);
void drift_free(struct drift *drift);

/* baseline.c: reads the report that --baseline names, and fails if its statistics are damaged or
 * incomplete. The caller frees `*baseline` either way. */
bool baseline_read(const char *path, json_t **baseline, struct error *err);

#endif
