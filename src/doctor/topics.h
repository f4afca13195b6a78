/* Holds the explanations of CUDA errors that `explain` prints. */
#ifndef SRC_DOCTOR_TOPICS_H
#define SRC_DOCTOR_TOPICS_H

#include "base/json.h"
#include "include/shardvet.h"

/* Accepts any spelling of an error's name, its number, or a message that contains its name. */
bool is_topic(const char *words);
sv_report *report_topic(const char *words);

/* These two add the CUDA errors to the list of everything that `explain` knows. */
json_t *topics_to_json(void);
void print_topic_names(struct buffer *out);

#endif
