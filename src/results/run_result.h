/* The run's totals, built input by input in order, and the verdict that follows from them. */
#ifndef SRC_RESULTS_RUN_RESULT_H
#define SRC_RESULTS_RUN_RESULT_H

#include "src/discover/changes.h"
#include "src/job/family_stats.h"
#include "src/results/hints.h"

/* The gate of clean and convert, so that a misread file never turns quietly into a small one. */
#define DEFAULT_WRITING_PERCENT 10

/* One input that is being read. */
struct account {
    struct input *input;
    const struct format *target; /* NULL when nothing is written. */
    struct policy policy;
    struct tally tally;
    void *stats; /* NULL for an input with no format, and in merge for one that its part judged. */
    uint64_t waste; /* Of all its harvests. */
    void *trimmer;  /* As in struct check_request. */
};

/* What a part keeps for merge; src/results/journal.h fills it. */
struct journal {
    json_t *entries, *policies;
    void *judged[FAMILY_COUNT]; /* Of the inputs whose entries have no statistics. */
    size_t argument;            /* That led to the latest input. */
    json_t *part;               /* All of it, once the part is finished. */
};

/* Starts as zeros. */
struct ledger {
    struct tally tally;
    void *stats[FAMILY_COUNT];
    enum severity severity[RULE_COUNT]; /* The strictest among the inputs. */
    uint64_t skipped;
    struct hints hints;
    struct buffer notes;
    bool doubts_reading;        /* A hint is among the notes. */
    struct buffer remarks;      /* Notes that come after the hints, */
    struct buffer losses;       /* and those that count only if the output is written. */
    char failure[MESSAGE_SIZE]; /* Why the data failed, or empty. */
    bool keeps_journal;         /* A part does, for merge. */
    struct journal journal;
};

/* The input has been through input_open. Returns false without memory. */
bool account_open(struct account *account, struct input *input, const struct job *job,
                  const struct format *target);
/* For an input that has been read. If it `is_put_off`, all that it has given is forgotten. */
void account_note_change(struct account *account, enum input_change change, bool is_put_off);
void account_free(struct account *account);

/* Adds the findings about the whole input to `lines`, unless that is NULL. Fails without memory. */
bool ledger_add(struct ledger *ledger, struct account *account, const struct job *job,
                struct buffer *lines);
/* Counts the findings among the remarks, keeps their notes, and frees them. */
void ledger_take_remarks(struct ledger *ledger, const struct job *job, struct tally *tally,
                         struct buffer *remarks, const enum severity *severities,
                         struct finding place, struct buffer *lines);
bool ledger_has_memory(const struct ledger *ledger);

/* Of one split, or of all if that is NULL. */
json_t *ledger_stats_to_json(const struct ledger *ledger, const struct job *job, const char *split);
/* Leaves zeros. */
void ledger_free(struct ledger *ledger);

#endif
