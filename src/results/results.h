/* The counts and the first findings of a batch, an input or a whole run. */
#ifndef SRC_RESULTS_RESULTS_H
#define SRC_RESULTS_RESULTS_H

#include <stdatomic.h>

#include "base/json.h"
#include "formats/io/damage.h"
#include "formats/io/notices.h"
#include "src/discover/input.h"
#include "src/options/policy.h"
#include "src/results/class_samples.h"
#include "src/results/finding_histogram.h"

#define NO_RECORD UINT64_MAX

enum {
    REPORT_SCHEMA = 1,
    LISTED_FINDINGS = 100,
    EXAMPLES_PER_RULE = 3,
    MAX_EXAMPLES = 12,
};

/* The record that a duplicate or a leak repeats. */
struct origin {
    bool is_known, is_in_test_set;
    uint64_t ordinal;
};

struct finding {
    const char *path;
    const char *member; /* NULL unless the file is in an archive or a folder. */
    uint64_t record, offset;
    enum rule rule;
    enum severity severity;
    const char *message;
    const char *split;         /* The split that numbers the record, or NULL. */
    const struct input *input; /* May be NULL. */
    uint64_t game, ply, line;  /* As in struct location. */
    struct origin origin;
    json_t *example; /* The record for --html, or NULL. Each rule keeps MAX_EXAMPLES. */
};

struct rule_counts {
    uint64_t findings[SEVERITIES];
    uint64_t dropped_records;
};

struct counts {
    uint64_t records, games, bad, warned, filtered, lost_bytes, dataset_errors;
    /* For --max-bad P%. Records with known bounds count by number, and other damage by its size. */
    uint64_t framed, framed_bad, framed_unusable;
    double stored_bytes, bad_stored_bytes;
    struct rule_counts rules[RULE_COUNT];
};

/* Start with a zeroed struct. */
struct results {
    struct counts counts;
    /* Holds the first LISTED_FINDINGS, and after those only the first few of each rule and
     * severity. */
    struct buffer findings;
    atomic_uint kept;
    atomic_uchar examples[RULE_COUNT][SEVERITIES];
    struct buffer histograms, samples; /* For --html. */
};

/* True if such a finding would be kept. It is safe to call while another thread adds findings. Once
 * it is false, it stays false. */
static inline bool results_wants(const struct results *results, enum rule rule,
                                 enum severity severity)
{
    return results->kept < LISTED_FINDINGS || results->examples[rule][severity] < EXAMPLES_PER_RULE;
}

/* Copies the finding if it is wanted, but does not count it. Its path must outlive `results`. */
void results_keep(struct results *results, const struct finding *finding);
/* Counts and keeps the notices that are findings, and prints them to `lines` unless that is NULL.
 * `place` supplies their path, and their member if they have none. */
void results_add_notices(struct results *results, const struct buffer *notices,
                         const enum severity *severities, const struct rule_choices *choices,
                         const struct finding *place, struct buffer *lines);
/* The records of `from` must come after those of `into`. */
void results_merge(struct results *into, const struct results *from);
/* Frees the findings and zeroes the struct. */
void results_clear(struct results *results);

static inline const struct finding *results_finding(const struct results *results, size_t index)
{
    return &BUFFER_ITEMS(&results->findings, struct finding)[index];
}

static inline uint64_t good_records(const struct counts *counts)
{
    return counts->records - counts->bad - counts->filtered;
}

/* Returns a share from 0 to 1. With `writing`, records that cannot be written count as bad even if
 * their faults are not errors. */
double bad_share(const struct counts *counts, bool writing);

/* Returns a finding that has only the input's path and member. */
static inline struct finding input_as_place(const struct input *input)
{
    return (struct finding){.path = input->path, .member = input->member, .input = input};
}

json_t *rules_to_json(const struct counts *counts);
json_t *finding_to_json(const struct finding *finding);
/* Returns at most `limit` of the kept findings. */
json_t *findings_to_json(const struct results *results, size_t limit);
void print_finding_line(struct buffer *out, const struct finding *finding);

#endif
