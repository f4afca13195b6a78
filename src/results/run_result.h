/* The run's totals, built input by input in order, and the verdict that follows from them. */
#ifndef SRC_RESULTS_RUN_RESULT_H
#define SRC_RESULTS_RUN_RESULT_H

#include "src/discover/changes.h"
#include "src/job/family_stats.h"
#include "src/results/hints.h"

/* The gate of clean and convert, so that a misread file never turns quietly into a small one. */
#define DEFAULT_WRITING_PERCENT 10

/* One input that is being read. */
struct input_result {
    struct input *input;
    const struct format *target; /* NULL when nothing is written. */
    struct policy policy;
    struct results results;
    void *stats; /* NULL for an input with no format, and in merge for one that its part judged. */
    uint64_t wasted_bytes; /* Of all its harvests. */
    void *game_cutter;     /* As in struct check_request. */
};

/* What a part keeps for merge; src/results/journal.h fills it. */
struct journal {
    json_t *entries, *policies;
    void *checked[FAMILY_COUNT]; /* Of the inputs whose entries have no statistics. */
    size_t argument;             /* That led to the latest input. */
    json_t *part;                /* All of it, once the part is finished. */
};

/* Starts as zeros. */
struct run_result {
    struct results results;
    void *stats[FAMILY_COUNT];
    enum severity severity[RULE_COUNT]; /* The strictest among the inputs. */
    uint64_t skipped;
    struct hints hints;
    struct buffer notes;
    bool doubts_reading;           /* A hint is among the notes. */
    struct buffer scoped_findings; /* Notes that come after the hints, */
    struct buffer losses;          /* and those that count only if the output is written. */
    char failure[MESSAGE_SIZE];    /* Why the data failed, or empty. */
    bool keeps_journal;            /* A part does, for merge. */
    struct journal journal;
};

/* The input has been through input_open. Returns false without memory. */
bool input_result_open(struct input_result *input_result, struct input *input,
                       const struct job *job, const struct format *target);
/* For an input that has been read. If it `is_put_off`, all that it has given is forgotten. */
void input_result_note_change(struct input_result *input_result, enum input_change change,
                              bool is_put_off);
void input_result_free(struct input_result *input_result);

/* Adds the findings about the whole input to `lines`, unless that is NULL. Fails without memory. */
bool run_result_add(struct run_result *run_result, struct input_result *input_result,
                    const struct job *job, struct buffer *lines);
/* Counts the findings among the remarks, keeps their notes, and frees them. */
void run_result_take_scoped_findings(struct run_result *run_result, const struct job *job,
                                     struct results *results, struct buffer *scoped_findings,
                                     const enum severity *severities, struct finding place,
                                     struct buffer *lines);
bool run_result_has_memory(const struct run_result *run_result);

/* Of one split, or of all if that is NULL. */
json_t *run_result_stats_to_json(const struct run_result *run_result, const struct job *job,
                                 const char *split);
/* Leaves zeros. */
void run_result_free(struct run_result *run_result);

#endif
