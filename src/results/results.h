/* Counts and the first findings, of a batch, an input or a whole run. */
#ifndef SRC_RESULTS_RESULTS_H
#define SRC_RESULTS_RESULTS_H

#include <stdatomic.h>

#include "base/json.h"
#include "formats/io/damage.h"
#include "formats/io/scoped_findings.h"
#include "src/discover/input.h"
#include "src/options/policy.h"
#include "src/results/finding_histogram.h"

#define NO_RECORD UINT64_MAX

enum {
    REPORT_SCHEMA = 1,
    LISTED_FINDINGS = 100,
    EXAMPLES_PER_RULE = 3,
    MAX_EXAMPLES = 12,
};

struct finding {
    const char *path;
    const char *member; /* Or NULL. */
    uint64_t record, offset;
    enum rule rule;
    enum severity severity;
    const char *message;
    const char *split;         /* Within which the record is numbered, or NULL. */
    const struct input *input; /* Or NULL. */
    uint64_t game, ply, line;  /* As in struct location. */
    json_t *example; /* Its record for --html, or NULL. A tally keeps MAX_EXAMPLES a rule. */
};

struct rule_counts {
    uint64_t findings[SEVERITIES];
    uint64_t dropped_records;
};

struct counts {
    uint64_t records, games, bad, warned, filtered, lost_bytes, dataset_errors;
    /* For a gate in percent: what weighs by its count, and what by its share of the input. */
    uint64_t framed, framed_bad, framed_unusable;
    double stored_bytes, bad_stored_bytes;
    struct rule_counts rules[RULE_COUNT];
};

/* Starts as zeros. */
struct results {
    struct counts counts;
    /* In order: the first LISTED_FINDINGS, then only the first few of each rule and severity. */
    struct buffer findings;
    atomic_uint kept;
    atomic_uchar examples[RULE_COUNT][SEVERITIES];
    struct buffer histograms; /* For --html. */
};

/* May be asked while another thread adds to the tally. Once false, it stays so. */
static inline bool results_wants(const struct results *results, enum rule rule,
                                 enum severity severity)
{
    return results->kept < LISTED_FINDINGS || results->examples[rule][severity] < EXAMPLES_PER_RULE;
}

/* Copies the finding if it is wanted, but does not count it. Its path must outlive the tally. */
void results_keep(struct results *results, const struct finding *finding);
/* Counts and keeps the remarks that are findings, and adds them to `lines` unless that is NULL.
 * `place` gives their path, and the member of those that have none. */
void results_scoped_findings(struct results *results, const struct buffer *scoped_findings,
                             const enum severity *severities, const struct rule_choices *choices,
                             const struct finding *place, struct buffer *lines);
/* `from` comes after all that is in `into`. */
void results_merge(struct results *into, const struct results *from);
/* Frees the findings and leaves zeros. */
void results_clear(struct results *results);

static inline const struct finding *results_finding(const struct results *results, size_t index)
{
    return &BUFFER_ITEMS(&results->findings, struct finding)[index];
}

static inline uint64_t good_records(const struct counts *counts)
{
    return counts->records - counts->bad - counts->filtered;
}

/* From 0 to 1. When `writing`, records that cannot be written weigh too, even if forgiven. */
double bad_share(const struct counts *counts, bool writing);

/* The path and the member of its findings. */
static inline struct finding input_as_place(const struct input *input)
{
    return (struct finding){.path = input->path, .member = input->member, .input = input};
}

json_t *rules_to_json(const struct counts *counts);
json_t *finding_to_json(const struct finding *finding);
void print_finding_line(struct buffer *out, const struct finding *finding);

#endif
