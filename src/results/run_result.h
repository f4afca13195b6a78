/* The results of each input, and the run's totals, to which inputs are added in order. */
#ifndef SRC_RESULTS_RUN_RESULT_H
#define SRC_RESULTS_RUN_RESULT_H

#include "src/discover/input.h"
#include "src/results/hints.h"

/* The default --max-bad of clean and convert. It keeps a misread file from quietly becoming a small
 * one. */
#define DEFAULT_WRITING_PERCENT 10

/* The results so far of an input that is being read. */
struct input_result {
    struct input *input;
    const struct format *target; /* NULL when nothing is written. */
    struct policy policy;
    struct results results;
    void *stats; /* NULL if the input has no format, or in merge if its part has checked it. */
    uint64_t wasted_bytes;  /* The sum over all of its batches. */
    struct gzip_copy *copy; /* The pipeline sets this if the output may be a copy of the input. */
    void *game_cutter;      /* As in struct check_request. */
};

/* What a --part run stores for merge. See src/results/journal.h. */
struct journal {
    json_t *entries, *policies;
    void *checked[FAMILY_COUNT]; /* The summed statistics of the entries that store none. */
    size_t argument;             /* The index of the latest input's argument. */
    json_t *part;                /* The complete document, once the part has finished. */
};

/* Start with a zeroed struct. */
struct run_result {
    struct results results;
    void *stats[FAMILY_COUNT];
    enum severity severity[RULE_COUNT]; /* Each rule's highest severity in any input. */
    uint64_t skipped;
    struct hints hints;
    struct buffer notes;
    bool has_hint;              /* One of the notes is a hint. */
    struct buffer later_notes;  /* Notes that are printed after the hints. */
    struct buffer losses;       /* Notes on what the conversion loses. */
    char failure[MESSAGE_SIZE]; /* Why the data failed, or empty. */
    bool is_compared;           /* It has been compared with a baseline. */
    bool keeps_journal;         /* True in a --part run. */
    struct journal journal;
};

/* Call input_open first. Returns false if out of memory. */
bool input_result_open(struct input_result *result, struct input *input, const struct job *job,
                       const struct format *target);
/* Reports that an input changed while it was read. With `is_deferred` its results are discarded,
 * and it is left for the next run. */
void input_result_note_change(struct input_result *result, enum input_change change,
                              bool is_deferred);
void input_result_free(struct input_result *result);

/* Runs the whole-input checks, and adds the input's results to the totals. New findings are printed
 * to `lines` unless that is NULL. Returns false if out of memory. */
bool run_result_add(struct run_result *total, struct input_result *result, const struct job *job,
                    struct buffer *lines);
/* Counts the notices that are findings into `results`, keeps the notes, and frees the list. */
void run_result_take_notices(struct run_result *total, const struct job *job,
                             struct results *results, struct buffer *notices,
                             const enum severity *severities, struct finding place,
                             struct buffer *lines);
bool run_result_has_memory(const struct run_result *total);

/* Returns the statistics of one split, or of all if `split` is NULL. */
json_t *run_result_stats_to_json(const struct run_result *total, const struct job *job,
                                 const char *split);
/* Also zeroes the struct. */
void run_result_free(struct run_result *total);

#endif
