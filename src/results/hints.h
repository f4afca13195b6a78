/* Hints are notes on the probable cause of widespread faults. A run gives each kind once. */
#ifndef SRC_RESULTS_HINTS_H
#define SRC_RESULTS_HINTS_H

#include "src/discover/input.h"
#include "src/results/results.h"

/* Records which hints have been given. Start with a zeroed struct. */
struct hints {
    bool by_rule[RULE_COUNT];
    bool diagnosis, shift;
};

/* Appends `text` to a list of strings, unless it is empty or already there, and frees it. */
void append_note(struct buffer *notes, struct buffer *text);

void hint_about_input(struct hints *hints, struct buffer *notes, const struct input *input,
                      const struct counts *counts, const void *stats);
void hint_about_all(struct hints *hints, struct buffer *notes, const struct counts *counts);

#endif
