/* What `explain` says about CUDA's errors. */
#ifndef SRC_DOCTOR_TOPICS_H
#define SRC_DOCTOR_TOPICS_H

#include "base/json.h"
#include "include/shardvet.h"

/* Takes any spelling of an error's name, its number, or a message that holds it. */
bool is_topic(const char *words);
sv_report *report_topic(const char *words);

/* For the list of all that can be explained. */
json_t *topics_to_json(void);
void print_topic_names(struct buffer *out);

#endif
