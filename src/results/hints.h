/* Notes on what a pattern of faults probably means. Each kind is given once in a run. */
#ifndef SRC_RESULTS_HINTS_H
#define SRC_RESULTS_HINTS_H

#include "src/discover/input.h"
#include "src/results/results.h"

/* Which have been given. Starts as zeros. */
struct hints {
    bool by_rule[RULE_COUNT];
    bool diagnosis, shift;
};

/* `notes` is a list of strings. Takes the text, and leaves out one that is empty or known. */
void add_note(struct buffer *notes, struct buffer *text);

void hint_about_input(struct hints *hints, struct buffer *notes, const struct input *input,
                      const struct counts *counts, const void *stats);
void hint_about_all(struct hints *hints, struct buffer *notes, const struct counts *counts);

#endif
