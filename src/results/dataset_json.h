/* The `dataset` and `unread` parts of a report, which say what was understood and what was not
 * checked. docs/reports.md describes them. */
#ifndef SRC_RESULTS_DATASET_JSON_H
#define SRC_RESULTS_DATASET_JSON_H

#include "src/results/run_result.h"

json_t *dataset_to_json(const struct run_result *result, const struct input_list *inputs,
                        const struct job *job);
json_t *unread_to_json(const struct description *description);

/* dataset_text.c words a report's `dataset` for people, as strings: a title, its text, the next
 * title and so on. The report is not trusted. */
void describe_dataset(struct buffer *rows, const json_t *report);

#endif
